"""The `[embedding]` table: which model gives the vectors for search."""

from typing import Literal

from msgspec import Struct

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class EmbeddingSettings(Struct, frozen=True, forbid_unknown_fields=True):
    backend: Literal["onnx", "sentence-transformers", "openai"] = "onnx"
    model: str = DEFAULT_MODEL
    """A store is bound to the model that it was indexed with."""
    folder: str | None = None
    """A local copy of the default model's ONNX files, for machines that cannot reach Hugging Face."""
    base_url: str | None = None
    """For `openai`: up to and including the version, as in `https://api.openai.com/v1`."""
    api_key: str | None = None

    def __post_init__(self) -> None:
        if self.backend == "onnx" and self.model != DEFAULT_MODEL:
            raise ValueError(f"the onnx backend runs only {DEFAULT_MODEL}: set embedding.backend")
        if self.backend == "openai" and not (self.base_url or "").startswith(("http://", "https://")):
            raise ValueError("embedding.base_url must begin with http:// or https://")
        if self.base_url and self.backend != "openai":
            raise ValueError('embedding.base_url is used only with embedding.backend = "openai"')
        if not (self.api_key or "").isascii():
            raise ValueError("embedding.api_key holds characters that no key has")

    def __repr__(self) -> str:
        return f"EmbeddingSettings(backend={self.backend!r}, model={self.model!r})"
