"""What every format shares."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from msgspec import Struct

from wespoke_connectors.formats.settings import FormatSettings

MAX_RECORD = 1 << 20
MAX_TEXT = 32_768
MAX_NAME = 256

Payload = dict[str, Any]
"""One event or document as its vendor wrote it."""

Draft = dict[str, Any]
"""The fields of one entry under our names, not yet checked or normalised."""


class BadInput(ValueError):
    """A record that cannot be read. The message names the field and the cause, and never quotes text."""


class Delivery(Struct, frozen=True):
    """What is known about a payload from outside it."""

    settings: FormatSettings
    received_at: datetime
    sent_at: datetime | None = None
    """The time on the envelope, if there was one."""
    event_id: str | None = None
    """The envelope's id, which is the same on every redelivery."""
    produced_at: datetime | None = None
    """The time that a Kafka producer gave the record. Its clock may be wrong, so it sets no limit."""

    @property
    def time(self) -> datetime | str:
        """The best guess at when a payload without a time of its own happened."""
        return self.sent_at or self.settings.defaults.get("timestamp") or self.produced_at or self.received_at


class Format(Struct, frozen=True):
    """One vendor's events. Both functions are pure.

    `drafts` yields nothing for events that hold no conversation (partials, heartbeats, receipts), and
    raises `BadInput` for a payload that it cannot understand. It yields one for a part that is bad.
    """

    recognises: Callable[[Payload], bool]
    drafts: Callable[[Payload, Delivery], Iterable[Draft | BadInput]]
