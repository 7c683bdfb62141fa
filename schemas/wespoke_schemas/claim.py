"""What an extractor, or an operator, says about a caller. A profile is a fold of claims."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

ItemKind = Literal["fact", "preference", "open_item", "entity", "do_not", "resource"]
Polarity = Literal["like", "dislike"]
Source = Literal["stated", "inferred"]


class Claim(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One statement with its evidence. Claims are only ever added; a later one may end an earlier one."""

    kind: ItemKind
    key: str
    """The slot, in snake case: `address`, `contact_method`. For a resource, its name."""
    value: str
    """Short and normalised. For a resource, its location."""
    observed_at: datetime
    """Event time of the turn that settled the claim."""
    evidence: tuple[str, ...]
    """Ids of the entries that support it, within its own conversation. Never empty."""
    confidence: float = 0.9
    ends: bool = False
    """Ends the earlier items that it matches: a value no longer true, or an open item now done."""
    item_id: str | None = None
    """With `ends`, from an operator: ends this item and no other."""
    deletes: bool = False
    """With `item_id`: the item leaves no history either."""
    single: bool = False
    """The key holds one value, so this claim replaces the key's earlier values."""
    polarity: Polarity | None = None
    source: Source = "stated"
    expires_at: datetime | None = None
    due_at: datetime | None = None
