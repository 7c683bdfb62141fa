"""A copy on Kafka: its topics are loaded into a scratch store, and each change there is produced."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from confluent_kafka import Consumer
from msgspec import Struct, json
from msgspec.structs import replace

from wespoke.cluster.store import ClusterStore
from wespoke.conversation.routes import partition_of, routed
from wespoke.embedded.store import FILE
from wespoke.replay.standing import standby
from wespoke.replay.targets.target import Check, Target
from wespoke_connectors.background import repeating
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_connectors.kafka.mirror import Mirror
from wespoke_connectors.kafka.producers import BY_KEY, FencedWriter, Record
from wespoke_connectors.qdrant.base import collection_name
from wespoke_connectors.tables import Row, StoreRefused, Tables
from wespoke_schemas.topics import TOPICS, Topic

_WRITERS = "replay"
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


def _cluster_of(live: ClusterStore, name: str, **settings: int) -> Cluster:
    return Cluster(live.cluster.servers, replace(live.settings.broker, namespace=name, **settings))


def create_namespace(live: ClusterStore, name: str, partitions: int | None) -> None:
    wanted = partitions or len(live.cluster.partitions([live.cluster.name(Topic.ENTRIES)]))
    found = _cluster_of(live, name, partitions=wanted).create_topics()
    if partitions not in (None, found):
        raise StoreRefused(f"{name} already has {found} partitions. Choose another name.")


def is_open(live: ClusterStore, name: str) -> bool:
    """Whether some process is changing that copy. To open it as well would make that process fail."""
    return bool(live.cluster.members(f"{name}.{_WRITERS}"))


@contextmanager
def open_namespace(live: ClusterStore, name: str, folder: Path, check: Check) -> Iterator["Namespace"]:
    cluster = _cluster_of(live, name)
    with (
        _in_group(cluster, _WRITERS),
        closing(_Recording(folder / FILE, durable=False)) as tables,
    ):
        tables.check = live.tables.check  # Whatever ends work on the live store ends it on the copy.
        yield Namespace(live, cluster, tables, check)


@contextmanager
def _in_group(cluster: Cluster, group: str) -> Iterator[None]:
    """A member that does no work, so that the broker can tell others whether this process is alive."""
    config = {
        "group.id": cluster.name(group),
        "enable.auto.commit": False,
        "session.timeout.ms": int(cluster.settings.session_timeout_seconds * 1000),
    }
    with cluster.reaching(), closing(Consumer(cluster.config(config))) as member:
        member.subscribe([cluster.name(Topic.CONTROL)])

        def poll() -> None:
            member.poll(0)

        with repeating("member", poll, 0.1, lambda failure: None):
            yield


class Namespace(Target):
    def __init__(self, live: ClusterStore, cluster: Cluster, tables: _Recording, check: Check) -> None:
        super().__init__(live, cluster.settings.namespace, tables)
        self.cluster, self._recording = cluster, tables
        self._partitions = len(cluster.partitions([cluster.name(Topic.CONVERSATIONS)]))
        # With this id a store is first settled, so neither a worker nor another replay can come in between.
        self._writer = FencedWriter(cluster, Topic.CONTROL, cluster.name("intake"))
        mirror = Mirror(cluster, tables)
        mirror.catch_up([Topic.CONTROL])
        check(live, self.name, tables)
        mirror.catch_up(topic for topic, spec in TOPICS.items() if spec.compacted)
        tables.changes = {}
        self._partition_of = lru_cache(maxsize=65_536)(self._find_partition)

    def commit(self, more: Iterable[Record] = (), offsets: Mapping[Partition, int] | None = None) -> None:
        """In one transaction, with any other records, and offsets for the intake stage."""
        changes, self._recording.changes = self._recording.changes, {}
        if changes:
            self._unindex(
                [key for (topic, key), value in changes.items() if topic is Topic.MEMORIES and not value]
            )
            self._writer.commit([*self._records(changes), *more], offsets)

    def _unindex(self, memories: list[str]) -> None:
        """A replaced namespace still has its collection, but no index stage to delete from it."""
        qdrant, waiting = self.live.settings.qdrant, standby(self.tables)
        if memories and qdrant.url and waiting and waiting.reason == "replaced":
            from wespoke_connectors.qdrant.server import ServerIndex

            deployment = self.store.deployment
            with closing(
                ServerIndex(qdrant, collection_name(deployment.id, deployment.embedding_model))
            ) as index:
                index.write([(key, None) for key in memories])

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
