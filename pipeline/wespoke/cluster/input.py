"""The input topics, and how the records of each are read."""

from datetime import UTC, datetime

from confluent_kafka import TIMESTAMP_LOG_APPEND_TIME, Message

from wespoke.cluster.store import ClusterStore
from wespoke.settings import BadSettings
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_connectors.kafka.consumers import headers_of
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic


class InputReader:
    """A decoder for each input topic, by its name."""

    def __init__(self, store: ClusterStore) -> None:
        reading = store.settings.input
        formats = {store.cluster.name(Topic.ENTRIES): "wespoke", **reading.topics}
        try:
            self.decoders = {topic: RecordDecoder(reading, name) for topic, name in formats.items()}
        except ValueError as error:
            raise BadSettings(f"Bad setting: {error}") from None

    def entries(self, record: Message, at: datetime | None = None) -> list[Entry]:
        """As a worker with these settings would read the record then, by default now. Raises `BadInput`."""
        (clock, stamp), decoder = record.timestamp(), self.decoders[record.topic() or ""]
        by_broker, now = clock == TIMESTAMP_LOG_APPEND_TIME, at or datetime.now(UTC)
        return decoder.decode_stamped(record.value(), headers_of(record), stamp, by_broker, now)
