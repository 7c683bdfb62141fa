"""The `[qdrant]` table: where the search index lives."""

from msgspec import Struct


class QdrantSettings(Struct, frozen=True, forbid_unknown_fields=True):
    url: str | None = None
    """A Qdrant server. Without one, each reader keeps a Qdrant Edge index in its data folder."""
    api_key: str | None = None
