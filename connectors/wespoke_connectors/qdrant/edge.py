"""The index on Qdrant Edge: Qdrant's engine inside this process, over one folder."""

from collections.abc import Sequence
from pathlib import Path

import qdrant_edge as edge
from msgspec import json

from wespoke_connectors.qdrant.base import Matches, Scope
from wespoke_connectors.qdrant.points import (
    DENSE,
    KEYWORD_FIELDS,
    SPARSE,
    TIME_FIELD,
    changes_of,
    shelf,
    terms_of,
)
from wespoke_connectors.tables import Row

POINTS_AN_UPDATE = 256
# A segment is sealed at this size of its vectors and never merged with another full one. So each point is
# rewritten once, and a purge rewrites only the few segments that held a caller.
_SEAL_KB = 16_000
# Sealed segments are mapped instead of loaded, since each hand-over between processes opens them again.
_MAPPED = edge.Memory.Cold
_KEY = ["key"]


def _config(dimensions: int, *, purge: bool = False) -> edge.EdgeConfig:
    dense = edge.EdgeVectorParams(
        dimensions, edge.Distance.Cosine, datatype=edge.VectorStorageDatatype.Turbo8, memory=_MAPPED
    )
    return edge.EdgeConfig(
        vectors={DENSE: dense},
        sparse_vectors={SPARSE: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf, memory=_MAPPED)},
        # A caller has few points, so a graph would cost more to build than all its searches save.
        hnsw_config=edge.HnswIndexConfig(m=0, ef_construct=100, full_scan_threshold=_SEAL_KB, payload_m=0),
        optimizers=edge.EdgeOptimizersConfig(
            deleted_threshold=0.0 if purge else 0.2,
            vacuum_min_vector_number=0 if purge else 1000,
            indexing_threshold=_SEAL_KB,
            max_segment_size=_SEAL_KB * 3 // 2,
        ),
        max_search_threads=1,
        # The memories table is the log. A second one would keep erased points.
        wal_enabled=False,
    )


def _filter(scope: Scope) -> edge.Filter:
    shelves = [shelf(scope.space, kind) for kind in scope.kinds]
    must: list[edge.ConditionType] = [edge.FieldCondition("shelf", match=edge.MatchAny(shelves))]
    if scope.episodes is not None:
        must.insert(0, edge.FieldCondition("episode", match=edge.MatchAny(list(scope.episodes))))
    if scope.since or scope.before:
        since, before = (time.timestamp() if time else None for time in (scope.since, scope.before))
        must.append(edge.FieldCondition(TIME_FIELD, range=edge.RangeFloat(gte=since, lt=before)))
    return edge.Filter(must=must)


def _key(point: edge.ScoredPoint | edge.Record) -> str:
    return str((point.payload or {})["key"])


class EdgeIndex:
    """For one thread of one process at a time. The first write creates the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shard: edge.EdgeShard | None = None
        self._dimensions = 0
        if folder.exists():
            self._shard = edge.EdgeShard.load(str(folder))
            config = json.decode((folder / "edge_config.json").read_bytes())
            self._dimensions = config["vectors"][DENSE]["size"]

    def write(self, rows: Sequence[Row]) -> None:
        for start in range(0, len(rows), POINTS_AN_UPDATE):
            self._apply(rows[start : start + POINTS_AN_UPDATE])
        if self._shard:
            self._shard.optimize()

    def flush(self) -> None:
        """Makes the writes durable. It syncs every segment's files, so it takes long on a large index."""
        if self._shard:
            self._shard.flush()

    def _apply(self, rows: Sequence[Row]) -> None:
        changes = changes_of(rows)
        if changes.points:
            self._dimensions = self._dimensions or len(changes.points[-1].dense)
            self._shard = self._shard or self._create()
            points = [
                edge.Point(point.id, {DENSE: point.dense, SPARSE: point.sparse}, point.payload)
                for point in changes.fitting(self._dimensions)
            ]
            self._shard.update(edge.UpdateOperation.upsert_points(points))
        if changes.deleted and self._shard:
            self._shard.update(edge.UpdateOperation.delete_points([*changes.deleted]))

    def _create(self) -> edge.EdgeShard:
        shard = edge.EdgeShard.create(str(self._folder), _config(self._dimensions))
        for field in KEYWORD_FIELDS:
            shard.update(
                edge.UpdateOperation.create_field_index(field, edge.KeywordIndexParams(memory=_MAPPED))
            )
        time = edge.IntegerIndexParams(lookup=False, range=True, memory=_MAPPED)
        shard.update(edge.UpdateOperation.create_field_index(TIME_FIELD, time))
        return shard

    def purge(self) -> None:
        """Rewrites each segment that holds a deleted point, so that no file keeps a byte of it."""
        if self._shard:
            self._shard.flush()
            for purge in (True, False):
                self._shard.close()
                config = _config(self._dimensions, purge=purge)
                self._shard = edge.EdgeShard.load(str(self._folder), config)
                self._shard.optimize()

    def search(self, scope: Scope, vector: Sequence[float], text: str, limit: int) -> Matches:
        if self._shard is None:
            return Matches({}, [])
        within = _filter(scope)
        rarity = edge.SearchParams(idf=edge.IdfParams(within))
        queries = [
            (edge.Query.Nearest(list(vector), using=DENSE), None),
            *(
                (edge.Query.Nearest(edge.SparseVector([t], [1.0]), using=SPARSE), rarity)
                for t in terms_of(text)
            ),
        ]
        requests = [
            edge.QueryRequest(limit, query=query, filter=within, params=params, with_payload=_KEY)
            for query, params in queries
        ]
        answers = self._shard.query_batch(edge.QueryBatchRequest(requests))
        meaning, *words = ({_key(point): point.score for point in points} for points in answers)
        return Matches(meaning, words)

    def sample(self, scope: Scope, limit: int) -> list[str]:
        if self._shard is None:
            return []
        # Ids are hashes, so the lowest ones are an even sample.
        points, _ = self._shard.scroll(
            edge.ScrollRequest(limit=limit, filter=_filter(scope), with_payload=_KEY)
        )
        return [_key(point) for point in points]

    def count(self, scope: Scope) -> int:
        return self._shard.count(edge.CountRequest(filter=_filter(scope))) if self._shard else 0

    def close(self) -> None:
        if self._shard:
            self._shard.close()
            self._shard = None
