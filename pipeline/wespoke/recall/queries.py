"""Turns a reader's text into a vector."""

from wespoke.masking.state import MaskState
from wespoke.store import Store
from wespoke_connectors.embedding.base import Embedder


def query_vector(store: Store, embedder: Embedder, text: str) -> list[float]:
    """Refuses a store of another model. A query is often a caller's own words, so it leaves only masked."""
    store.index.deployment.check_model(store.settings)
    if store.settings.embedding.base_url:
        text = store.models.masker.mask(MaskState(), "customer", text)[0].text
    vector: list[float] = embedder.embed([text])[0].tolist()
    return vector
