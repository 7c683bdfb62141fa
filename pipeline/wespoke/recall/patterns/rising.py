"""Finds groups of alike conversations that are more frequent now than they used to be."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wespoke.recall.patterns.groups import (
    LEAST_APART,
    Members,
    Numbers,
    around,
    bounds_from,
    cohesion,
    count_above,
    groups_of,
)
from wespoke.recall.patterns.settings import PatternSettings
from wespoke_connectors.embedding.base import Vectors

EARLIER_WINDOWS = 7
_LEAST_RISE = 2
_LEAST_SURPRISE = 3.5
"""Added to the logarithm of the number of conversations, since each of them is a chance of a false alarm."""
_HANDFUL = 20
"""So few calls say nothing about how busy a day is, or about what is ordinary."""
_LEAST_COHESION = 0.22
"""Asked in a new store, where no history can show that a broad subject, such as payments, is usual."""
_SLACK = 0.1
"""A share of the way from a group's least alike member down to the loosest bound."""
_MOST_SEEDS = 300
_ROWS_A_PRODUCT = 512


class Traffic(NamedTuple):
    """Conversations, or an even sample of them."""

    vectors: Vectors
    callers: NDArray[np.intp]
    """Equal for the conversations of one caller in one window, which count once."""
    weight: float
    """How many conversations each stands for."""
    windows: int = 1

    def count(self, members: Members) -> int:
        return len(set(self.callers[members].tolist()))


class Surge(NamedTuple):
    recent: Members
    earlier: Members


def find_surges(recent: Traffic, earlier: Traffic, settings: PatternSettings) -> list[Surge]:
    """The most surprising first. No conversation is in two of them.

    Each conversation seeds groups from loose to tight. Of those that have risen, the ones that stand furthest
    apart are taken first, since a looser one may join two issues and a tighter one may split one.
    """
    bounds = bounds_from(settings.same_issue_above)
    least = _LEAST_SURPRISE + float(np.log(len(recent.vectors)))
    is_new_store = len(earlier.vectors) < _HANDFUL

    def has_risen(now: Members, before: Members) -> NDArray[np.bool_]:
        surprise = _surprise(now, before, recent, earlier)
        return np.where(now >= settings.rising_callers, surprise, 0) >= least

    def bound_before(weakest: Numbers) -> Numbers:
        """A group is cut to fit today's calls, so a tight one would leave out earlier calls of its kind."""
        return weakest - _SLACK * (weakest - settings.same_issue_above)

    def promise_of(seeds: Vectors) -> Numbers:
        centres, likeness = around(seeds, recent.vectors)
        groups = groups_of(likeness, bounds)
        former = np.sort(centres @ earlier.vectors.T, axis=1)
        rising = has_risen(groups.sizes, count_above(former, bound_before(groups.weakest)))
        return np.where(rising, groups.apartness, 0)

    starts = range(0, len(recent.vectors), _ROWS_A_PRODUCT)
    promise = np.concatenate([promise_of(recent.vectors[at : at + _ROWS_A_PRODUCT]) for at in starts])
    taken = np.zeros(len(recent.vectors), bool)
    refused = np.zeros(promise.shape, bool)
    found: list[tuple[float, Surge]] = []
    seeds = 0
    for place in np.argsort(-promise, axis=None, kind="stable"):
        seed, bound = divmod(int(place), len(bounds))
        if promise[seed, bound] < LEAST_APART or seeds == _MOST_SEEDS:
            break
        if taken[seed] or refused[seed, bound]:
            continue
        seeds += 1
        (centre,), (likeness,) = around(recent.vectors[[seed]], recent.vectors)
        members = np.flatnonzero(likeness >= bounds[bound])
        if taken[members].sum() > len(members) / 4:
            taken[seed] = True  # The fringe of a group that is already reported.
            continue
        if is_new_store and cohesion(members, recent.vectors) < _LEAST_COHESION:
            refused[members, bound] = True  # Or a broad subject would use up the seeds.
            continue
        alike_before = earlier.vectors @ centre >= bound_before(likeness[members].min())
        surge = Surge(members[~taken[members]], np.flatnonzero(alike_before))
        now, before = np.array([[recent.count(surge.recent)], [earlier.count(surge.earlier)]])
        if has_risen(now, before)[0]:
            taken[surge.recent] = True
            found.append((_surprise(now, before, recent, earlier)[0], surge))
    return [surge for _, surge in sorted(found, key=lambda one: -one[0])]


def _surprise(now: Members, counted: Members, recent: Traffic, earlier: Traffic) -> Numbers:
    """How unlikely it is that both counts have one rate, as a log likelihood ratio. A busy day is no issue.

    A history shorter than the seven windows stands for all of them, so that a young store finds issues too.
    """
    exposure = np.full(now.shape, EARLIER_WINDOWS * recent.weight / earlier.weight)
    if len(earlier.vectors):
        rest = (len(recent.vectors) - now) * recent.weight + _HANDFUL
        usual_rest = (len(earlier.vectors) - counted) * earlier.weight / earlier.windows + _HANDFUL
        exposure /= np.maximum(rest / usual_rest, 1)
    # What most calls have always been like is the centre's ordinary call, and would swallow every issue.
    ordinary = counted > len(earlier.vectors) / 2 + _HANDFUL
    before = counted * EARLIER_WINDOWS / earlier.windows
    rate = np.maximum(now + before, 1) / (1 + exposure)
    surprise = now * np.log(np.maximum(now, 1) / rate) + before * np.log(
        np.maximum(before, 1) / rate / exposure
    )
    return np.where((now >= _LEAST_RISE * before / exposure) & ~ordinary, surprise, 0)
