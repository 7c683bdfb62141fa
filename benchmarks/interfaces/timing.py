"""Times by the clock, and how they are shown."""

import time
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

MOST_RUNS = 2000
LEAST_RUNS_FOR_P99 = 100
AS_ERASURE = "as an erasure"

Figures = dict[str, str]
"""One store's column of a table, by the rows' titles."""
Work = Callable[[], object]


def rounded(number: float) -> str:
    """To two digits, or to the unit."""
    return f"{number:,.0f}" if number >= 99.5 else f"{number:.2g}"


def latency(prepare: Callable[[], Work], seconds: float) -> str:
    """Milliseconds: the median, and the 99th percentile if enough runs fit in that time.

    `prepare` is not timed, and gives the next piece of work. An iterator is timed to its end.
    """
    spent, until = [], time.monotonic() + seconds
    while not spent or (time.monotonic() < until and len(spent) < MOST_RUNS):
        work, started = prepare(), time.perf_counter()
        if isinstance(result := work(), Iterator):
            deque(result, 0)
        spent.append((time.perf_counter() - started) * 1000)
    shown = [50, 99] if len(spent) >= LEAST_RUNS_FOR_P99 else [50]
    return "; ".join(map(rounded, np.percentile(spent, shown)))
