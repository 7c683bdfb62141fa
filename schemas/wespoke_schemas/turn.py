"""A turn after masking: the only form in which text reaches models, state and stores."""

from datetime import datetime, timedelta
from typing import NewType

from msgspec import Struct

from wespoke_schemas.entry import Role

MaskedText = NewType("MaskedText", str)
"""Text that the masker has seen. Only the masker makes one."""


class Turn(Struct, frozen=True, omit_defaults=True):
    """One masked turn. `at` is its event time in UTC."""

    entry_id: str
    role: Role
    text: MaskedText
    at: datetime
    speaker: MaskedText | None = None
    after_gap: bool = False
    """The turn before this one was not seen, so earlier turns are not its context."""
    offset_minutes: int = 0
    """How far the speaker's clock was ahead of UTC."""

    @property
    def local_time(self) -> datetime:
        """Without a zone. Words such as "tomorrow" count from it."""
        return self.at.replace(tzinfo=None) + timedelta(minutes=self.offset_minutes)
