"""Needs PyTorch, so `make test-torch` runs it, in an environment of its own."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wespoke_connectors.embedding.onnx import OnnxEmbedder
from wespoke_connectors.embedding.sentence_transformers import SentenceTransformerEmbedder
from wespoke_connectors.outage import Outage

TEXTS = [
    "My parcel has not arrived.",
    "uh i was charged twice for the same month",
    "I'm allergic to peanuts",
    "Please text me at <PHONE> after six.",
    "the router keeps dropping the wifi " * 80,
    "¿Dónde está mi pedido?",
    "",
]
QUERIES = ["late delivery", "double billing", "food allergy", "when to send an SMS", "internet problems"]


@pytest.fixture(scope="module")
def embedder():
    return SentenceTransformerEmbedder("sentence-transformers/all-MiniLM-L6-v2")


def test_it_agrees_with_the_default_backend(embedder):
    default = OnnxEmbedder()
    ours, theirs = embedder.embed(TEXTS), default.embed(TEXTS)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    assert np.allclose(np.linalg.norm(ours, axis=1), 1, atol=1e-5)
    assert (ours * theirs).sum(axis=1).min() > 0.97
    for backend, vectors in ((embedder, ours), (default, theirs)):
        assert (backend.embed(QUERIES) @ vectors[:5].T).argmax(axis=1).tolist() == [0, 1, 2, 3, 4]


def test_a_vector_depends_on_neither_its_companions_nor_other_threads(embedder):
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(lambda text: embedder.embed([text])[0], TEXTS))
    assert np.allclose(embedder.embed(TEXTS), alone, atol=1e-5)
    assert len(embedder.embed([])) == 0


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(Outage, match="no-model"):
        SentenceTransformerEmbedder(str(tmp_path / "no-model"))
