"""The `[patterns]` table: when conversations count as alike. The cosines suit the default embedding model."""

from typing import Annotated

from msgspec import Meta, Struct

Cosine = Annotated[float, Meta(gt=0, lt=1)]


class PatternSettings(Struct, frozen=True, forbid_unknown_fields=True):
    similar_above: Cosine = 0.55
    """Between a query and a conversation."""
    same_issue_above: Cosine = 0.4
    """Between a conversation and the few at the core of an issue, on average."""
    rising_callers: Annotated[int, Meta(ge=3)] = 5
    """The fewest callers who make a rising issue."""
