"""Names a conversation's topics, from a fixed set, so that a topic never holds a personal detail.

A linear classifier reads the vector that a turn already has. `training/topics.py` fits it.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("topics.npz")
MAX_TOPICS = 3

Scores = tuple[tuple[str, float], ...]
"""Topics with the evidence for each so far, the strongest first."""

_NO_TOPIC = "other"
_NOTED = 0.25
_NAMED = 0.35
_NAMED_AS_WELL = 0.55
_KEPT = 5


@cache
def _classifier() -> tuple[list[str], NDArray[np.float32]]:
    with np.load(WEIGHTS) as stored:
        return stored["names"].tolist(), stored["weights"].astype(np.float32)


def names() -> list[str]:
    return [name for name in _classifier()[0] if name != _NO_TOPIC]


def weigh(scores: Scores, vector: NDArray[np.float32]) -> Scores:
    """The scores after a turn in which the customer raised something."""
    topics, weights = _classifier()
    odds = np.exp(weights @ vector)
    shares = odds / odds.sum()
    totals = dict(scores)
    for at in np.flatnonzero(shares > _NOTED):
        if topics[at] != _NO_TOPIC:
            totals[topics[at]] = round(totals.get(topics[at], 0) + float(shares[at]), 2)
    return tuple(sorted(totals.items(), key=lambda score: -score[1])[:_KEPT])


def leading(scores: Scores) -> tuple[str, ...]:
    return tuple(
        name
        for rank, (name, score) in enumerate(scores[:MAX_TOPICS])
        if score >= (_NAMED_AS_WELL if rank else _NAMED)
    )
