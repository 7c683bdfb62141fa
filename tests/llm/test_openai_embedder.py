import numpy as np
import pytest

from tests.llm.fake_endpoint import Answer, error
from wespoke_connectors.embedding.openai import OpenAiEmbedder
from wespoke_connectors.outage import Outage


@pytest.fixture
def embedder(endpoint):
    return OpenAiEmbedder(endpoint.url, "small", "sk-2", backoff_seconds=0.005)


def test_rows_are_unit_length_and_in_the_order_of_the_texts(endpoint, embedder):
    texts = [f"parcel {number} is late" for number in range(70)]
    vectors = embedder.embed(texts)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert np.allclose(vectors[41], embedder.embed([texts[41]])[0])
    assert not np.allclose(vectors[41], vectors[42])
    assert [len(request["input"]) for request in endpoint.requests] == [32, 32, 6, 1]
    assert (endpoint.keys, endpoint.paths) == ({"Bearer sk-2"}, {"/v1/embeddings"})


def test_no_empty_long_or_repeated_text_is_sent(endpoint, embedder):
    assert len(embedder.embed([])) == 0
    assert len(embedder.embed(["", " ", "ok", "ok", "x" * 9000])) == 5
    assert [request["input"] for request in endpoint.requests] == [[".", "ok", "x" * 1000]]


@pytest.mark.parametrize(
    "fault",
    [
        error(429),
        Answer(b"<html>"),
        Answer({"data": []}),
        Answer({"data": [{"index": 0, "embedding": [0, 0]}]}),
    ],
)
def test_a_fault_is_retried_and_is_then_an_outage(endpoint, embedder, fault):
    endpoint.script = [fault] * 2
    assert embedder.embed(["hello"]).shape == (1, 64)
    endpoint.script = [fault] * 3
    with pytest.raises(Outage):
        embedder.embed(["hello"])


def test_a_refusal_names_the_setting_and_not_the_text(endpoint, embedder):
    endpoint.script = [error(400, message="cannot embed 'my cat Miso'", code="invalid_model")]
    with pytest.raises(Outage, match=r"^[^']*invalid_model[^']*embedding\.model\.$"):
        embedder.embed(["my cat Miso"])


def test_a_query_does_not_queue_for_the_pool_that_large_batches_share(endpoint):
    pooled = []
    embedder = OpenAiEmbedder(
        endpoint.url, "small", map_=lambda run, parts: pooled.append(1) or map(run, parts)
    )
    embedder.embed(["a query"])
    assert not pooled
    assert len(embedder.embed([f"turn {n}" for n in range(100)])) == 100
    assert pooled
