"""Keeps a server's own view of the compacted topics current, and produces the entries that it is sent."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from wespoke.api.feeds.feed import INDEX_SECONDS, Refusals
from wespoke.cluster.store import ClusterStore
from wespoke_connectors.background import repeating
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic

TOPICS = [Topic.CONTROL, Topic.HANDLES, Topic.PROFILES, Topic.LEDGER, Topic.MEMORIES]
PRODUCING_THREADS = 16


class Replica:
    def __init__(self, store: ClusterStore) -> None:
        self._store = store
        self._producing = ThreadPoolExecutor(PRODUCING_THREADS, "producing")
        self._indexed = False
        self._scrubbed: bytes | None = None

    @property
    def ready(self) -> bool:
        """It serves through an outage of Kafka, but not for so long that it could miss an erasure."""
        return self._indexed and self._store.mirror.current

    @contextmanager
    def running(self, on_failure: Callable[[BaseException], None]) -> Iterator[None]:
        with (
            self._producing,
            self._store.mirror.following(TOPICS, on_failure),
            repeating("index", self._index, INDEX_SECONDS, on_failure),
        ):
            yield

    def waiting(self) -> tuple[int, float]:
        return 0, 0

    def submit(self, entries: list[Entry]) -> Future[Refusals]:
        return self._producing.submit(self._produce, entries)

    def _produce(self, entries: list[Entry]) -> Refusals:
        self._store.ingest(entries)
        return []

    def _index(self) -> None:
        store, caught_up = self._store, self._store.mirror.current
        store.index.keep_up()
        self._indexed = caught_up
        # The mirror scrubs the tables after deletions, as often as their size allows. The index goes along.
        if (scrubbed := store.tables.note("scrubbed")) != self._scrubbed:
            store.index.scrub()
            self._scrubbed = scrubbed
