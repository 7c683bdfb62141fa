"""The `[cadence]` table: when a conversation's batch closes."""

from typing import Annotated

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(ge=0)]


class CadenceSettings(Struct, frozen=True, forbid_unknown_fields=True):
    max_entries: Annotated[int, Meta(gt=0)] = 20
    max_age_seconds: Seconds = 5
    reorder_wait_seconds: Seconds = 3
    """How long an entry waits for a missing one before it; without `seq`, every entry waits this long."""
    idle_minutes: Annotated[float, Meta(gt=0)] = 30
    """A conversation that has been silent for this long has ended."""
