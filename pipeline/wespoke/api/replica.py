"""Keeps a server's own view of the compacted topics current, and produces the entries that it is sent."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from wespoke.api.background import repeating
from wespoke.cluster.following import following
from wespoke.cluster.store import ClusterStore
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic

TOPICS = [Topic.CONTROL, Topic.HANDLES, Topic.PROFILES, Topic.LEDGER, Topic.MEMORIES]
TICK_SECONDS = 0.5
CHECK_SECONDS = 30
PRODUCING_THREADS = 16


class Replica:
    def __init__(self, store: ClusterStore) -> None:
        self._store = store
        self._producing = ThreadPoolExecutor(PRODUCING_THREADS, "producing")
        self._stopping = threading.Event()
        self._following = ExitStack()
        self._current_at = -math.inf
        self._scrubbed: bytes | None = None

    @property
    def ready(self) -> bool:
        """It serves through an outage of Kafka, but not for so long that it could miss a tombstone."""
        return time.time() - self._current_at < self._store.settings.broker.compaction_lag_hours * 3600

    @contextmanager
    def running(self, on_failure: Callable[[BaseException], None]) -> Iterator[None]:
        with (
            self._producing,
            self._following,
            repeating("view", lambda: self._tick(on_failure), TICK_SECONDS, on_failure),
        ):
            try:
                yield
            finally:
                self._stopping.set()

    def waiting(self) -> tuple[int, float]:
        return 0, 0

    def submit(self, entries: list[Entry]) -> Future[None]:
        return self._producing.submit(self._store.ingest, entries)

    def _tick(self, on_failure: Callable[[BaseException], None]) -> None:
        store, began = self._store, time.time()
        if not self.ready:
            self._following.close()
            store.mirror.catch_up(TOPICS, self._stopping)
            store.index.update()
            self._following.enter_context(following(store, TOPICS, on_failure))
            self._current_at = began
        elif began > self._current_at + CHECK_SECONDS:
            # Silence on a topic could also be a lost broker, so only this shows that the view is current.
            store.mirror.catch_up(TOPICS, self._stopping)
            self._current_at = began
        store.index.update()
        # The mirror scrubs the tables after deletions, as often as their size allows. The index goes along.
        if (scrubbed := store.tables.note("scrubbed")) != self._scrubbed:
            store.index.scrub()
            self._scrubbed = scrubbed
