"""The `[memory]` table: how claims fold into a profile, and how long text is kept."""

from typing import Annotated

from msgspec import Meta, Struct

from wespoke_schemas.profile import Decay

Share = Annotated[float, Meta(ge=0, le=1)]
Days = Annotated[float, Meta(ge=0, le=1_000_000)]


class MemorySettings(Struct, frozen=True, forbid_unknown_fields=True):
    half_life_days: Annotated[float, Meta(gt=0)] = 180
    hide_below: Share = 0.2
    inferred_cap: Share = 0.75
    recent_interactions: Annotated[int, Meta(ge=1, le=20)] = 10
    message_days: Days | None = None
    """How long after its arrival a masked message is kept. By default until it is erased; 0 keeps none."""
    session_minutes: Annotated[float, Meta(gt=0, le=10_080)] = 30
    """How long after its latest turn a conversation can still be read as a live session."""
    anonymous_days: Days = 7
    """How long a conversation with no handle waits for a late identification before it is deleted."""

    @property
    def decay(self) -> Decay:
        return Decay(float(self.half_life_days), float(self.hide_below))
