"""What is held on a caller besides the profile."""

from datetime import datetime

from msgspec import Struct

from wespoke_schemas.entry import Role
from wespoke_schemas.episode import Episode
from wespoke_schemas.profile import Item, PastItem, Profile


class Message(Struct, frozen=True):
    """A masked turn."""

    conversation_id: str
    entry_id: str | None
    agent_id: str
    role: Role | None
    speaker: str | None
    at: datetime
    text: str


class Session(Struct, frozen=True):
    """The latest masked turns of a live conversation with one agent, oldest first."""

    conversation_id: str
    agent_id: str
    expires_at: datetime
    """When it stops being a session, unless another turn comes."""
    messages: list[Message]


class Export(Struct, frozen=True, omit_defaults=True):
    """What one pool holds on one individual."""

    profile: Profile
    episodes: list[Episode]
    items: list[Item]
    """Every item that was not ended, with all its evidence: also the expired, the faded and the overflow."""
    history: list[PastItem]
    messages: list[Message] | None = None
