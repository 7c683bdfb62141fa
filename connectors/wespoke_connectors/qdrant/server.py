"""The index on a Qdrant server."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from wespoke_connectors.outage import Outage
from wespoke_connectors.qdrant.base import Matches, Scope
from wespoke_connectors.qdrant.points import (
    DENSE,
    KEY,
    KEYWORD_FIELDS,
    SPARSE,
    TIME_FIELD,
    changes_of,
    keywords_of,
    terms_of,
    times_of,
)
from wespoke_connectors.qdrant.settings import QdrantSettings
from wespoke_connectors.tables import Row

POINTS_A_REQUEST = 500

logger = logging.getLogger(__name__)


@contextmanager
def _reaching() -> Iterator[None]:
    """Any failure leaves the work to be done again, even a refused key: an operator can mend that."""
    try:
        yield
    except ResponseHandlingException as error:
        raise Outage(f"Qdrant cannot be reached ({type(error.source).__name__}). Check qdrant.url.") from None
    except ResourceExhaustedResponse:
        raise Outage("Qdrant is limiting the rate of requests.") from None
    except UnexpectedResponse as error:
        refused = error.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
        advice = " Check qdrant.api_key." if refused else ""
        raise Outage(f"Qdrant answered {error.status_code} {error.reason_phrase}.{advice}") from None


def _filter(scope: Scope) -> models.Filter:
    must: list[models.Condition] = [
        models.FieldCondition(key=field, match=models.MatchAny(any=values))
        for field, values in keywords_of(scope).items()
    ]
    if times := times_of(scope):
        must.append(models.FieldCondition(key=TIME_FIELD, range=models.Range(**times)))
    return models.Filter(must=must)


def _key(point: models.ScoredPoint | models.Record) -> str:
    return str((point.payload or {})[KEY])


class ServerIndex:
    """One collection, created by the first write. Any number of threads and processes may share it.

    Every call blocks, and raises `Outage` if the server does not serve it.
    """

    def __init__(self, settings: QdrantSettings, collection: str, client: QdrantClient | None = None) -> None:
        self.collection = collection
        self._client = client or QdrantClient(
            url=settings.url,
            api_key=settings.api_key,
            timeout=settings.timeout_seconds,
            check_compatibility=False,
        )
        self._dimensions: dict[str, int] = {}
        self._written: set[str] = set()

    def exists(self) -> bool:
        """False before the first write, and after the server has lost the collection."""
        with _reaching():
            found = self._client.collection_exists(self.collection)
        if not found:
            self._dimensions.clear()
        return found

    def write(self, rows: Sequence[Row]) -> None:
        try:
            with _reaching():
                for start in range(0, len(rows), POINTS_A_REQUEST):
                    self._apply(rows[start : start + POINTS_A_REQUEST])
        except Outage:
            # The server may come back without the collection.
            self._dimensions.clear()
            raise

    def _apply(self, rows: Sequence[Row]) -> None:
        changes = changes_of(rows)
        dimensions = self._dimensions.get(self.collection, 0)
        if changes.points and not dimensions:
            dimensions = self._dimensions[self.collection] = self._prepare(len(changes.points[-1].dense))
        points = [
            models.PointStruct(
                id=point.id,
                vector={
                    DENSE: point.dense,
                    SPARSE: models.SparseVector(indices=point.sparse.indices, values=point.sparse.values),
                },
                payload=point.payload,
            )
            for point in changes.fitting(dimensions)
        ]
        if points:
            self._client.upsert(self.collection, points, wait=True)
        if changes.deleted and (dimensions or self.exists()):
            self._client.delete(self.collection, models.PointIdsList(points=[*changes.deleted]), wait=True)

    def _prepare(self, dimensions: int) -> int:
        """Creates whatever the collection lacks, and returns the length of its vectors."""
        if not self.exists():
            if self.collection in self._written:
                logger.error("Qdrant has lost the collection %s. Run `wespoke reindex`.", self.collection)
            dense = models.VectorParams(
                size=dimensions, distance=models.Distance.COSINE, datatype=models.Datatype.FLOAT16
            )
            try:
                self._client.create_collection(
                    self.collection,
                    vectors_config={DENSE: dense},
                    sparse_vectors_config={SPARSE: models.SparseVectorParams(modifier=models.Modifier.IDF)},
                )
            except UnexpectedResponse:
                # Another worker may have been first.
                if not self.exists():
                    raise
        collection = self._client.get_collection(self.collection)
        schemas = dict.fromkeys(KEYWORD_FIELDS, models.PayloadSchemaType.KEYWORD)
        for field, schema in (schemas | {TIME_FIELD: models.PayloadSchemaType.INTEGER}).items():
            if field not in collection.payload_schema:
                self._client.create_payload_index(self.collection, field, schema)
        self._written.add(self.collection)
        vectors = collection.config.params.vectors
        assert isinstance(vectors, dict)
        return vectors[DENSE].size

    def drop(self, prefix: str) -> None:
        """Deletes every collection whose name begins with the prefix."""
        with _reaching():
            for collection in self._client.get_collections().collections:
                if collection.name.startswith(prefix):
                    self._client.delete_collection(collection.name)
        self._written.clear()
        self._dimensions.clear()

    def search(self, scope: Scope, vector: Sequence[float], text: str, limit: int) -> Matches:
        if not self.exists():
            return Matches({}, [])
        within = _filter(scope)
        rarity = models.SearchParams(idf=models.IdfCorpusParams(corpus=within))
        queries: list[tuple[list[float] | models.SparseVector, str, models.SearchParams | None]] = [
            (list(vector), DENSE, None),
            *((models.SparseVector(indices=[t], values=[1.0]), SPARSE, rarity) for t in terms_of(text)),
        ]
        requests = [
            models.QueryRequest(
                query=query, using=using, filter=within, params=params, limit=limit, with_payload=[KEY]
            )
            for query, using, params in queries
        ]
        with _reaching():
            answers = self._client.query_batch_points(self.collection, requests)
        meaning, *words = ({_key(point): point.score for point in answer.points} for answer in answers)
        return Matches(meaning, words)

    def sample(self, scope: Scope, limit: int) -> list[str]:
        if not self.exists():
            return []
        # Ids are hashes, so the lowest ones are an even sample.
        with _reaching():
            points, _ = self._client.scroll(self.collection, _filter(scope), limit, with_payload=[KEY])
        return [_key(point) for point in points]

    def count(self, scope: Scope) -> int:
        if not self.exists():
            return 0
        with _reaching():
            return self._client.count(self.collection, _filter(scope)).count

    def close(self) -> None:
        self._client.close()
