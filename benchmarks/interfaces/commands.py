"""Each command, in seconds with its start-up; and how `ingest` scales."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Entries, load, run, save
from benchmarks.interfaces.stores import FREQUENT, Sample
from benchmarks.interfaces.timing import AS_ERASURE, rounded
from tests.support.calls import call
from tests.support.product import Wespoke
from tests.support.redis import Redis

ELSEWHERE = {
    "serve": "benchmarks.interfaces.server",
    "mcp": "benchmarks.interfaces.agents",
    "worker": "benchmarks.worker",
    **dict.fromkeys(
        ("replay", "diff", "dead-letters list", "dead-letters redrive", "dead-letters dismiss"),
        "benchmarks.operations",
    ),
}
"""The commands that need more than a store, and what times them."""
BATCH = 100
SCALES = 500, 5000


class Line(NamedTuple):
    words: str
    """The arguments. One in capitals stands for the value that `_Values` gives it."""
    note: str = ""
    like_erasure: bool = False

    @property
    def title(self) -> str:
        return f"`{self.words}`" + f", {self.note}" * bool(self.note)


LINES = [
    Line("reindex"),
    Line("--help"),
    Line("ingest CALL", "one more call"),
    Line("ingest TURNS", "1,000 more turns"),
    Line("mask TURNS"),
    Line("demo --data FOLDER"),
    Line("profile WHO"),
    Line("context WHO"),
    Line("context FREQUENT", "after 100 conversations"),
    Line("search QUERY --customer WHO"),
    Line("search --batch QUERIES", f"{BATCH} of them"),
    Line("search QUERY", "all callers"),
    Line("patterns"),
    Line("patterns QUERY"),
    Line("markdown WHO FOLDER"),
    Line("export WHO"),
    Line("export"),
    Line("callers"),
    Line("mirror --once"),
    Line("status"),
    Line("items list WHO"),
    Line("items history WHO"),
    Line("items add WHO fact language Welsh"),
    Line("items edit WHO ITEM Breton"),
    Line("items close WHO ITEM"),
    Line("items rewrite WHO --topics billing"),
    Line("link WHO HANDLE"),
    Line("unlink WHO HANDLE"),
    Line("agents billing memory=false"),
    Line("keys create bot"),
    Line("keys list"),
    Line("keys revoke KEY"),
    Line("audit"),
    Line("items delete WHO ITEM", like_erasure=True),
    Line("clear --agent retired --yes", like_erasure=True),
    Line("erase WHO --yes"),
]
"""In the order of running: the first builds the index, and the third brings the caller."""


class _Values:
    def __init__(self, sample: Sample, scratch: Path) -> None:
        self._sample, self._scratch = sample, scratch
        self._call = sample.new_call()

    def __getitem__(self, word: str) -> object:
        sample, file = self._sample, self._scratch / "input.jsonl"
        who = self._call[0]["customer"]["external_id"]
        values = {
            "WHO": lambda: who,
            "FREQUENT": lambda: FREQUENT,
            "HANDLE": lambda: f"{who}@example.com",
            "QUERY": sample.query,
            "CALL": lambda: save(self._call, file),
            "TURNS": lambda: save(sample.new_turns(1000), file),
            "QUERIES": lambda: save(
                [{"query": sample.query(), "customer": sample.anyone().external_id} for _ in range(BATCH)],
                file,
            ),
            "FOLDER": lambda: Path(tempfile.mkdtemp(dir=self._scratch)) / "new",
            "ITEM": lambda: sample.wespoke.lines("items", "list", who, "--json")[-1]["id"],
            "KEY": lambda: sample.wespoke.lines("keys", "list")[-1]["id"],
        }
        return values[word]() if word.isupper() else word


def time_commands(sample: Sample) -> Iterator[tuple[str, str]]:
    wespoke = sample.wespoke
    with tempfile.TemporaryDirectory() as scratch, closing(Redis(Path(scratch))) as redis:
        redis.start()
        values = _Values(sample, Path(scratch))
        for line in LINES:
            if line.like_erasure and sample.large:
                yield line.title, AS_ERASURE
                continue
            arguments = [values[word] for word in line.words.split()]
            cost = run(wespoke, *arguments, REDIS_URL=redis.url if arguments[0] == "mirror" else "")
            wespoke.processes.pop().log.unlink()
            yield line.title, rounded(cost.wall)


def ingest_scaling() -> Iterator[tuple[str, str]]:
    """What ten times the input costs in CPU time, less start-up. No text repeats, so no cache flatters."""
    texts = list(dict.fromkeys(f"{e['role'][0].upper()}: {e['text']}" for e in load(None, 20_000)))
    shapes = {
        "Turns in one conversation": lambda n: call("long", *texts[:n]),
        "Conversations of one caller": lambda n: [
            entry for k in range(n) for entry in call(f"c{k}", f"C:{texts[k][2:]}")
        ],
    }
    for name, make in shapes.items():
        one, small, large = (_ingest_cpu(make(n)) for n in (1, *SCALES))
        yield name, f"{(large - one) / (small - one):.1f} times"


def _ingest_cpu(entries: Entries) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return run(Wespoke(folder), "ingest", save(entries, Path(folder) / "entries.jsonl")).cpu
