"""Reads stretches of topics, outside any consumer group."""

from collections.abc import Iterator, Mapping

from confluent_kafka import Message, TopicPartition

from wespoke_connectors.kafka.cluster import TIMEOUT_SECONDS, Cluster, Partition
from wespoke_connectors.kafka.mirror import poll, position_after, reading
from wespoke_connectors.outage import Outage

_SMALL_FETCHES = {"max.partition.fetch.bytes": 16 * 1024, "queued.min.messages": 100}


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
