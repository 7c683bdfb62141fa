"""From one Kafka record to entries."""

from collections.abc import Mapping
from datetime import datetime

from wespoke_connectors.formats.base import Delivery
from wespoke_connectors.formats.catalog import all_or_nothing, decode_value, format_named
from wespoke_connectors.formats.envelopes import cloud_event, parse_body
from wespoke_connectors.formats.schema_registry import FramedValues, is_framed
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_schemas.entry import Entry


class RecordDecoder:
    """Decodes the records of one topic. An unknown format name is a `ValueError`."""

    def __init__(self, settings: FormatSettings, format: str = "wespoke") -> None:
        self._settings = settings
        self._format = format_named(format)
        self._framed = FramedValues(settings.schema_registry)

    def decode(self, value: bytes | None, headers: Mapping[str, bytes], received_at: datetime) -> list[Entry]:
        """The record's entries: none for a tombstone, a partial transcript or a heartbeat.

        `received_at` has a zone, and should be the record's own time so that a replay gives the same entries.
        Raises `BadInput` if any part is unreadable, or `Outage` if the schema registry cannot be reached.
        Blocks only to fetch a schema that it has not seen.
        """
        if not value:
            return []
        delivery = Delivery(self._settings, received_at)
        if headers and "ce_specversion" in headers:
            attributes = {
                name: header.decode(errors="replace")
                for name in ("id", "source", "time")
                if (header := headers.get(f"ce_{name}"))
            }
            delivery = cloud_event(attributes, delivery)
        parsed = self._framed.parse(value, headers) if is_framed(value, headers) else parse_body(value)
        return all_or_nothing(decode_value(parsed, self._format, delivery))
