"""The `[embedding]` table: which model gives the vectors for search."""

from msgspec import Struct

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class EmbeddingSettings(Struct, frozen=True, forbid_unknown_fields=True):
    model: str = DEFAULT_MODEL
    """A store is bound to the model that it was indexed with."""
    folder: str | None = None
    """A local copy of the default model's ONNX files, for machines that cannot reach Hugging Face."""
