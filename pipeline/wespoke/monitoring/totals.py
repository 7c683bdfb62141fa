"""This process's counters and histograms: the sum of its committed steps."""

import threading
import time
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

from wespoke.monitoring.metrics import Metric, Tally


@dataclass
class Distribution:
    buckets: Counter[int] = field(default_factory=Counter)
    """By the index of the first bound that is not below the sample."""
    sum: float = 0.0


class Totals:
    """Safe to use from several threads. It needs no Prometheus client, so commands need not import one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts = Counter[tuple[Metric, str | None]]()
        self._distributions: dict[tuple[Metric, str | None], Distribution] = {}

    def add(self, tally: Tally) -> None:
        """For a step that has just committed."""
        now = time.time()
        for arrived in tally.made_readable:
            tally.observe(Metric.ENTRY_TO_READABLE_SECONDS, max(now - arrived, 0))
        with self._lock:
            self._counts.update(tally.counts)
            for series, samples in tally.samples.items():
                bounds = series[0].value.buckets
                distribution = self._distributions.setdefault(series, Distribution())
                distribution.buckets.update(bisect_left(bounds, sample) for sample in samples)
                distribution.sum += sum(samples)

    def count(self, metric: Metric, label: str | None = None) -> None:
        """For what happens outside any step."""
        with self._lock:
            self._counts[metric, label] += 1

    def counts(self, metric: Metric) -> dict[str | None, int]:
        """By label."""
        with self._lock:
            return {label: count for (found, label), count in self._counts.items() if found is metric}

    def distributions(self, metric: Metric) -> dict[str | None, Distribution]:
        with self._lock:
            return {
                label: Distribution(distribution.buckets.copy(), distribution.sum)
                for (found, label), distribution in self._distributions.items()
                if found is metric
            }


TOTALS = Totals()
