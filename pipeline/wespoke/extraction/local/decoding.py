"""From the tagger's scores to spans, gists and acts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wespoke.extraction.local.tags import Span, Tags
from wespoke.extraction.local.windows import Pieces

Scores = NDArray[np.float32]

MODIFIERS = ("", "-", "~", "?")
INSIDE, BEGINS, GIST, FIRST_MODIFIER = 0, 1, 2, 3
FIRST_LABEL = FIRST_MODIFIER + len(MODIFIERS)
"""Columns of a piece's scores. Each is a probability; modifiers and labels each sum to one."""

_IN_SPAN = 0.4
_IN_GAP = 0.2
_SURELY_BEGINS = 0.95
_IN_GIST = 0.4


class Scheme(NamedTuple):
    """The names of a model's outputs, in order. They are stored with its weights."""

    labels: Sequence[str]
    acts: Sequence[str]


def decode(scheme: Scheme, pieces: Pieces, scores: Scores, act_votes: Scores) -> Tags:
    """Read a row of scores for each piece. An act holds if its vote is positive. Spans hold whole words."""
    acts = frozenset([scheme.acts[index] for index in np.flatnonzero(act_votes > 0).tolist()])
    words = [index for index, starts in enumerate(pieces.starts_word) if starts]
    bounds = [*words, len(pieces.ids)]
    rows = scores[words]
    inside, begins, gist = rows[:, :FIRST_MODIFIER].T.tolist()

    def characters(first: int, last: int) -> tuple[int, int]:
        return pieces.offsets[bounds[first]][0], pieces.offsets[bounds[last] - 1][1]

    def span_of(first: int, last: int) -> Span:
        weights = rows[first:last, INSIDE]
        mean = weights @ rows[first:last] / weights.sum()
        label = scheme.labels[mean[FIRST_LABEL:].argmax()]
        modifier = MODIFIERS[mean[FIRST_MODIFIER:FIRST_LABEL].argmax()]
        # Doubt between labels often means that none fits, but it is less grave than doubt about the span.
        confidence = float(mean[INSIDE]) * float(mean[FIRST_LABEL:].max()) ** 0.3
        return Span(*characters(first, last), label, modifier, round(confidence, 3))

    spans: list[Span] = []
    previous = (0, 0)
    for first, last in _runs(inside, _IN_SPAN, begins):
        span = span_of(first, last)
        # Two parts of one label with nothing sure between them are one span: "the" and "aisle seat".
        if spans and (spans[-1].label, spans[-1].modifier) == (span.label, span.modifier):
            gap = inside[previous[1] : first]
            if (len(gap) <= 2 and min(gap) > _IN_GAP) if gap else begins[first] < _SURELY_BEGINS:
                first = previous[0]
                spans.pop()
                span = span_of(first, last)
        spans.append(span)
        previous = first, last
    gists = tuple(characters(first, last) for first, last in _runs(gist, _IN_GIST))
    return Tags(acts, tuple(spans), gists)


def _runs(scores: list[float], least: float, begins: list[float] | None = None) -> list[tuple[int, int]]:
    """Stretches of words that score enough, cut where a new one begins."""
    runs: list[tuple[int, int]] = []
    for word, score in enumerate(scores):
        if score < least:
            continue
        if runs and runs[-1][1] == word and not (begins and begins[word] > 0.5):
            runs[-1] = (runs[-1][0], word + 1)
        else:
            runs.append((word, word + 1))
    return runs
