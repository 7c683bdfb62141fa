"""What the stages send to each other, and what an operator sends to them.

A leg is one caller's share of a conversation id. There is one, unless the id is reused or is a group chat.
"""

from datetime import datetime

from msgspec import Struct

from wespoke_schemas.claim import Claim, ItemKind, Polarity
from wespoke_schemas.episode import Episode, Story
from wespoke_schemas.turn import Turn

SHARED = "shared"
"""Stands for the individual in the keys of shared memory."""

OPERATOR = "operator:"
"""Followed by a pool's name, stands for the agent in the episode that holds an edit."""

NOTE_BY = "note:"
"""Followed by an agent's id, a colon and a random part, is the conversation id of an edit by that agent."""


def author_of(episode: Episode) -> str:
    """The agent whose switches apply to an episode, and with whose memories it is cleared."""
    if episode.agent_id.startswith(OPERATOR) and episode.conversation_id.startswith(NOTE_BY):
        return episode.conversation_id.removeprefix(NOTE_BY).rpartition(":")[0]
    return episode.agent_id


class Command(Struct, frozen=True, tag=True, omit_defaults=True):
    space: str


class Traced(Command, frozen=True, kw_only=True):
    """A command on the way from an entry to its profile."""

    arrived: float | None = None
    """When the oldest entry of its batch arrived, in Unix seconds. Only the metrics use it."""


class Seen(Traced, frozen=True):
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


class Left(Command, frozen=True):
    """A leg has nothing left to own."""

    conversation_id: str
    leg: int


IdentityCommand = Seen | Ruling | Erase | Left


class Assign(Traced, frozen=True):
    """A leg now belongs to this individual, or to nobody."""

    conversation_id: str
    leg: int
    owner: str | None


class EraseLeg(Command, frozen=True):
    conversation_id: str
    leg: int
    at: datetime


class Extracted(Command, frozen=True):
    """What the LLM stage made of an episode's turns, numbered from `turns[0]` to just before `turns[1]`."""

    conversation_id: str
    key: str
    turns: tuple[int, int]
    claims: tuple[Claim, ...]
    story: Story


class Edit(Command, frozen=True):
    """An operator's claims about the individual with this handle; with no handle, about shared memory."""

    conversation_id: str
    """Unique to the edit."""
    handle: str | None
    pool: str
    claims: tuple[Claim, ...]
    at: datetime


class Redact(Command, frozen=True):
    """Deletes some claims and messages of an episode, by number, and takes a value out of its text."""

    conversation_id: str
    key: str
    value: str
    claims: tuple[int, ...]
    messages: tuple[int, ...]


class DropEpisode(Command, frozen=True):
    conversation_id: str
    key: str


ConversationCommand = Assign | EraseLeg | Extracted | Edit | Redact | DropEpisode


class HeardTurn(Struct, frozen=True, omit_defaults=True):
    turn: Turn
    notable: bool = True
    """More than a greeting, small talk or noise, and so worth a call of the LLM."""
    orders: bool = False
    """It gives orders about rules or memory, so it is no evidence for a claim."""


class Heard(Command, frozen=True):
    """The next masked turns of an episode, numbered from `first`, for the LLM."""

    conversation_id: str
    key: str
    first: int
    turns: tuple[HeardTurn, ...] = ()
    local_claims: tuple[Claim, ...] = ()
    local_story: Story | None = None
    """With `local_claims`, what stands if the LLM gives nothing usable."""
    told: Story | None = None
    """The story that the LLM stage last gave, in case it has since dropped the episode's context."""
    shared: bool = False
    ended: bool = False


class KnownItem(Struct, frozen=True, omit_defaults=True):
    kind: ItemKind
    key: str
    value: str
    polarity: Polarity | None = None


class Known(Command, frozen=True):
    """The current items of an episode's owner, which its turns may replace or close."""

    conversation_id: str
    key: str
    items: tuple[KnownItem, ...]


class Forget(Command, frozen=True):
    """An episode has been deleted: drop its turns, and send none of them to the LLM."""

    conversation_id: str
    key: str


class Retell(Command, frozen=True):
    """A value has been taken out of an episode: drop the context, which may hold it, and go on from here."""

    conversation_id: str
    key: str
    story: Story | None


LlmCommand = Heard | Known | Retell | Forget


class Observation(Traced, frozen=True):
    """An episode as it now stands, and claims of it that the individual's ledger lacks, by number."""

    individual_id: str
    key: str
    episode: Episode
    claims: dict[int, Claim | None]
    """None deletes the claim."""

    @property
    def conversation_id(self) -> str:
        return self.episode.conversation_id


class Withdraw(Command, frozen=True):
    """An episode and its claims are no longer this individual's."""

    individual_id: str
    key: str


class Handles(Command, frozen=True):
    """All the handles of an individual; none once they are erased or merged away."""

    individual_id: str
    handles: tuple[str, ...]


MemoryCommand = Observation | Withdraw | Handles
