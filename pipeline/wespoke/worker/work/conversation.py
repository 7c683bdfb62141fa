"""The conversation stage on one partition: entries wait in the batcher, and commands go straight in."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from wespoke.conversation.batching.batcher import Batcher
from wespoke.conversation.batching.order import Arrival, Position
from wespoke.conversation.routes import partition_of
from wespoke.conversation.settings import CadenceSettings
from wespoke.conversation.stage import ConversationStage
from wespoke.stage import Step
from wespoke.worker.transport import Fetch
from wespoke.worker.work.base import StageWork
from wespoke.worker.work.intake import LOG_APPEND_TIME, Envelope, decoded
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_connectors.kafka.cluster import Cluster
from wespoke_schemas.topics import Topic

MOST_HELD = 5000
"""Entries that one partition holds before its batches close early and it stops reading."""
BACKLOG_RECORDS = 1000
BACKLOG_PATIENCE = 20
"""How many times longer a gap is waited for under a backlog, which may well hold the missing entry."""
DRAIN_QUIET_SECONDS = 2.0
STEPS_AT_ONCE = 4
"""However many partitions a worker has. It bounds the turns that are between extraction and embedding."""


@dataclass
class Shared:
    """What the stage's partitions in one worker have in common."""

    stage: ConversationStage
    cadence: CadenceSettings
    cluster: Cluster
    partitions: int
    decoder: RecordDecoder
    envelope: Envelope
    draining: bool
    """Batches close at once, and gaps are given up when no more entries come."""
    stopping: threading.Event
    backlog_at: float = 0.0
    entry_at: float = 0.0
    loading: set[StageWork] = field(default_factory=set)
    steps: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(STEPS_AT_ONCE))


class ConversationWork(StageWork):
    def __init__(self, shared: Shared) -> None:
        super().__init__(shared.stage)
        self._shared = shared
        self._batcher = Batcher(shared.cadence)
        self._stuck = False
        self._arrived: dict[Position, float] = {}

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Its input may hold entries that other partitions are missing, so they wait as under a backlog."""
        shared = self._shared
        shared.loading.add(self)
        try:
            yield
        finally:
            shared.backlog_at = shared.entry_at = time.monotonic()
            shared.loading.remove(self)

    def accept(self, fetch: Fetch, now: float) -> None:
        shared, (topic, partition) = self._shared, fetch.partition
        if topic == shared.cluster.name(Topic.CONVERSATION_COMMANDS):
            super().accept(fetch, now)
            return
        if fetch.behind > BACKLOG_RECORDS:
            shared.backlog_at = now
        if topic == shared.cluster.name(Topic.REKEYED):
            entries = shared.envelope.opened(fetch, self)
        else:
            entries = decoded(fetch, shared.decoder, self)
        stamps = {r.offset: r.timestamp / 1000 for r in fetch.records if r.timestamp_type == LOG_APPEND_TIME}
        for entry, position in entries:
            shared.entry_at, self._stuck = now, False
            if partition_of(entry.conversation_id, shared.partitions) == partition:
                self._batcher.add(Arrival(entry, now, position))
                self._arrived[position] = stamps.get(position.offset) or time.time()
            else:
                self._outputs.append(shared.envelope.seal(entry))

    @property
    def _crowded(self) -> bool:
        return self._batcher.weight >= MOST_HELD

    @property
    def _early(self) -> bool:
        return self._crowded or self._shared.draining or self._shared.stopping.is_set()

    @property
    def full(self) -> bool:
        return super().full or (self._crowded and not self._stuck)

    def _patience(self, now: float) -> float:
        shared = self._shared
        drained = shared.draining and not shared.loading and now > shared.entry_at + DRAIN_QUIET_SECONDS
        if drained or self._batcher.weight >= 2 * MOST_HELD:
            return 0
        backlog = shared.loading or now < shared.backlog_at + shared.cadence.reorder_wait_seconds
        return BACKLOG_PATIENCE if backlog else 1

    def due(self, now: float) -> float:
        if self._batcher.weight and (self._patience(now) == 0 or (self._early and not self._stuck)):
            return now
        return min(super().due(now), self._batcher.next_due())

    def _continue(self, step: Step, now: float) -> None:
        stage = self._shared.stage
        batches = self._batcher.take(
            now, partial(stage.expected_seq, step), early=self._early, patience=self._patience(now)
        )
        # All that is held waits for an entry before it, so only reading on can help.
        self._stuck = self._early and not batches
        for batch in batches:
            if times := [self._arrived.pop(a.position) for a in batch if a.position in self._arrived]:
                step.arrived[batch[0].entry.conversation_id] = min(times)
        if not batches:
            return
        with self._shared.steps:
            refused = stage.take_in([[arrival.entry for arrival in batch] for batch in batches], step)
        for entry, cause in refused:
            self.refuse(next(a.position for batch in batches for a in batch if a.entry is entry), cause)

    def held(self) -> Iterator[Position]:
        return (arrival.position for arrival in self._batcher.held())
