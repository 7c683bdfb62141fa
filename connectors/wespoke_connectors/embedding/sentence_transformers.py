"""Embeddings from any sentence-transformers model, on a GPU if PyTorch finds one."""

import threading
from collections.abc import Sequence

import numpy as np

from wespoke_connectors.embedding.base import Vectors
from wespoke_connectors.outage import Outage

# Bounds the tokeniser's work. The model then cuts each text to its own window.
_MAX_CHARACTERS = 4000


class SentenceTransformerEmbedder:
    """`model` is a Hugging Face name or a folder. Code that comes with a model is never run."""

    def __init__(self, model: str) -> None:
        from sentence_transformers import SentenceTransformer

        try:
            self._model = SentenceTransformer(model)
        except OSError as error:
            raise Outage(f"The embedding model {model} cannot be loaded: {error}") from error
        # Its tokeniser changes its own padding on each call, and fails if two threads do so at once.
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, whatever its companions. Safe to call from threads."""
        if not texts:
            return np.empty((0, 0), np.float32)
        with self._lock:
            vectors = self._model.encode(
                [text[:_MAX_CHARACTERS] for text in texts], normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)
