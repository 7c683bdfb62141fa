"""Finds groups of alike conversations that are more frequent now than they used to be."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wespoke.recall.pattern_settings import PatternSettings
from wespoke_connectors.embedding.base import Vectors

EARLIER_WINDOWS = 7
_LEAST_RISE = 2
_LEAST_SURPRISE = 3.5
"""Added to the logarithm of the number of conversations, since each of them is a chance of a false alarm."""
_HANDFUL = 20
"""So few calls say nothing about how busy a day is, or about what is ordinary."""
_MOST_SEEDS = 300
_ROWS_A_PRODUCT = 512

Numbers = NDArray[np.float64]
Members = NDArray[np.intp]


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

    A group is all that is near one conversation. Tighter groups are tried too, since an agent's script can
    make calls about different things alike.
    """
    loosest = settings.same_issue_above
    bounds = np.linspace(loosest, 1, 3, endpoint=False)
    now, before = (_neighbours(recent.vectors, other.vectors, bounds) for other in (recent, earlier))
    promise = _surprise(now, before, recent, earlier) * (now >= settings.rising_callers)
    least = _LEAST_SURPRISE + np.log(len(recent.vectors))
    taken = np.zeros(len(recent.vectors), bool)
    surges: list[Surge] = []
    seeds = 0
    for place in np.argsort(-promise, axis=None, kind="stable"):
        seed, bound = divmod(int(place), len(bounds))
        if promise[seed, bound] < least or seeds == _MOST_SEEDS:
            break
        if taken[seed]:
            continue
        seeds += 1
        cosines = recent.vectors @ recent.vectors[seed]
        members = np.flatnonzero(cosines >= bounds[bound])
        if taken[members].mean() > 0.25:
            taken[seed] = True  # The fringe of a group that is already reported.
            continue
        members = members[~taken[members]]
        former = np.flatnonzero(earlier.vectors @ recent.vectors[seed] >= bounds[bound])
        counts = np.array([recent.count(members), earlier.count(former)], float)
        surprise = _surprise(counts[:1], counts[1:], recent, earlier)[0]
        if counts[0] >= settings.rising_callers and surprise >= least:
            taken[members] = True
            surges.append(Surge(members, former))
    return surges


def _neighbours(seeds: Vectors, others: Vectors, bounds: Numbers) -> Numbers:
    """For each seed and bound, how many of the others have at least that cosine with it."""
    counts = np.zeros((len(seeds), len(bounds)))
    for start in range(0, len(seeds), _ROWS_A_PRODUCT):
        cosines = seeds[start : start + _ROWS_A_PRODUCT] @ others.T
        for column, bound in enumerate(bounds.tolist()):
            counts[start : start + _ROWS_A_PRODUCT, column] = np.count_nonzero(cosines >= bound, axis=1)
    return counts


def _surprise(now: Numbers, before: Numbers, recent: Traffic, earlier: Traffic) -> Numbers:
    """How unlikely it is that both counts have one rate, as a log likelihood ratio. A busy day is no issue.

    A history shorter than the seven windows stands for all of them, so that a young store finds issues too.
    """
    exposure = np.full_like(now, EARLIER_WINDOWS * recent.weight / earlier.weight)
    if len(earlier.vectors):
        rest = (len(recent.vectors) - now) * recent.weight + _HANDFUL
        usual_rest = (len(earlier.vectors) - before) * earlier.weight / earlier.windows + _HANDFUL
        exposure /= np.maximum(rest / usual_rest, 1)
    # What most calls have always been like is the centre's ordinary call, and would swallow every issue.
    ordinary = before > len(earlier.vectors) / 2 + _HANDFUL
    before = before * EARLIER_WINDOWS / earlier.windows
    rate = np.maximum(now + before, 1) / (1 + exposure)
    surprise = now * np.log(np.maximum(now, 1) / rate) + before * np.log(
        np.maximum(before, 1) / rate / exposure
    )
    return np.where((now >= _LEAST_RISE * before / exposure) & ~ordinary, surprise, 0)
