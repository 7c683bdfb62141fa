"""Loads compacted topics into tables: a stage's state, and every reader's view."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from threading import Event

from confluent_kafka import OFFSET_BEGINNING, Message
from msgspec import Struct, field, json

from wespoke_connectors.background import repeating
from wespoke_connectors.kafka.cluster import TIMEOUT_SECONDS, Cluster, Partition
from wespoke_connectors.kafka.consumers import poll, position_after, reading
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import Row, StoreRefused, Tables
from wespoke_schemas.topics import Topic

CONFIRM_SECONDS = 60
SCRUB_CHECK_SECONDS = 5


class _Progress(Struct):
    """How far a table has read its topic. It is written in the same transaction as the rows."""

    topic_id: str
    current_at: float
    offsets: dict[int, int] = field(default_factory=dict)


class Mirror:
    """Several processes may load into one file: each applies only what the file does not have yet."""

    def __init__(self, cluster: Cluster, tables: Tables, partition: int | None = None) -> None:
        """With a partition, the tables hold only that partition of their topics."""
        self._cluster, self._tables, self._partition = cluster, tables, partition
        self._topics = {cluster.name(topic): topic for topic in Topic}
        self._lag_seconds = cluster.settings.compaction_lag_hours * 3600
        self._followed_at = 0.0

    @property
    def current(self) -> bool:
        """`following` has caught up, and not so long ago that Kafka may have dropped a tombstone since."""
        return time.time() - self._followed_at < self._lag_seconds

    def loaded(self) -> list[Topic]:
        """The topics that have ever been loaded into these tables."""
        return [topic for topic in Topic if self._progress(topic)]

    def catch_up(self, topics: Iterable[Topic], cancelled: Event | None = None) -> None:
        """Loads all that was committed before the call, short of any transaction that is still open."""
        topics = list(topics)
        starts, began = self._starts(topics), time.time()
        ends = self._cluster.end_offsets(starts, settled=True)
        behind = {partition: start for partition, start in starts.items() if max(start, 0) < ends[partition]}
        if behind:
            with reading(self._cluster, behind) as consumer:
                while behind:
                    messages = poll(consumer, TIMEOUT_SECONDS)
                    if not messages or (cancelled and cancelled.is_set()):
                        raise Outage(
                            f"Kafka at {self._cluster.servers} stopped sending {next(iter(behind)).topic}"
                        )
                    for partition, offset in self._apply(messages).items():
                        if offset >= ends[partition]:
                            behind.pop(partition, None)
        with self._tables.transaction():
            for topic in topics:
                self._advance(topic, {}, current_at=began)
        self._tables.scrub_if_due()

    def following(
        self, topics: list[Topic], on_failure: Callable[[BaseException], None]
    ) -> AbstractContextManager[None]:
        """Keeps the tables current on a thread, through any outage, while the context lasts."""
        stop = Event()
        return repeating("view", lambda: self._follow(topics, stop), 0, on_failure, stop)

    def _follow(self, topics: list[Topic], stop: Event) -> None:
        self.confirm(topics, stop)
        with reading(self._cluster, self._starts(topics)) as consumer:
            scrub_at = 0.0
            while not stop.is_set():
                if time.time() > self._followed_at + min(CONFIRM_SECONDS, self._lag_seconds / 2):
                    self.confirm(topics, stop)
                if time.monotonic() > scrub_at:
                    self._tables.scrub_if_due()
                    scrub_at = time.monotonic() + SCRUB_CHECK_SECONDS
                if messages := poll(consumer, 0.2):
                    self._apply(messages)

    def confirm(self, topics: list[Topic], stop: Event) -> None:
        """Silence could also be a lost broker, so only catching up shows that the tables are current."""
        began = time.time()
        self.catch_up(topics, stop)
        self._followed_at = began

    def wrote(self, topic: Topic, end: int) -> None:
        """The partition's only writer has put its own records in the table, so they need not be read."""
        assert self._partition is not None
        self._advance(topic, {self._partition: end}, current_at=time.time())

    def _starts(self, topics: list[Topic]) -> dict[Partition, int]:
        """Empties a table that was loaded from another topic, or so long ago that tombstones may be gone."""
        described = self._cluster.describe(map(self._cluster.name, topics))
        oldest = time.time() - self._lag_seconds
        starts: dict[Partition, int] = {}
        with self._tables.transaction():
            for topic in topics:
                name = self._cluster.name(topic)
                if name not in described:
                    raise StoreRefused(
                        f"Kafka at {self._cluster.servers} has no topic {name}. Start a worker."
                    )
                progress = self._progress(topic)
                if (
                    progress is None
                    or progress.topic_id != described[name].id
                    or progress.current_at < oldest
                ):
                    self._tables.clear(topic)
                    progress = _Progress(described[name].id, time.time())
                    self._tables.set_note(f"mirror/{topic}", json.encode(progress))
                numbers = range(described[name].partitions) if self._partition is None else [self._partition]
                starts |= {Partition(name, n): progress.offsets.get(n, OFFSET_BEGINNING) for n in numbers}
        return starts

    def _apply(self, messages: list[Message]) -> dict[Partition, int]:
        reached: dict[Partition, int] = {}
        rows: dict[Partition, list[tuple[int, Row]]] = defaultdict(list)
        for message in messages:
            partition, reached[partition] = position_after(message)
            if not message.error() and (key := message.key()):
                rows[partition].append((reached[partition], (key.decode(), message.value())))
        with self._tables.transaction():
            for partition, end in reached.items():
                topic = self._topics[partition.topic]
                had = self._advance(topic, {partition.partition: end}).get(partition.partition, 0)
                self._tables.write(topic, (row for after, row in rows[partition] if after > had))
        return reached

    def _progress(self, topic: Topic) -> _Progress | None:
        note = self._tables.note(f"mirror/{topic}")
        return json.decode(note, type=_Progress) if note else None

    def _advance(self, topic: Topic, offsets: dict[int, int], current_at: float = 0) -> dict[int, int]:
        """Moves forwards only. Returns the offsets as they were."""
        progress = self._progress(topic)
        assert progress is not None
        before = dict(progress.offsets)
        progress.offsets |= {number: max(end, before.get(number, 0)) for number, end in offsets.items()}
        progress.current_at = max(progress.current_at, current_at)
        self._tables.set_note(f"mirror/{topic}", json.encode(progress))
        return before
