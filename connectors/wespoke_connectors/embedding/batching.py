"""Runs a model on many inputs: each distinct one once, and those of one shape together."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

from cachetools import LRUCache

from wespoke_connectors.paging import pages

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""`map`, or that of a pool of threads. The models release the interpreter's lock while they run."""
_PIECES_A_BATCH = 512
"""Enough to repay reading the weights, and few enough to stay in the processor's cache."""


def in_batches(
    run: Callable[[list[K]], Iterable[V]],
    inputs: Iterable[K],
    shape: Callable[[K], tuple[int, ...]],
    map_: Map,
) -> dict[K, V]:
    """The result for each input. A shape begins with the number of pieces."""
    alike: defaultdict[tuple[int, ...], list[K]] = defaultdict(list)
    for one in dict.fromkeys(inputs):
        alike[shape(one)].append(one)
    batches: list[list[K]] = []
    for (pieces, *_), group in alike.items():
        batches += pages(group, max(1, _PIECES_A_BATCH // (pieces + 2)))
    return run_batches(run, batches, map_)


def run_batches(run: Callable[[list[K]], Iterable[V]], batches: list[list[K]], map_: Map) -> dict[K, V]:
    """The result for each input. A lone batch, such as a search's, does not wait behind other threads'."""
    results = (map_ if len(batches) > 1 else map)(run, batches)
    return dict(zip(chain(*batches), chain.from_iterable(results), strict=True))


class Recent(Generic[K, V]):
    """The latest results, so that scripted lines cost nothing. Safe to call from threads."""

    def __init__(self, size: int) -> None:
        self._results: LRUCache[K, V] = LRUCache(size)
        self._lock = threading.Lock()

    def results(self, inputs: Sequence[K], compute: Callable[[list[K]], dict[K, V]]) -> list[V]:
        """`compute` is given the inputs that are not known."""
        with self._lock:
            known = {one: self._results[one] for one in inputs if one in self._results}
        if new := compute([one for one in inputs if one not in known]):
            with self._lock:
                self._results.update(new)
        return [new[one] if one in new else known[one] for one in inputs]
