"""Times indexing, search and patterns on a store of made-up callers, with ten memories each.

    python -m benchmarks.search [--callers 100000] [--data DIR]

Vectors are synthetic, but each query is embedded by the real model. --data keeps the store for another run.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from msgspec import json

from wespoke.memory.ledger import HANDLES, ledger_prefix
from wespoke.recall.patterns.finder import Patterns
from wespoke.recall.search.searcher import Query, Searcher
from wespoke.recall.viewer import Viewer
from wespoke.settings import Settings
from wespoke.store import Store, open_store
from wespoke_connectors.embedding.onnx import DIMENSIONS
from wespoke_connectors.embedding.packing import pack
from wespoke_schemas.claim import Claim
from wespoke_schemas.episode import Episode
from wespoke_schemas.memory import Memory, claim_key, episode_key, message_key
from wespoke_schemas.topics import Topic

NOW = datetime(2026, 7, 1, tzinfo=UTC)
OPERATOR = Viewer("default", operator=True)
COMMON = (
    "order refund account help payment delivery phone bill address card router charge cancel email "
    "appointment flight password broken late update plan price call week number thanks problem service"
)
WORDS = COMMON.split() + [f"word{number}" for number in range(30_000)]
ISSUES, DAYS, FREQUENT_CALLS = 300, 30, 100


class Traffic:
    """Words by Zipf's law, and calls about steady issues. On the last day one issue is new."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        shares = 1 / np.arange(1, len(WORDS) + 1)
        self._shares = np.cumsum(shares) / shares.sum()
        self._issues = self.rng.standard_normal((ISSUES + 1, DIMENSIONS), np.float32)

    def text(self, words: int) -> str:
        return " ".join(WORDS[n] for n in np.searchsorted(self._shares, self.rng.random(words)))

    def call(self, number: int, owner: str) -> Iterator[tuple[Topic, str, object]]:
        days = self.rng.random() * DAYS
        at = NOW - timedelta(days=days)
        issue = ISSUES if days < 1 and self.rng.random() < 0.01 else self.rng.integers(ISSUES)
        vectors = pack(self._issues[issue] + self.rng.standard_normal((10, DIMENSIONS), np.float32) / 2)
        key, ledger = f"{self.rng.bytes(12).hex()}.0.0", ledger_prefix("default", owner)
        memory = partial(Memory, space="default", episode=key, conversation_id=f"c{number}", at=at)
        episode = Episode(
            conversation_id=f"c{number}",
            agent_id="support",
            channel="chat",
            started_at=at,
            ended_at=at,
            summary=self.text(20),
            outcome="resolved",
        )
        yield Topic.LEDGER, ledger + HANDLES, [f"external_id:{owner}"]
        yield Topic.LEDGER, ledger + episode_key(key), episode
        told = memory(kind="episode", text=episode.summary, vector=vectors.pop(), owner=owner)
        yield Topic.MEMORIES, episode_key(key), told
        for n in range(2):
            claim = Claim(kind="fact", key=f"key{n}", value=self.text(3), observed_at=at, evidence=("0",))
            yield Topic.LEDGER, ledger + claim_key(key, n), claim
            yield (
                Topic.MEMORIES,
                claim_key(key, n),
                memory(kind="fact", text=claim.value, vector=vectors.pop()),
            )
        for n, vector in enumerate(vectors):
            said = memory(kind="message", text=self.text(10), vector=vector, entry_id=str(n), role="customer")
            yield Topic.MEMORIES, message_key(key, n), said


def fill(store: Store, callers: int) -> None:
    """One of the callers has called a hundred times, all through the store's life."""
    traffic, every = Traffic(), max(callers // FREQUENT_CALLS, 1)
    owners = (f"caller-{number}" if number % every else "frequent" for number in range(callers))
    rows = (row for number, owner in enumerate(owners) for row in traffic.call(number, owner))
    while some := list(islice(rows, 50_000)):
        with store.tables.transaction():
            for topic, key, value in some:
                store.tables.write(topic, [(key, json.encode(value))])


def measure(name: str, times: int, work: Callable[[], object]) -> None:
    spent = []
    for _ in range(times):
        cpu, wall = time.process_time(), time.perf_counter()
        work()
        spent.append((time.process_time() - cpu, time.perf_counter() - wall))
    (cpu50, wall50), (cpu99, wall99) = np.percentile(spent, [50, 99], axis=0) * 1000
    print(f"{name}: p50 {cpu50:.1f}, p99 {cpu99:.1f} ms of CPU (wall {wall50:.1f}, {wall99:.1f})", flush=True)


def run(store: Store, callers: int) -> None:
    if not store.tables.count(Topic.MEMORIES):
        fill(store, callers)
    started, indexed = time.process_time(), list[int]()
    store.index.update(indexed.append)
    if indexed:
        each = (time.process_time() - started) / sum(indexed) * 1e6
        print(f"Indexing {sum(indexed):,} memories: {each:.0f} us of CPU each")
    traffic, searcher, patterns = Traffic(), Searcher(store, store.models), Patterns(store, store.models)

    def search(who: str | None) -> None:
        searcher.search(Query(f"what did they say about the {traffic.text(4)}", OPERATOR, who, at=NOW))

    def reopen() -> None:
        store.index.close()
        store.index.update()

    def erase() -> None:
        prefix = traffic.rng.bytes(2).hex()
        with store.tables.transaction():
            keys = [key for key, _ in islice(store.tables.scan(Topic.MEMORIES, after=prefix), 10)]
            store.tables.write(Topic.MEMORIES, [(key, None) for key in keys])
        store.index.scrub()

    search("frequent")
    measure("A caller's search", 1000, lambda: search(f"caller-{traffic.rng.integers(callers)}"))
    measure("The same, with 1,000 memories", 200, lambda: search("frequent"))
    measure("A search of all callers", 10, lambda: search(None))
    measure("Similar conversations", 50, lambda: patterns.similar(OPERATOR, traffic.text(8)))
    measure("Rising issues", 3, lambda: patterns.rising(OPERATOR, NOW))
    print("Found rising (one was planted):", [(i.callers, i.usual) for i in patterns.rising(OPERATOR, NOW)])
    measure("Opening the index", 3, reopen)
    measure("Scrubbing deleted points", 3, erase)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--callers", type=int, default=100_000)
    parser.add_argument("--data")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_store(Settings(data=arguments.data or scratch), create=True) as store,
    ):
        run(store, arguments.callers)


if __name__ == "__main__":
    main()
