"""The masker, extractor and embedder that the settings name. Each loads on first use."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING

from wespoke.extraction.base import Extractor
from wespoke.settings import BadSettings, Settings

if TYPE_CHECKING:
    from wespoke.masking.masker import Masker
    from wespoke_connectors.embedding.base import Embedder
    from wespoke_connectors.embedding.onnx import OnnxEmbedder
    from wespoke_connectors.llm.chat import ChatClient


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._map = ThreadPoolExecutor(settings.threads, "model").map

    def load(self) -> None:
        """Loads everything now, so that a missing model stops the start and threads share one copy."""
        self.masker.load()
        _ = self.embedder, self.extractor, self.llm

    @cached_property
    def masker(self) -> "Masker":
        from wespoke.masking.masker import Masker

        return Masker(self._settings.masking)

    @cached_property
    def _default_embedder(self) -> "OnnxEmbedder":
        from wespoke_connectors.embedding.onnx import OnnxEmbedder

        return OnnxEmbedder(self._settings.embedding.folder, self._map)

    @cached_property
    def embedder(self) -> "Embedder":
        chosen = self._settings.embedding
        if chosen.backend == "openai" and chosen.base_url:
            from wespoke_connectors.embedding.openai import OpenAiEmbedder

            return OpenAiEmbedder(chosen.base_url, chosen.model, chosen.api_key, map_=self._map)
        if chosen.backend == "sentence-transformers":
            from wespoke_connectors.embedding.sentence_transformers import SentenceTransformerEmbedder

            try:
                return SentenceTransformerEmbedder(chosen.model)
            except ImportError:
                raise BadSettings(
                    "embedding.backend needs a further package: pip install 'wespoke[sentence-transformers]'"
                ) from None
        return self._default_embedder

    @cached_property
    def extractor(self) -> Extractor:
        from wespoke.extraction.local.extractor import LocalExtractor

        return LocalExtractor(self._default_embedder, self._settings.tagger.folder)

    @cached_property
    def llm(self) -> "ChatClient | None":
        if not self._settings.llm.model:
            return None
        from wespoke_connectors.llm.chat import ChatClient

        return ChatClient(self._settings.llm)

    def close(self) -> None:
        if client := vars(self).get("llm"):
            client.close()
