"""From one Kafka record to entries."""

from collections.abc import Mapping
from datetime import UTC, datetime

from wespoke_connectors.formats import native
from wespoke_connectors.formats.base import Delivery
from wespoke_connectors.formats.catalog import all_or_nothing, decode_value, format_named
from wespoke_connectors.formats.envelopes import cloud_event, parse_body
from wespoke_connectors.formats.schema_registry import FramedValues, is_framed
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_schemas.entry import Entry

NORMALISED = "wespoke-normalised"
"""The header of an entry that `[input]` has been applied to. It is checked again, but not mapped again."""

_NO_MAPPING = FormatSettings()
# Before 2000, a record's time is Kafka's -1 for none, a zero value, or seconds in the place of milliseconds.
_EARLIEST_MILLISECONDS = 946_684_800_000


class RecordDecoder:
    """Decodes the records of one topic. An unknown format or a bad `schema_registry` is a `ValueError`."""

    def __init__(self, settings: FormatSettings, format: str = "wespoke") -> None:
        self._settings = settings
        self._format = format_named(format)
        self._framed = FramedValues(settings.schema_registry)

    def decode_stamped(
        self, value: bytes | None, headers: Mapping[str, bytes], stamp: int, by_broker: bool, now: datetime
    ) -> list[Entry]:
        """`stamp` is the record's own time in milliseconds, so that each reading gives the same entries."""
        if by_broker:
            return self.decode(value, headers, datetime.fromtimestamp(stamp / 1000, UTC))
        credible = _EARLIEST_MILLISECONDS <= stamp <= now.timestamp() * 1000
        return self.decode(
            value, headers, now, datetime.fromtimestamp(stamp / 1000, UTC) if credible else None
        )

    def decode(
        self,
        value: bytes | None,
        headers: Mapping[str, bytes],
        received_at: datetime,
        produced_at: datetime | None = None,
    ) -> list[Entry]:
        """The record's entries: none for a tombstone, a partial transcript or a heartbeat.

        Raises `BadInput` if any part is unreadable, or `Outage` if the schema registry cannot be reached.
        Blocks only to fetch a schema that it has not seen.
        """
        if not value:
            return []
        if NORMALISED in headers:
            delivery = Delivery(_NO_MAPPING, received_at)
            return all_or_nothing(decode_value(parse_body(value), native.FORMAT, delivery))
        delivery = Delivery(self._settings, received_at, produced_at=produced_at)
        if headers and "ce_specversion" in headers:
            attributes = {
                name: header.decode(errors="replace")
                for name in ("id", "source", "time")
                if (header := headers.get(f"ce_{name}"))
            }
            delivery = cloud_event(attributes, delivery)
        parsed = self._framed.parse(value, headers) if is_framed(value, headers) else parse_body(value)
        return all_or_nothing(decode_value(parsed, self._format, delivery))
