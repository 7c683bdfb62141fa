"""The index on Qdrant Edge: Qdrant's engine inside this process, over one folder."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import qdrant_edge as edge
from msgspec import json

from wespoke_connectors.qdrant.base import Matches, Scope, Scores
from wespoke_connectors.qdrant.points import (
    DENSE,
    KEY,
    KEYWORD_FIELDS,
    SHELF,
    SPARSE,
    TIME_FIELD,
    changes_of,
    keywords_of,
    terms_of,
    times_of,
)
from wespoke_connectors.qdrant.read_ahead import ReadAhead
from wespoke_connectors.tables import Row

POINTS_AN_UPDATE = 256
# A segment is sealed at this size of its vectors and never merged with another full one. So each point is
# rewritten once, and a purge rewrites only the few segments that held a caller.
_SEAL_KB = 16_000
# Sealed segments are mapped instead of loaded, since each hand-over between processes opens them again.
_MAPPED = edge.Memory.Cold
_FEW_POINTS = 3000
"""Up to this many in a scope, one query fetches every match of every term."""
_FILLERS = 64
# There is no graph to choose, and weighing the choice looks each episode up in each segment once more.
_SCAN = edge.SearchParams(exact=True)


def _config(dimensions: int, *, purge: bool = False, seal_all: bool = False) -> edge.EdgeConfig:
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
            indexing_threshold=1 if seal_all else _SEAL_KB,
            max_segment_size=_SEAL_KB * 3 // 2,
        ),
        # Segments are searched side by side. Edge holds the interpreter lock meanwhile, so a core is free.
        max_search_threads=2,
        # The memories table is the log. A second one would keep erased points.
        wal_enabled=False,
    )


def _filter(scope: Scope) -> edge.Filter:
    must: list[edge.ConditionType] = [
        edge.FieldCondition(
            field, match=edge.MatchAny(values) if len(values) != 1 else edge.MatchValue(*values)
        )
        for field, values in keywords_of(scope).items()
    ]
    if times := times_of(scope):
        must.append(edge.FieldCondition(TIME_FIELD, range=edge.RangeFloat(**times)))
    return edge.Filter(must=must)


def _key(point: edge.ScoredPoint | edge.Record) -> str:
    return str((point.payload or {})[KEY])


def _scores(points: list[edge.ScoredPoint]) -> Scores:
    return {_key(point): point.score for point in points}


def _having(terms: list[int]) -> edge.Query:
    return edge.Query.Nearest(edge.SparseVector(terms, [1.0] * len(terms)), using=SPARSE)


def _words_by_term(shard: edge.EdgeShard, within: edge.Filter, terms: list[int], limit: int) -> list[Scores]:
    rarity = edge.SearchParams(idf=edge.IdfParams(within))
    requests = [
        edge.QueryRequest(limit, query=_having([term]), filter=within, params=rarity, with_payload=[KEY])
        for term in terms
    ]
    return [_scores(points) for points in shard.query_batch(edge.QueryBatchRequest(requests))]


def _words_at_once(
    shard: edge.EdgeShard, within: edge.Filter, terms: list[int], limit: int, count: int
) -> list[Scores]:
    """The same for a filter that lets `count` points through. Each query visits every segment anew."""
    request = edge.QueryRequest(
        count, query=_having(terms), filter=within, params=_SCAN, with_payload=[KEY], with_vector=[SPARSE]
    )
    weights: dict[int, list[tuple[float, str]]] = {term: [] for term in terms}
    for point in shard.query(request):
        key, words = _key(point), cast("dict[str, edge.SparseVector]", point.vector)[SPARSE]
        for term, weight in zip(words.indices, words.values, strict=True):
            if term in weights:
                weights[term].append((weight, key))

    def scored(found: list[tuple[float, str]]) -> Scores:
        rarity = math.log((count - len(found) + 0.5) / (len(found) + 0.5) + 1)
        return {key: weight * rarity for weight, key in sorted(found, reverse=True)[:limit]}

    return [scored(found) for found in weights.values()]


class EdgeIndex:
    """For one thread of one process at a time. The first write creates the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shard: edge.EdgeShard | None = None
        self._dimensions = 0
        self._read_ahead = ReadAhead(folder)
        self.reshaped = False
        """Whether segments have come or gone since the last flush."""
        if folder.exists():
            self._shard = edge.EdgeShard.load(str(folder))
            config = json.decode((folder / "edge_config.json").read_bytes())
            self._dimensions = config["vectors"][DENSE]["size"]

    def write(self, rows: Sequence[Row]) -> None:
        """Unlike the protocol's, it leaves durability to `flush`."""
        for start in range(0, len(rows), POINTS_AN_UPDATE):
            self._apply(rows[start : start + POINTS_AN_UPDATE])
        if self._shard and self._shard.optimize():
            self.reshaped = True
            self._read_ahead.reset()

    def flush(self) -> None:
        """Makes the writes durable. It syncs every segment's files, so it takes long on a large index."""
        if self._shard:
            self._shard.flush()
        self.reshaped = False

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
        self.reshaped = True
        shard = edge.EdgeShard.create(str(self._folder), _config(self._dimensions))
        for field in KEYWORD_FIELDS:
            # Sealing lays a tenant's points together, so a scan of all episodes reads vectors in order.
            keywords = edge.KeywordIndexParams(memory=_MAPPED, is_tenant=field == SHELF)
            shard.update(edge.UpdateOperation.create_field_index(field, keywords))
        time = edge.IntegerIndexParams(lookup=False, range=True, memory=_MAPPED)
        shard.update(edge.UpdateOperation.create_field_index(TIME_FIELD, time))
        return shard

    def purge(self) -> None:
        """Rewrites each segment that holds a deleted point, so that no file keeps a byte of it."""
        self._rewrite(_config(self._dimensions, purge=True))

    def drop_strays(self) -> None:
        """Rewrites the open segments, where a killed process leaves bytes that no point, and no purge, knows.

        An empty segment is never sealed, so points that no scope matches first go to the emptiest ones.
        """
        if self._shard:
            for number in range(_FILLERS):
                filler = edge.Point(number, {DENSE: [1.0] * self._dimensions})
                self._shard.update(edge.UpdateOperation.upsert_points([filler]))
            self._rewrite(_config(self._dimensions, seal_all=True))

    def _rewrite(self, asking: edge.EdgeConfig) -> None:
        """Lets Edge optimise under another configuration, and then goes back to the usual one."""
        if self._shard:
            self._shard.flush()
            for config in (asking, _config(self._dimensions)):
                self._shard.close()
                self._shard = edge.EdgeShard.load(str(self._folder), config)
                self._shard.optimize()
            self.reshaped = True
            self._read_ahead.reset()

    def search(self, scope: Scope, vector: Sequence[float], text: str, limit: int) -> Matches:
        if self._shard is None:
            return Matches({}, [])
        self._read_ahead.start(wait=scope.episodes is None)
        within, terms = _filter(scope), terms_of(text)
        nearest = edge.Query.Nearest(list(vector), using=DENSE)
        request = edge.QueryRequest(limit, query=nearest, filter=within, params=_SCAN, with_payload=[KEY])
        meaning = _scores(self._shard.query(request))
        if not (meaning and terms):
            return Matches(meaning, [{} for _ in terms])
        if scope.episodes is not None:
            count = len(meaning) if len(meaning) < limit else self.count(scope)
            if count <= _FEW_POINTS:
                return Matches(meaning, _words_at_once(self._shard, within, terms, limit, count))
        return Matches(meaning, _words_by_term(self._shard, within, terms, limit))

    def sample(self, scope: Scope, limit: int) -> list[str]:
        if self._shard is None:
            return []
        self._read_ahead.start(wait=True)
        # Ids are hashes, so the lowest ones are an even sample.
        points, _ = self._shard.scroll(
            edge.ScrollRequest(limit=limit, filter=_filter(scope), with_payload=[KEY])
        )
        return [_key(point) for point in points]

    def count(self, scope: Scope) -> int:
        return self._shard.count(edge.CountRequest(filter=_filter(scope))) if self._shard else 0

    def close(self) -> None:
        self._read_ahead.reset()
        if self._shard:
            self._shard.close()
            self._shard = None
