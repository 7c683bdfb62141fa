"""Groups of conversations about one thing.

Two callers may word one issue quite differently, so a conversation is not compared with a single other one.
Its *likeness* to a group is its mean cosine with the group's core: a seed and those nearest to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wespoke_connectors.embedding.base import Vectors

Numbers = NDArray[np.float64]
Members = NDArray[np.intp]

LEAST_APART = 0.15
"""A group that stands out less from its fringe is only a slice of a broad subject."""
_CORE = 4
_STEP = 0.05
_FRINGE = 5
_MOST_COMPARED = 100


class Groups(NamedTuple):
    """A row for each seed, and a column for each bound on likeness."""

    sizes: Members
    weakest: Numbers
    """The likeness of the least alike member."""
    apartness: Numbers
    """How far the members stand out from the few nearest that are left out."""


def bounds_from(loosest: float) -> Numbers:
    return np.arange(loosest, max(1 - 1.5 * _STEP, loosest + _STEP / 2), _STEP)


def around(seeds: Vectors, vectors: Vectors) -> tuple[Vectors, Vectors]:
    """For each seed, its core's mean and every vector's likeness. Seeds are among the 2 or more vectors."""
    size = min(_CORE, len(vectors))
    cores = np.argpartition(seeds @ vectors.T, -size, axis=1)[:, -size:]
    centres = vectors[cores].mean(axis=1)
    likeness = centres @ vectors.T
    # A member of the core is measured against the rest of it, and not against itself.
    rows = np.arange(len(seeds))[:, np.newaxis]
    likeness[rows, cores] = (likeness[rows, cores] * size - 1) / (size - 1)
    return centres, likeness


def groups_of(likeness: Vectors, bounds: Numbers) -> Groups:
    ranked = np.sort(likeness, axis=1)
    sizes = count_above(ranked, bounds)
    sums = np.pad(ranked[:, ::-1], ((0, 0), (1, _FRINGE))).cumsum(axis=1, dtype=np.float64)
    inside, widened = (np.take_along_axis(sums, ends, axis=1) for ends in (sizes, sizes + _FRINGE))
    weakest = np.take_along_axis(ranked, -sizes, axis=1).astype(np.float64)
    return Groups(sizes, weakest, _standing_out(inside / np.maximum(sizes, 1), (widened - inside) / _FRINGE))


def cohesion(members: Members, vectors: Vectors) -> float:
    """How far even the less alike half of a group's pairs stand out, from its fringe and from all others.

    Two near issues make a group with a good mean, but only through the pairs within each of them.
    """
    some = vectors[members[:: len(members) // _MOST_COMPARED + 1]]
    weaker = np.sort(some @ some.T, axis=1)[:, : len(some) // 2].mean()
    outside = np.sort(np.delete(vectors @ some.mean(axis=0), members))
    backgrounds = np.array([outside[-_FRINGE:].sum() / _FRINGE, outside.sum() / max(len(outside), 1)])
    return float(_standing_out(weaker, backgrounds).mean())


def count_above(ranked: Vectors, bounds: Numbers) -> Members:
    """How many in each rising row reach each bound. Each row may have its own bounds."""
    leasts = np.broadcast_to(bounds.astype(np.float32), (len(ranked), bounds.shape[-1]))
    return np.array([len(row) - row.searchsorted(least) for row, least in zip(ranked, leasts, strict=True)])


def _standing_out(likeness: Numbers, background: Numbers) -> Numbers:
    """The share of the way from the background to 1. An agent's script lifts both, and so cancels out."""
    return (likeness - background) / np.maximum(1 - background, 1e-6)


def group_of(seed: int, vectors: Vectors, loosest: float) -> Members:
    """The group that holds the seed and stands furthest apart. If there is none, the seed alone."""
    if len(vectors) > 1:
        bounds = bounds_from(loosest)
        likeness = around(vectors[[seed]], vectors)[1]
        if len(bounds := bounds[bounds <= likeness[0, seed]]):
            apartness = groups_of(likeness, bounds).apartness[0]
            if apartness.max() >= LEAST_APART:
                return np.flatnonzero(likeness[0] >= np.float32(bounds[apartness.argmax()]))
    return np.array([seed])
