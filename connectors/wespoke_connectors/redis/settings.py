"""The `[redis]` table, for `wespoke mirror`."""

from typing import Annotated

from msgspec import Meta, Struct


class RedisSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(pattern=r"^(rediss?|unix)://")] | None = None
    prefix: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]+$")] = "wespoke"
    """Every key starts with it and a colon. The mirror deletes any other key that does."""
    ttl_seconds: Annotated[int, Meta(ge=3)] = 86_400
    """A running mirror renews every key in time. Without it, nothing outlives an erasure for longer."""
