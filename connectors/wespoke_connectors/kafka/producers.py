"""Writing to Kafka. Neither producer returns before the broker has confirmed every record."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from threading import Semaphore, Thread
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, Message, Producer, TopicPartition

from wespoke_connectors.kafka.cluster import MOST_RECORD_BYTES, Cluster, Partition
from wespoke_connectors.outage import Outage

BY_KEY = -1
SEND_SECONDS = 30
COORDINATOR_SECONDS = 10
_FLUSH_SECONDS = 0.02


class Record(NamedTuple):
    topic: str
    key: str
    value: bytes | None
    partition: int = BY_KEY
    headers: dict[str, str | bytes | None] | None = None


def _producer(cluster: Cluster, extra: dict[str, Any]) -> Producer:
    config = {
        "enable.idempotence": True,
        # Java's partitioner. librdkafka's own would put a key somewhere else.
        "partitioner": "murmur2_random",
        "message.max.bytes": MOST_RECORD_BYTES,
        "queue.buffering.max.kbytes": 64 * 1024,
        "delivery.timeout.ms": SEND_SECONDS * 1000,
        "retry.backoff.ms": 10,
    }
    with cluster.reaching():
        return Producer(cluster.config(config | extra))


def _produce(producer: Producer, record: Record, on_delivery: Any) -> None:
    while True:
        try:
            return producer.produce(
                record.topic,
                record.value,
                record.key,
                record.partition,
                on_delivery=on_delivery,
                headers=record.headers,
            )
        except BufferError:
            producer.poll(0.1)


class Publisher:
    """Writes outside transactions. Safe to use from several threads."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._producer = _producer(cluster, {"linger.ms": 5})

    def publish(self, records: Iterable[Record]) -> None:
        failures: list[KafkaError] = []
        sent, reports = 0, Semaphore(0)

        def delivered(error: KafkaError | None, message: Message) -> None:
            if error:
                failures.append(error)
            reports.release()

        with self._cluster.reaching():
            try:
                for record in records:
                    _produce(self._producer, record, delivered)
                    sent += 1
                    self._producer.poll(0)
                    if failures:
                        break
            finally:
                # One whole flush would also wait for what other threads go on sending.
                for _ in range(sent):
                    while not reports.acquire(blocking=False):
                        self._producer.flush(_FLUSH_SECONDS)
            if failures:
                raise KafkaException(failures[0])


class FencedWriter:
    """Writes in transactions. Creating one ends the open transaction of any other with the same id, and
    makes the broker refuse all its later writes. After an `Outage` this writer is of no further use.
    """

    def __init__(self, cluster: Cluster, name: str, group: str | None = None) -> None:
        self._cluster = cluster
        self._producer = _producer(
            cluster,
            {
                "transactional.id": cluster.name(name),
                "transaction.timeout.ms": SEND_SECONDS * 1000,
                "linger.ms": 20,
                # Bootstrapping again would strand it on a coordinator that it has dropped. If the brokers
                # have moved, the writer that replaces it after the outage finds them.
                "metadata.recovery.strategy": "none",
            },
        )
        with cluster.reaching():
            self._producer.init_transactions(SEND_SECONDS)
            self._group = group and cluster.group_metadata(group)

    def commit(self, records: Iterable[Record], offsets: Mapping[Partition, int] | None = None) -> int | None:
        """Writes the records and the group's offsets: all, or none.

        Returns the offset after the last record that named its partition.
        """
        ends: list[int] = []

        def delivered(error: KafkaError | None, message: Message) -> None:
            ends.append((message.offset() or 0) + 1)

        with self._cluster.reaching():
            self._producer.begin_transaction()
            for record in records:
                _produce(self._producer, record, None if record.partition == BY_KEY else delivered)
            if offsets:
                self._send_offsets(offsets)
            self._producer.commit_transaction(SEND_SECONDS)
        return max(ends, default=None)

    def _send_offsets(self, offsets: Mapping[Partition, int]) -> None:
        """On a thread that can be left behind, since librdkafka ignores this call's timeout while it waits
        for a group coordinator that has left: https://github.com/confluentinc/librdkafka/issues/5456
        """
        positions = [TopicPartition(*partition, offset) for partition, offset in offsets.items()]
        sent: Future[None] = Future()

        def send() -> None:
            try:
                self._producer.send_offsets_to_transaction(positions, self._group, SEND_SECONDS)
                sent.set_result(None)
            except Exception as failure:
                sent.set_exception(failure)

        Thread(target=send, name="offsets", daemon=True).start()
        try:
            sent.result(COORDINATOR_SECONDS)
        except TimeoutError:
            raise Outage(
                f"Kafka at {self._cluster.servers}: the group's coordinator does not answer"
            ) from None
