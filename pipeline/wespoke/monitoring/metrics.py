"""Every metric, and the tally that a step keeps of them. No label holds a caller's text or handle."""

from collections import Counter, defaultdict
from enum import Enum
from typing import Literal, NamedTuple

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 6, 7.5, 10, 15, 30, 60, 300, 1800, 7200)
_ENTRIES = (1, 2, 3, 5, 10, 20, 50, 100, 500)
_PARTITION = ("stage", "topic", "partition")


class Definition(NamedTuple):
    kind: Literal["counter", "gauge", "histogram"]
    labels: tuple[str, ...]
    help: str
    buckets: tuple[float, ...] = ()
    expected: tuple[str, ...] = ()
    """Values of its one label that are exported from the start, so that a first increase shows in a rate."""


class Metric(Enum):
    LAG_RECORDS = Definition(
        "gauge", _PARTITION, "Offsets that a stage has yet to commit, asked of the broker."
    )
    OLDEST_UNPROCESSED_SECONDS = Definition(
        "gauge", _PARTITION, "How long the oldest of those records has been on its topic."
    )
    WORKERS = Definition("gauge", ("stage",), "Workers in a stage's consumer group, asked of the broker.")
    ENTRY_TO_READABLE_SECONDS = Definition(
        "histogram",
        (),
        "From the arrival of a batch's oldest entry to the commit of its caller's profile.",
        _SECONDS,
    )
    STEP_SECONDS = Definition("histogram", ("stage",), "The duration of a step, with its commit.", _SECONDS)
    BATCH_ENTRIES = Definition("histogram", (), "Entries in each closed batch of a conversation.", _ENTRIES)
    ENTRIES_TOTAL = Definition(
        "counter",
        ("outcome",),
        "Entries taken in, by what became of them.",
        expected=("taken", "repeat", "erased", "switched_off"),
    )
    MASKS_TOTAL = Definition("counter", ("type",), "Masked values, by type.")
    CLAIMS_TOTAL = Definition("counter", ("kind",), "Stored claims, by kind.")
    DEAD_LETTERS_TOTAL = Definition("counter", (), "Records that were refused.")
    OUTAGES_TOTAL = Definition(
        "counter",
        ("stage",),
        "Times that a partition met an outage, and went back to its last commit.",
        expected=("conversation", "identity", "memory"),
    )
    LLM_TOKENS_TOTAL = Definition(
        "counter", ("type",), "Tokens of the LLM's usable replies.", expected=("prompt", "completion")
    )
    LLM_BATCHES_TOTAL = Definition(
        "counter",
        ("outcome",),
        "Batches that the LLM stage has settled.",
        expected=("extracted", "skipped", "left_to_local"),
    )
    LLM_ERRORS_TOTAL = Definition(
        "counter", ("type",), "LLM calls that used up their attempts.", expected=("unavailable", "unusable")
    )
    LLM_DROPPED_CLAIMS_TOTAL = Definition("counter", (), "Claims from the LLM that failed our checks.")
    PROVIDER_UP = Definition("gauge", ("provider",), "1 if the provider passed its latest check, else 0.")
    READY = Definition("gauge", ("process",), "1 if this worker or server passes its readiness probe.")
    COPY_AGE_SECONDS = Definition(
        "gauge", ("copy",), "Since a replay, or the store that one replaced, last caught up."
    )

    __hash__ = object.__hash__  # Enum's own hash is a Python call, and this one is made for each entry.

    @property
    def exposed(self) -> str:
        return f"wespoke_{self.name.lower()}"


class Tally:
    """What a step did. It reaches the metrics only if the step commits, so work redone counts once."""

    def __init__(self) -> None:
        self.counts = Counter[tuple[Metric, str | None]]()
        self.samples: dict[tuple[Metric, str | None], list[float]] = defaultdict(list)
        self.made_readable: list[float] = []
        """When each batch arrived that is in a profile once the step commits, in Unix seconds."""

    def count(self, metric: Metric, label: str | None = None, amount: int = 1) -> None:
        self.counts[metric, label] += amount

    def observe(self, metric: Metric, value: float, label: str | None = None) -> None:
        self.samples[metric, label].append(value)


def reference() -> str:
    """The table of metrics in docs/operations.md."""
    rows = ["| Metric | Type | Labels | Meaning |", "| --- | --- | --- | --- |"]
    for metric in Metric:
        kind, labels, meaning, _, expected = metric.value
        named = ", ".join(labels) + (f" ({', '.join(expected)})" if expected and labels != ("stage",) else "")
        rows.append(f"| `{metric.exposed}` | {kind} | {named} | {meaning} |")
    return "\n".join(rows)


if __name__ == "__main__":
    print(reference())
