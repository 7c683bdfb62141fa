"""A replay on Kafka: its topics are loaded into a scratch store, and each change there is produced."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, json
from msgspec.structs import replace

from wespoke.cluster.store import ClusterStore
from wespoke.conversation.routes import partition_of, routed
from wespoke.embedded.store import FILE
from wespoke.replay.targets.target import Target
from wespoke.settings import Settings
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_connectors.kafka.mirror import Mirror
from wespoke_connectors.kafka.producers import BY_KEY, FencedWriter, Record
from wespoke_connectors.tables import Row, StoreRefused, Tables
from wespoke_schemas.topics import TOPICS, Topic

_CONVERSATION_KEY = re.compile(r"[0-9a-f]{24}")


class _Routed(Struct):
    route: int


class _Recording(Tables):
    changes: dict[tuple[Topic, str], bytes | None] | None = None

    def write(self, topic: Topic, rows: Iterable[Row]) -> None:
        if self.changes is not None:
            rows = list(rows)
            self.changes.update(((topic, key), value) for key, value in rows)
        super().write(topic, rows)


def conversation_of(key: str) -> str:
    """The conversation's key, from that of any row of the conversation stage or the LLM stage."""
    found = _CONVERSATION_KEY.search(key)
    return found[0] if found else ""


class Namespace(Target):
    def __init__(self, live: ClusterStore, settings: Settings, folder: Path, partitions: int | None) -> None:
        """A new namespace has as many partitions as the live one, unless `partitions` says otherwise."""
        self._recording = _Recording(folder / FILE, durable=False)
        super().__init__(live, settings.broker.namespace, self._recording)
        wanted = partitions or len(live.cluster.partitions([live.cluster.name(Topic.ENTRIES)]))
        self.cluster = Cluster(live.cluster.servers, replace(settings.broker, partitions=wanted))
        self._partitions = self.cluster.create_topics()
        if partitions not in (None, self._partitions):
            raise StoreRefused(f"{self.name} already has {self._partitions} partitions. Choose another name.")
        # With this id a store is first settled, so neither a worker nor another replay can come in between.
        self._writer = FencedWriter(self.cluster, Topic.CONTROL, self.cluster.name("intake"))
        mirror = Mirror(self.cluster, self.tables)
        mirror.catch_up([Topic.CONTROL])
        self.check()
        mirror.catch_up(topic for topic, spec in TOPICS.items() if spec.compacted)
        self._recording.changes = {}
        self._partition_of = lru_cache(maxsize=65_536)(self._find_partition)

    def commit(self, more: Iterable[Record] = (), offsets: Mapping[Partition, int] | None = None) -> None:
        """In one transaction, with any other records, and offsets for the intake stage."""
        changes, self._recording.changes = self._recording.changes, {}
        if changes:
            self._writer.commit([*self._records(changes), *more], offsets)

    def _records(self, changes: dict[tuple[Topic, str], bytes | None]) -> Iterator[Record]:
        for (topic, key), value in changes.items():
            partition = self._partition(topic, key)
            # A timer can outlive its conversation. It would do nothing, and is on no partition that we know.
            numbers = [partition] if partition is not None else range(self._partitions * (value is None))
            yield from (Record(self.cluster.name(topic), key, value, number) for number in numbers)
        self._partition_of.cache_clear()

    def _partition(self, topic: Topic, key: str) -> int | None:
        """A stage's state lies on the partition to which its commands go."""
        if topic in (Topic.CONVERSATIONS, Topic.LLM):
            return self._partition_of(conversation_of(key))
        if topic in (Topic.IDENTITIES, Topic.LEDGER):
            parts = 1 if topic is Topic.IDENTITIES else 2
            return partition_of("/".join(key.split("/")[:parts]), self._partitions)
        return BY_KEY

    def _find_partition(self, key: str) -> int | None:
        row = self.tables.get(Topic.CONVERSATIONS, key) or self.live.tables.get(Topic.CONVERSATIONS, key)
        if row is None:
            return None
        return routed(self.live.keyring, key, json.decode(row, type=_Routed).route, self._partitions)

    def settle(self) -> None:
        self.commit()

    def close(self) -> None:
        self.tables.close()
