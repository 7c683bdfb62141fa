"""What the stages send to each other, and what an operator sends to them.

A leg is one caller's share of a conversation id. There is one, unless the id is reused or is a group chat.
"""

from datetime import datetime

from msgspec import Struct

from wespoke_schemas.claim import Claim
from wespoke_schemas.episode import Episode

SHARED = "shared"
"""Stands for the individual in the keys of shared memory."""


class Command(Struct, frozen=True, tag=True, omit_defaults=True):
    space: str


class Seen(Command, frozen=True):
    """A leg of a conversation has shown these handles, besides any it showed before."""

    conversation_id: str
    leg: int
    started_at: datetime
    handles: tuple[str, ...]


class Ruling(Command, frozen=True):
    """An operator says that two handles are, or are not, one individual's. The latest ruling holds."""

    handles: tuple[str, str]
    together: bool
    at: datetime


class Erase(Command, frozen=True):
    """Erase the individual with this handle, and drop whatever they said before `at`."""

    handle: str
    at: datetime


IdentityCommand = Seen | Ruling | Erase


class Assign(Command, frozen=True):
    """A leg now belongs to this individual, or to nobody."""

    conversation_id: str
    leg: int
    owner: str | None


class EraseLeg(Command, frozen=True):
    conversation_id: str
    leg: int
    at: datetime


ConversationCommand = Assign | EraseLeg


class Observation(Command, frozen=True):
    """An episode as it now stands, and claims of it that the individual's ledger lacks, by number."""

    individual_id: str
    key: str
    episode: Episode
    claims: dict[int, Claim]


class Withdraw(Command, frozen=True):
    """An episode and its claims are no longer this individual's."""

    individual_id: str
    key: str


class Handles(Command, frozen=True):
    """All the handles of an individual; none once they are erased or merged away."""

    individual_id: str
    handles: tuple[str, ...]


MemoryCommand = Observation | Withdraw | Handles
