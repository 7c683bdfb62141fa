"""Turns a reader's text into a vector."""

from collections.abc import Callable

from wespoke.settings import Settings
from wespoke.store import Store
from wespoke_connectors.embedding.base import Embedder


class QueryEmbedder:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder
        self._masker = _masker(store.settings) if store.settings.embedding.base_url else None

    def embed(self, text: str) -> list[float]:
        """Refuses a store of another model. A query is often a caller's own words, so it leaves masked."""
        self._store.index.deployment.check_model(self._store.settings)
        vector: list[float] = self._embedder.embed([self._masker(text) if self._masker else text])[0].tolist()
        return vector


def _masker(settings: Settings) -> Callable[[str], str]:
    from wespoke.masking.masker import Masker
    from wespoke.masking.state import MaskState

    masker = Masker(settings.masking)
    return lambda text: masker.mask(MaskState(), "customer", text)[0].text
