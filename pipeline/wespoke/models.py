"""The masker, extractor and embedder that the settings name. Each loads on first use."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from wespoke.extraction.base import Batch, Extraction, Extractor
from wespoke.settings import BadSettings, Settings

if TYPE_CHECKING:
    from wespoke.masking.masker import Masker
    from wespoke_connectors.embedding.base import Embedder, Vectors
    from wespoke_connectors.embedding.onnx import OnnxEmbedder
    from wespoke_connectors.llm.chat import ChatClient

T = TypeVar("T")
R = TypeVar("R")

LEAST_TURNS_TO_SHARE = 64
SHARES_A_THREAD = 4
"""Conversations differ in length, so several small shares keep the threads evenly busy."""


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool = ThreadPoolExecutor(settings.threads, "model")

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

        return OnnxEmbedder(self._settings.embedding.folder)

    @cached_property
    def embedder(self) -> "Embedder":
        chosen = self._settings.embedding
        if chosen.backend == "openai" and chosen.base_url:
            from wespoke_connectors.embedding.openai import OpenAiEmbedder

            return OpenAiEmbedder(chosen.base_url, chosen.model, chosen.api_key)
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

    def extract(self, batches: Sequence[Batch]) -> list[Extraction]:
        turns = sum(len(batch.turns) for batch in batches)
        return [one for share in self._shared_out(self.extractor.extract, batches, turns) for one in share]

    def embed(self, texts: Sequence[str]) -> "Vectors":
        import numpy as np

        return np.concatenate(self._shared_out(self.embedder.embed, texts, len(texts)))

    def _shared_out(self, work: Callable[[Sequence[T]], R], items: Sequence[T], turns: int) -> list[R]:
        """The results of consecutive shares. The models release the interpreter's lock while they run."""
        threads = self._settings.threads
        if threads == 1 or turns < LEAST_TURNS_TO_SHARE:
            return [work(items)]
        size = -(-len(items) // (threads * SHARES_A_THREAD))
        return list(
            self._pool.map(work, (items[start : start + size] for start in range(0, len(items), size)))
        )
