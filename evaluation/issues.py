"""Whether rising issues are found when each caller words them differently, and none is invented."""

import argparse
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np

from wespoke.embedded.store import EmbeddedStore
from wespoke.recall.patterns.rising import Traffic, find_surges
from wespoke.recall.patterns.settings import PatternSettings
from wespoke.settings import load_settings
from wespoke_connectors.embedding.base import Vectors
from wespoke_schemas.entry import Entry
from wespoke_schemas.memory import Memory
from wespoke_schemas.topics import Topic

CASES = Path(__file__).with_name("cases")
UNRELATED = "-"
DAYS_AN_ISSUE = 10
LEAST_PURITY = 0.7

Call = Sequence[tuple[str, str]]
"""Turns, each a role and a text."""


def read(path: Path) -> tuple[list[str], list[Call]]:
    """Each call's issue, and the calls."""
    issues: list[str] = []
    calls: list[Call] = []
    for section in path.read_text(encoding="utf-8").split("# ")[1:]:
        issue, *lines = section.splitlines()
        for line in lines:
            issues.append(issue)
            calls.append([("customer" if t[0] == "C" else "agent", t[3:]) for t in line.split(" | ")])
    return issues, calls


def episode_vectors(calls: Sequence[Call]) -> Vectors:
    """The vectors that the pipeline stores for them."""
    now = datetime.now(UTC)
    rows = [
        {"conversation_id": str(n), "entry_id": f"{n}-{seq}", "seq": seq, "role": role, "text": text}
        | {"timestamp": now, "customer": {"external_id": f"caller-{n}"}}
        for n, turns in enumerate(calls)
        for seq, (role, text) in enumerate(turns)
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        EmbeddedStore(load_settings(environment={}, data=folder), create=True) as store,
    ):
        store.driver.ingest(msgspec.convert(rows, list[Entry]))
        memories = [msgspec.json.decode(row, type=Memory) for _, row in store.tables.scan(Topic.MEMORIES)]
    packed = {int(m.conversation_id): m.vector for m in memories if m.kind == "episode"}
    vectors = np.array([np.frombuffer(packed[n], np.int8) for n in range(len(calls))], np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def score(issues: Sequence[str], vectors: Vectors, *, history: bool) -> dict[str, int]:
    """Each day has the unrelated calls and two of each issue. On half of the days, one issue has all of its.

    The history, if any, is the other issues' calls that the day leaves out, so that no call is in both.
    """
    rng, labels, totals = np.random.default_rng(0), np.array(issues), Counter[str]()
    calls = {issue: np.flatnonzero(labels == issue) for issue in sorted({*issues} - {UNRELATED})}
    for issue in [*calls] * DAYS_AN_ISSUE:
        others = [rng.permutation(numbers) for other, numbers in calls.items() if other != issue]
        quiet = np.concatenate([np.flatnonzero(labels == UNRELATED), *(numbers[:2] for numbers in others)])
        before = np.concatenate([numbers[2:] for numbers in others])[: None if history else 0]
        earlier = Traffic(vectors[before], before, 1, 2 if history else 1)
        totals["days with an issue"] += 1
        for today in (np.concatenate([calls[issue], quiet]), quiet):
            surges = find_surges(Traffic(vectors[today], today, 1), earlier, PatternSettings())
            shares = [(labels[today[surge.recent]] == issue).mean() for surge in surges]
            totals["found"] += any(share >= LEAST_PURITY for share in shares)
            totals["mixed with other calls"] += sum(0.5 <= share < LEAST_PURITY for share in shares)
            totals["false, on twice as many days"] += sum(share < 0.5 for share in shares)
    return {name: int(count) for name, count in totals.items()}


def report(name: str = "issues.txt") -> None:
    issues, calls = read(CASES / name)
    vectors = episode_vectors(calls)
    for store, history in (("a new store", False), ("after two other days", True)):
        print(f"Rising issues, {store}: {json.dumps(score(issues, vectors, history=history))}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="issues.txt", help=f"a file in {CASES}")
    report(parser.parse_args().name)
    return 0


if __name__ == "__main__":
    sys.exit(main())
