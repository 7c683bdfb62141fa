"""The masker, extractor and embedder that the settings name. Each loads on first use."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from wespoke.extraction.base import Batch, Extraction, Extractor
from wespoke.settings import BadSettings, Settings
from wespoke_connectors.embedding.settings import DEFAULT_MODEL

if TYPE_CHECKING:
    from wespoke.masking.masker import Masker
    from wespoke_connectors.embedding.base import Embedder, Vectors
    from wespoke_connectors.embedding.onnx import OnnxEmbedder


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def load(self) -> None:
        """Loads everything now, so that a missing model stops the start and threads share one copy."""
        _ = self.masker, self.embedder, self.extractor

    @cached_property
    def masker(self) -> "Masker":
        from wespoke.masking.masker import Masker

        return Masker(self._settings.masking)

    @cached_property
    def _default_embedder(self) -> "OnnxEmbedder":
        from wespoke_connectors.embedding.onnx import OnnxEmbedder

        return OnnxEmbedder(self._settings.embedding.folder)

    @cached_property
    def embedder(self) -> "Embedder":
        if self._settings.embedding.model != DEFAULT_MODEL:
            raise BadSettings(f"The ONNX backend runs only {DEFAULT_MODEL}.")
        return self._default_embedder

    @cached_property
    def extractor(self) -> Extractor:
        from wespoke.extraction.local.extractor import LocalExtractor

        return LocalExtractor(self._default_embedder)

    def extract(self, batches: Sequence[Batch]) -> list[Extraction]:
        return self.extractor.extract(batches)

    def embed(self, texts: Sequence[str]) -> "Vectors":
        return self.embedder.embed(texts)
