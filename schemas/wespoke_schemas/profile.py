"""What an agent reads about a caller: the value on the profiles topic."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from wespoke_schemas.claim import ItemKind, Polarity, Source
from wespoke_schemas.episode import Outcome

Part = Literal["facts", "preferences", "open_items", "entities", "do_not"]
PART_OF: dict[ItemKind, Part] = {
    "fact": "facts",
    "preference": "preferences",
    "open_item": "open_items",
    "entity": "entities",
    "do_not": "do_not",
}


class Evidence(Struct, frozen=True):
    conversation_id: str
    entry_id: str


class Item(Struct, frozen=True, kw_only=True):
    """One thing remembered. `observed_at` is when it was last said, or for a preference last reinforced."""

    id: str
    kind: ItemKind
    key: str
    value: str
    confidence: float
    observed_at: datetime
    expires_at: datetime | None
    evidence: tuple[Evidence, ...]
    source: Source
    polarity: Polarity | None
    due_at: datetime | None


class PastItem(Item, frozen=True, kw_only=True):
    """An item that no longer holds."""

    ended_at: datetime
    ended_by: Literal["replaced", "ended"]


class Interaction(Struct, frozen=True):
    conversation_id: str
    at: datetime
    channel: str | None
    agent_id: str
    outcome: Outcome
    topics: tuple[str, ...] = ()


class Identities(Struct, frozen=True):
    """The handles that name this individual and nobody else."""

    external_id: tuple[str, ...] = ()
    phone: tuple[str, ...] = ()
    email: tuple[str, ...] = ()

    def all(self) -> tuple[str, ...]:
        return (*self.external_id, *self.phone, *self.email)


class Decay(Struct, frozen=True):
    """A preference is worth `confidence * 0.5 ** (days since observed_at / half_life_days)`."""

    half_life_days: float = 180.0
    hide_below: float = 0.2
    applied: bool = False
    """False on the topic; true once the profile has been read at some time."""


class Profile(Struct, frozen=True, kw_only=True):
    """One individual as one pool of agents knows them. Each part has its most relevant item first."""

    schema_version: int = 1
    space: str
    pool: str
    individual_id: str
    identities: Identities
    summary: str = ""
    summary_edited: bool = False
    """An operator wrote the summary. It stands until the caller's next conversation."""
    topics: tuple[str, ...] = ()
    facts: tuple[Item, ...] = ()
    preferences: tuple[Item, ...] = ()
    open_items: tuple[Item, ...] = ()
    entities: tuple[Item, ...] = ()
    do_not: tuple[Item, ...] = ()
    interaction_count: int = 0
    recent_interactions: tuple[Interaction, ...] = ()
    decay: Decay = Decay()

    def items(self) -> tuple[Item, ...]:
        return (*self.facts, *self.preferences, *self.open_items, *self.entities, *self.do_not)


class HandleOwner(Struct, frozen=True):
    """The value on the handles topic. `individual_id` is null for a handle that several people share."""

    individual_id: str | None
