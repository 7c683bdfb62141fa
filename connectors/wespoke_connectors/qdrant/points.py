"""How a memory becomes a point, on Edge and on a server alike. A point holds no text and no handle."""

from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from msgspec import json
from qdrant_edge import Bm25, Bm25Config, SparseVector

from wespoke_connectors.qdrant.base import Scope
from wespoke_connectors.tables import Row
from wespoke_schemas.memory import Memory

KEY = "key"
DENSE = "meaning"
SPARSE = "words"
SHELF = "shelf"
KEYWORD_FIELDS = ("episode", SHELF)
TIME_FIELD = "at"
MOST_TERMS = 32

_memory = json.Decoder(Memory)


class Point(NamedTuple):
    id: str
    dense: list[float]
    sparse: SparseVector
    payload: dict[str, str | int]


class Changes(NamedTuple):
    points: list[Point]
    deleted: list[str]
    """Ids of points."""

    def fitting(self, dimensions: int) -> list[Point]:
        """A vector of another length is a former model's, and a later record replaces it."""
        return [point for point in self.points if len(point.dense) == dimensions]


def _shelf(space: str, kind: str) -> str:
    """A scope names both, and each further field of a payload adds a tenth to the cost of a point."""
    return f"{kind}/{space}"


def keywords_of(scope: Scope) -> dict[str, list[str]]:
    """For each keyword field that a scope limits, the values that it allows."""
    if scope.kinds is None:
        assert scope.episodes is not None
        return {"episode": list(scope.episodes)}
    shelves = {SHELF: [_shelf(scope.space, kind) for kind in scope.kinds]}
    return shelves if scope.episodes is None else {"episode": list(scope.episodes)} | shelves


def times_of(scope: Scope) -> dict[str, float]:
    """The scope's bounds on the time field, under Qdrant's names for them."""
    return {name: at.timestamp() for name, at in (("gte", scope.since), ("lt", scope.before)) if at}


@cache
def _bm25() -> Bm25:
    # A turn is short, and a long one is no worse an answer, so length counts for little.
    return Bm25(Bm25Config(language="english", ascii_folding=True, avg_len=16, b=0.3))


def terms_of(text: str) -> list[int]:
    """Hashes of the stems of a query's words, without the commonest words."""
    return _bm25().embed_query(text).indices[:MOST_TERMS]


def changes_of(rows: Sequence[Row]) -> Changes:
    """What the rows come to: the last record of each key wins."""
    changes, bm25 = Changes([], []), _bm25()
    for key, value in dict(rows).items():
        point_id = blake2b(key.encode(), digest_size=16).hexdigest()
        if value is None:
            changes.deleted.append(point_id)
            continue
        memory = _memory.decode(value)
        dense = np.frombuffer(memory.vector, np.int8).astype(np.float32).tolist()
        payload: dict[str, str | int] = {
            KEY: key,
            "episode": memory.episode,
            SHELF: _shelf(memory.space, memory.kind),
            TIME_FIELD: int(memory.at.timestamp()),
        }
        changes.points.append(Point(point_id, dense, bm25.embed_document(memory.text), payload))
    return changes
