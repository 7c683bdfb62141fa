"""What a search finds, and the patterns across callers."""

from datetime import date, datetime

from msgspec import Struct

from wespoke_schemas.entry import Role
from wespoke_schemas.episode import Outcome
from wespoke_schemas.memory import MemoryKind
from wespoke_schemas.profile import Evidence, Item


class Hit(Struct, frozen=True, kw_only=True):
    """A message, an episode or an item. An item's place is that of its latest evidence."""

    kind: MemoryKind
    text: str
    score: float
    conversation_id: str
    entry_id: str | None
    at: datetime
    individual_id: str | None
    """Null for shared memory."""
    pool: str
    agent_id: str
    role: Role | None = None
    speaker: str | None = None
    item: Item | None = None
    evidence: tuple[Evidence, ...] = ()


class Similar(Struct, frozen=True):
    """Another caller's conversation."""

    similarity: float
    day: date
    topics: tuple[str, ...]
    outcome: Outcome
    actions: tuple[str, ...]
    """Those of its agent's actions that were also taken, word for word, for several other callers."""


class Issue(Struct, frozen=True):
    topics: tuple[str, ...]
    words: tuple[str, ...]
    """Words that several of the callers' conversations share."""
    callers: int
    usual: float
    """Callers in a window of the same length before."""
    history: tuple[int, ...]
    """Callers in each of the earlier windows, the oldest first."""
    outcomes: dict[Outcome, int]
    estimated: bool
    """There were so many conversations that the counts come from a sample."""
