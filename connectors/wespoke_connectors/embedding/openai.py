"""Embeddings from an OpenAI-compatible endpoint."""

import time
from collections.abc import Sequence

import httpx
import numpy as np
from msgspec import DecodeError, Struct, json

from wespoke_connectors.embedding.base import Vectors
from wespoke_connectors.embedding.batching import Map, run_batches
from wespoke_connectors.llm import endpoint
from wespoke_connectors.llm.base import Unavailable, Unusable, backoff
from wespoke_connectors.paging import pages

# The default limit of Hugging Face's Text Embeddings Inference, the lowest among common servers.
_TEXTS_PER_REQUEST = 32
# About the 256 word pieces that the default backend reads, and within every common model's window.
_MAX_CHARACTERS = 1000
_ATTEMPTS = 3


class _Embedding(Struct):
    index: int
    embedding: list[float]


class _Response(Struct):
    data: list[_Embedding]


class OpenAiEmbedder:
    """Every failure is an `Outage`: the texts are short and masked, so none is to blame for one."""

    def __init__(
        self,
        base_url: str,
        model: str,
        api_key: str | None = None,
        *,
        backoff_seconds: float = 0.5,
        map_: Map = map,
    ) -> None:
        self._model, self._map = model, map_
        self._backoff_seconds = backoff_seconds
        self._http = httpx.Client(base_url=base_url, headers=endpoint.headers(api_key), timeout=30)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, whatever its companions. Safe to call from threads."""
        if not texts:
            return np.empty((0, 0), np.float32)
        # Endpoints refuse an empty text.
        inputs = [text[:_MAX_CHARACTERS].strip() or "." for text in texts]
        requests = list(pages(dict.fromkeys(inputs), _TEXTS_PER_REQUEST))
        vectors = run_batches(self._with_retries, requests, self._map)
        return np.stack([vectors[text] for text in inputs])

    def _with_retries(self, texts: list[str]) -> Vectors:
        for attempt in range(_ATTEMPTS - 1):
            try:
                return self._request(texts)
            except Unavailable as failure:
                if not failure.passing:
                    raise
                time.sleep(backoff(self._backoff_seconds, attempt, failure.retry_after))
        return self._request(texts)

    def _request(self, texts: list[str]) -> Vectors:
        try:
            body = {"model": self._model, "input": texts, "encoding_format": "float"}
            response = self._http.post("embeddings", content=json.encode(body))
            endpoint.check("embedding", response)
        except httpx.HTTPError as error:
            raise endpoint.unreachable("embedding", error) from None
        except Unusable as refusal:
            raise Unavailable(f"{refusal} Check embedding.model.", passing=False) from None
        try:
            rows = {row.index: row.embedding for row in json.decode(response.content, type=_Response).data}
            vectors = np.array([rows[index] for index in range(len(texts))], np.float32)
        except (DecodeError, KeyError, ValueError):
            raise Unavailable(
                "The embedding endpoint did not answer with one vector for each text."
            ) from None
        lengths: Vectors = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(lengths) & (lengths > 0)).all():
            raise Unavailable("The embedding endpoint answered with an empty vector.")
        return vectors / lengths
