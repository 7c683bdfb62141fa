"""A Kafka cluster: client configuration, topics and offsets."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from confluent_kafka import (
    OFFSET_INVALID,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from wespoke_connectors.kafka.settings import BrokerSettings
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.topics import TOPICS, Topic

TIMEOUT_SECONDS = 15
MOST_RECORD_BYTES = 2 * 1024 * 1024
HOUR_MS = 3_600_000
_NEVER_SECONDS = 3600

T = TypeVar("T")

log = logging.getLogger(__name__)
# librdkafka reports each failed attempt; `Outage` says it once.
_client_log = logging.getLogger("librdkafka")


class Partition(NamedTuple):
    topic: str
    partition: int


class TopicInfo(NamedTuple):
    id: str
    partitions: int


class Cluster:
    def __init__(self, servers: str, settings: BrokerSettings) -> None:
        self.servers, self.settings = servers, settings
        self._last_error = ""
        self._admin: AdminClient | None = None
        self._outsiders: dict[tuple[str, bool], list[Consumer]] = {}

    def name(self, suffix: str) -> str:
        """The full name of a topic, a consumer group or a transactional id."""
        return f"{self.settings.namespace}.{suffix}"

    def config(self, extra: dict[str, Any] | None = None) -> dict[str, Any]:
        """What every confluent-kafka client starts from."""
        settings = self.settings
        security = {
            "security.protocol": settings.security_protocol,
            "ssl.ca.location": settings.ssl_ca_file,
            "ssl.certificate.location": settings.ssl_certificate_file,
            "ssl.key.location": settings.ssl_key_file,
            "ssl.key.password": settings.ssl_key_password,
        }
        if settings.security_protocol.startswith("SASL"):
            security |= {
                "sasl.mechanism": settings.sasl_mechanism,
                "sasl.username": settings.sasl_username,
                "sasl.password": settings.sasl_password,
            }
        return {
            "bootstrap.servers": self.servers,
            "client.id": settings.namespace,
            "socket.nagle.disable": True,
            "reconnect.backoff.max.ms": 2000,
            "enable.metrics.push": False,
            "logger": _client_log,
            "log_level": 0,
            "error_cb": self._note_error,
            **{name: value for name, value in security.items() if value is not None},
            **(extra or {}),
        }

    def _note_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error.str()

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """Turns a client's failure into an `Outage` that names the cause."""
        try:
            yield
        except KafkaException as failure:
            cause, self._last_error = self._last_error, ""
            detail = f" ({cause})" if cause else ""
            raise Outage(f"Kafka at {self.servers}: {failure.args[0].str()}{detail}") from None

    @contextmanager
    def admin(self) -> Iterator[AdminClient]:
        """A client that has failed is not used again: after a broker's restart it may never recover."""
        with self.reaching():
            admin = self._admin = AdminClient(self.config()) if self._admin is None else self._admin
            try:
                yield admin
            except KafkaException:
                self._admin = None
                admin.poll(0)
                raise

    def describe(self, names: Iterable[str]) -> dict[str, TopicInfo]:
        """Those of the topics that exist."""
        found = {}
        with self.admin() as admin:
            asked = admin.describe_topics(TopicCollection(list(names)), request_timeout=TIMEOUT_SECONDS)
            for name, answer in asked.items():
                if not _failed_with(answer, KafkaError.UNKNOWN_TOPIC_OR_PART):
                    found[name] = TopicInfo(str(answer.result().topic_id), len(answer.result().partitions))
        return found

    def create_topics(self) -> int:
        """Creates the missing topics, and returns the number of partitions that the stages share."""
        names = {self.name(topic): topic for topic in TOPICS}
        existing = self.describe(names)
        counts = {info.partitions for name, info in existing.items() if names[name] is not Topic.CONTROL}
        if len(counts) > 1:
            found = ", ".join(f"{name} has {info.partitions}" for name, info in existing.items())
            raise StoreRefused(
                f"The topics must keep one number of partitions, but {found}. To change it, use a new "
                "broker.namespace and replay into it."
            )
        partitions = counts.pop() if counts else self.settings.partitions
        if missing := [name for name in names if name not in existing]:
            self._create({name: names[name] for name in missing}, partitions)
        return partitions

    def _create(self, topics: dict[str, Topic], partitions: int) -> None:
        with self.admin() as admin:
            brokers = len(admin.list_topics(timeout=TIMEOUT_SECONDS).brokers)
            replicas = self.settings.replication or min(brokers, 3)
            new = [
                NewTopic(
                    name,
                    1 if topic is Topic.CONTROL else partitions,
                    replicas,
                    config=self._rules(topic, replicas),
                )
                for name, topic in topics.items()
            ]
            for answer in admin.create_topics(new, request_timeout=4 * TIMEOUT_SECONDS).values():
                if not _failed_with(answer, KafkaError.TOPIC_ALREADY_EXISTS):
                    answer.result()
        # The controller answers before every broker has heard.
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while len(self.describe(topics)) < len(topics) and time.monotonic() < deadline:
            time.sleep(0.05)

    def delete_topics(self, names: Iterable[str]) -> None:
        """Those of them that exist."""
        if existing := list(self.describe(names)):
            with self.admin() as admin:
                for answer in admin.delete_topics(existing, request_timeout=TIMEOUT_SECONDS).values():
                    answer.result()

    def _rules(self, topic: Topic, replicas: int) -> dict[str, str]:
        """Both kinds of topic roll their segments by time, since Kafka cleans only closed segments."""
        lag = int(self.settings.compaction_lag_hours * HOUR_MS)
        retention = int(self.settings.retention_hours * HOUR_MS)
        rules: dict[str, object] = {
            "message.timestamp.type": "LogAppendTime",
            "max.message.bytes": MOST_RECORD_BYTES,
            "min.insync.replicas": min(replicas, 2),
        }
        if TOPICS[topic].compacted:
            rules |= {"cleanup.policy": "compact", "max.compaction.lag.ms": lag, "delete.retention.ms": lag}
        else:
            rules |= {
                "cleanup.policy": "delete",
                "retention.ms": retention,
                "segment.ms": min(lag, retention),
            }
        return {name: str(value) for name, value in rules.items()}

    def partitions(self, names: Iterable[str]) -> list[Partition]:
        described = self.describe(names).items()
        return [Partition(name, number) for name, info in described for number in range(info.partitions)]

    def first_offsets(self, partitions: Iterable[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED)  # type: ignore[no-untyped-call]

    def end_offsets(self, partitions: Iterable[Partition], *, settled: bool = False) -> dict[Partition, int]:
        """With `settled`, the end is the start of the oldest open transaction."""
        level = IsolationLevel.READ_COMMITTED if settled else IsolationLevel.READ_UNCOMMITTED
        return self._offsets(partitions, OffsetSpec.latest(), level)  # type: ignore[no-untyped-call]

    def offsets_at(self, partitions: list[Partition], seconds: float) -> dict[Partition, int]:
        """The first offsets written at or after this Unix time. Partitions with none are left out."""
        spec = OffsetSpec.for_timestamp(max(int(seconds * 1000), 0))
        found = self._offsets(partitions, spec, IsolationLevel.READ_UNCOMMITTED)
        return {partition: offset for partition, offset in found.items() if offset >= 0}

    def _offsets(
        self, partitions: Iterable[Partition], spec: Any, level: IsolationLevel
    ) -> dict[Partition, int]:
        wanted = {TopicPartition(*partition): spec for partition in partitions}

        def ask() -> dict[Partition, int]:
            with self.admin() as admin:
                answers = admin.list_offsets(wanted, isolation_level=level, request_timeout=TIMEOUT_SECONDS)
                found = {Partition(p.topic, p.partition): a.result().offset for p, a in answers.items()}
                # This is how librdkafka reports a request that timed out.
                if OFFSET_INVALID in found.values():
                    raise _timed_out()
                return found

        return _retried(ask)

    def committed(
        self, group: str, partitions: Iterable[Partition], *, settled: bool = False
    ) -> dict[Partition, int]:
        """Leaves out partitions with no offset. With `settled`, waits for open transactions that hold one."""
        wanted = [TopicPartition(*partition) for partition in partitions]

        def ask() -> dict[Partition, int]:
            with self._outsider(group, settled) as consumer:
                found = consumer.committed(wanted, TIMEOUT_SECONDS)
                for position in found:
                    if position.error:
                        raise KafkaException(position.error)
            return {Partition(p.topic, p.partition): p.offset for p in found if p.offset >= 0}

        return _retried(ask)

    def group_metadata(self, group: str) -> object:
        """Names the group but no member of it, for committing offsets in a transaction."""
        with self._outsider(group, settled=True) as consumer:
            return consumer.consumer_group_metadata()

    @contextmanager
    def _outsider(self, group: str, settled: bool) -> Iterator[Consumer]:
        """A consumer that never joins its group, for one thread's use.

        The admin client could read offsets too, but librdkafka crashes if the coordinator moves meanwhile.
        """
        idle = self._outsiders.setdefault((group, settled), [])
        config = {
            "group.id": group,
            "enable.auto.commit": False,
            "isolation.level": "read_committed" if settled else "read_uncommitted",
        }
        with self.reaching():
            try:
                consumer = idle.pop()
            except IndexError:
                consumer = Consumer(self.config(config))
            yield consumer
            if not idle:
                idle.append(consumer)

    def members(self, group: str) -> int:
        def ask() -> int:
            with self.admin() as admin:
                # The wait is ours to end: librdkafka crashes if the coordinator is found after its timeout.
                # It also stops looking for one that is not there yet, so time is left to ask again.
                answer = admin.describe_consumer_groups([group], request_timeout=_NEVER_SECONDS)[group]
                if wait([answer], TIMEOUT_SECONDS / 3).not_done:
                    raise _timed_out()
                if _failed_with(answer, KafkaError.GROUP_ID_NOT_FOUND):
                    return 0
                return len(answer.result().members)

        return _retried(ask)


def _timed_out() -> KafkaException:
    return KafkaException(KafkaError(KafkaError._TIMED_OUT))


def _retried(ask: Callable[[], T]) -> T:
    """A new topic or group, or one on a restarted broker, has no leader for a moment."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        try:
            return ask()
        except Outage:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _failed_with(answer: Any, code: int) -> bool:
    failure = answer.exception()
    return isinstance(failure, KafkaException) and failure.args[0].code() == code
