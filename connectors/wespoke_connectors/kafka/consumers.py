"""Reading from Kafka, outside any consumer group."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from wespoke_connectors.kafka.cluster import TIMEOUT_SECONDS, Cluster, Partition
from wespoke_connectors.outage import Outage

RECORDS_A_POLL = 10_000
_SMALL_FETCHES = {"max.partition.fetch.bytes": 16 * 1024, "queued.min.messages": 100}


@contextmanager
def reading(
    cluster: Cluster, starts: dict[Partition, int], tuning: dict[str, int] | None = None
) -> Iterator[Consumer]:
    """A consumer of committed records, outside any group, that reports each partition's end."""
    config = {
        "group.id": cluster.name("reader"),
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "isolation.level": "read_committed",
        "auto.offset.reset": "earliest",
        "fetch.wait.max.ms": 50,
        "fetch.queue.backoff.ms": 10,
        "queued.max.messages.kbytes": 16 * 1024,
        **(tuning or {}),
    }
    with cluster.reaching():
        consumer = Consumer(cluster.config(config))
        try:
            consumer.assign([TopicPartition(*partition, start) for partition, start in starts.items()])
            yield consumer
        finally:
            consumer.close()


def poll(consumer: Consumer, wait: float) -> list[Message]:
    """Whatever has arrived, as soon as anything has."""
    first = consumer.poll(wait)
    return [] if first is None else [first, *consumer.consume(RECORDS_A_POLL, 0)]


def position_after(message: Message) -> tuple[Partition, int]:
    """Where a record, or the report of a partition's end, leaves its partition. Raises on other errors."""
    error = message.error()
    if error and error.code() != KafkaError._PARTITION_EOF:
        raise KafkaException(error)
    return partition_of_record(message), (message.offset() or 0) + (0 if error else 1)


def records_in(
    cluster: Cluster, ranges: Mapping[Partition, range], *, few: bool = False
) -> Iterator[Message]:
    """The committed records at these offsets, in order within a partition. With `few`, only its first."""
    unread = {partition: offsets for partition, offsets in ranges.items() if offsets}
    if not unread:
        return
    starts = {partition: offsets.start for partition, offsets in unread.items()}
    with reading(cluster, starts, _SMALL_FETCHES if few else None) as consumer:
        while unread:
            if not (messages := poll(consumer, TIMEOUT_SECONDS)):
                raise Outage(f"Kafka at {cluster.servers} stopped sending {next(iter(unread)).topic}")
            for message in messages:
                partition, after = position_after(message)
                if (offsets := unread.get(partition)) is None:
                    continue
                if not message.error() and after - 1 in offsets:
                    yield message
                if few or message.error() or after >= offsets.stop:
                    del unread[partition]
                    consumer.pause([TopicPartition(*partition)])


def partition_of_record(message: Message) -> Partition:
    return Partition(message.topic() or "", message.partition() or 0)


def headers_of(message: Message) -> dict[str, bytes]:
    pairs = dict(message.headers() or ())
    return {name: value for name, value in pairs.items() if isinstance(value, bytes)}
