"""The metrics in Prometheus's text format."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

import prometheus_client
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from wespoke.monitoring.metrics import Metric
from wespoke.monitoring.totals import TOTALS, Distribution
from wespoke_schemas.status import Status

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
Process = Literal["worker", "server"]
Gauges = dict[Metric, dict[tuple[str, ...], float]]


def exposition(process: Process, ready: bool, status: Status | None) -> bytes:
    """This process's totals, its CPU time and memory, and whatever its monitor has found so far."""
    gauges = _gauges(status) if status else {}
    gauges[Metric.READY] = {(process,): float(ready)}
    return prometheus_client.generate_latest(_Snapshot(gauges))


def _gauges(status: Status) -> Gauges:
    lags = {
        (stage.stage, lag.topic, str(lag.partition)): lag
        for stage in status.stages
        for lag in stage.partitions
    }
    return {
        Metric.LAG_RECORDS: {labels: lag.records for labels, lag in lags.items()},
        Metric.OLDEST_UNPROCESSED_SECONDS: {labels: lag.oldest_seconds for labels, lag in lags.items()},
        Metric.WORKERS: {(stage.stage,): stage.workers for stage in status.stages},
        Metric.PROVIDER_UP: {(health.provider,): float(health.up) for health in status.providers},
        Metric.COPY_AGE_SECONDS: {
            (copy.name,): (status.at - copy.as_of).total_seconds() for copy in status.copies
        },
    }


@dataclass(frozen=True)
class _Snapshot(Collector):
    gauges: Gauges

    def collect(self) -> Iterator[prometheus_client.Metric]:
        yield from prometheus_client.PROCESS_COLLECTOR.collect()
        for metric in Metric:
            if metric.value.kind == "gauge":
                yield self._gauge(metric)
            else:
                yield _counter(metric) if metric.value.kind == "counter" else _histogram(metric)

    def _gauge(self, metric: Metric) -> GaugeMetricFamily:
        family = GaugeMetricFamily(metric.exposed, metric.value.help, labels=metric.value.labels)
        for labels, value in self.gauges.get(metric, {}).items():
            family.add_metric(labels, value)
        return family


def _from_the_start(metric: Metric) -> tuple[str | None, ...]:
    return metric.value.expected if metric.value.labels else (None,)


def _counter(metric: Metric) -> CounterMetricFamily:
    family = CounterMetricFamily(metric.exposed, metric.value.help, labels=metric.value.labels)
    for label, count in (dict.fromkeys(_from_the_start(metric), 0) | TOTALS.counts(metric)).items():
        family.add_metric([label] if label else [], count)
    return family


def _histogram(metric: Metric) -> HistogramMetricFamily:
    family = HistogramMetricFamily(metric.exposed, metric.value.help, labels=metric.value.labels)
    bounds = [floatToGoString(bound) for bound in (*metric.value.buckets, float("inf"))]  # type: ignore[no-untyped-call]
    distributions = dict.fromkeys(_from_the_start(metric), Distribution()) | TOTALS.distributions(metric)
    for label, distribution in distributions.items():
        counts = accumulate(distribution.buckets[index] for index in range(len(bounds)))
        family.add_metric([label] if label else [], list(zip(bounds, counts, strict=True)), distribution.sum)
    return family
