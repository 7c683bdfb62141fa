"""The input topics, and how the records of each are read."""

from datetime import UTC, datetime

from confluent_kafka import TIMESTAMP_LOG_APPEND_TIME, Message

from wespoke.cluster.store import ClusterStore
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_connectors.kafka.consumers import headers_of
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic


class InputReader:
    """A decoder for each input topic, by its name."""

    def __init__(self, store: ClusterStore) -> None:
        reading = store.settings.input
        formats = {store.cluster.name(Topic.ENTRIES): "wespoke", **reading.topics}
        self.decoders = {topic: RecordDecoder(reading, name) for topic, name in formats.items()}

    def entries(self, record: Message) -> list[Entry]:
        """As a worker with these settings would read the record. Raises `BadInput`."""
        clock, milliseconds = record.timestamp()
        stamped = clock == TIMESTAMP_LOG_APPEND_TIME
        received_at = datetime.fromtimestamp(milliseconds / 1000, UTC) if stamped else datetime.now(UTC)
        return self.decoders[record.topic() or ""].decode(record.value(), headers_of(record), received_at)
