"""What a contact centre sends: one entry for each turn or event of a conversation."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Role = Literal["customer", "agent", "system", "tool"]
Visibility = Literal["personal", "shared"]
EntryType = Literal["message", "identify", "end"]

DEFAULT = "default"
"""The name of the space, pool and agent where none is given."""


class Customer(Struct, frozen=True, omit_defaults=True):
    """The handles of one caller. Handles that arrive together are linked."""

    external_id: str | None = None
    phone: str | None = None
    email: str | None = None

    def handles(self) -> list[str]:
        """Each handle as `kind:value`, sorted."""
        kinds = (("email", self.email), ("external_id", self.external_id), ("phone", self.phone))
        return [f"{kind}:{value}" for kind, value in kinds if value]


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One turn or event of a conversation. Its text is raw, so it is never stored or logged."""

    conversation_id: str
    timestamp: datetime
    role: Role | None = None
    text: str = ""
    type: EntryType = "message"
    entry_id: str | None = None
    seq: int | None = None
    speaker: str | None = None
    customer: Customer | None = None
    agent_id: str | None = None
    channel: str | None = None
    space: str = DEFAULT
    visibility: Visibility = "personal"
    source: str | None = None

    def __repr__(self) -> str:
        return f"Entry(conversation_id={self.conversation_id!r}, seq={self.seq})"
