"""One searchable thing: the value on the memories topic."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from wespoke_schemas.entry import Role

MemoryKind = Literal["message", "episode", "fact", "preference", "open_item", "entity", "do_not", "resource"]


def field_name(typed: str) -> str:
    """An item's key, from a name as people type it: "Marital status" is `marital_status`."""
    return "_".join(typed.casefold().split())


class Memory(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A masked message, a claim or an episode, with its vector.

    Only an episode names its owner, so a merge or a split of individuals moves no message.
    """

    kind: MemoryKind
    space: str
    episode: str
    """The key of the episode that it belongs to."""
    conversation_id: str
    text: str
    at: datetime
    vector: bytes
    """One signed byte for each dimension, scaled to fill the range: only the direction counts."""
    entry_id: str | None = None
    role: Role | None = None
    speaker: str | None = None
    owner: str | None = None
    agent_id: str | None = None
    weight: float = 1.0
    """How much a message counts in its episode's vector."""
    offset_minutes: int = 0
    """How far a message's own timestamp was ahead of UTC."""


def episode_key(episode: str) -> str:
    return f"{episode}/e"


def message_key(episode: str, number: int) -> str:
    """Messages are numbered from 0 within their episode, so a scan of their keys gives them in order."""
    return f"{episode}/m/{number:07d}"


def claim_key(episode: str, number: int) -> str:
    return f"{episode}/c/{number:07d}"
