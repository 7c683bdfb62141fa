"""The `[qdrant]` table: where the search index lives."""

from typing import Annotated

from msgspec import Meta, Struct


class QdrantSettings(Struct, frozen=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(pattern=r"^https?://[^/\s]")] | None = None
    """A Qdrant server. Without one, each reader keeps a Qdrant Edge index in its data folder."""
    api_key: str | None = None
    timeout_seconds: Annotated[int, Meta(ge=1)] = 30
