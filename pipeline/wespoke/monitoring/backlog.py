"""What waits to be processed, on a cluster or in an embedded server."""

import time
from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from wespoke.monitoring.metrics import Metric
from wespoke.monitoring.totals import TOTALS
from wespoke_schemas.status import PartitionLag, StageLag
from wespoke_schemas.topics import TOPICS, Topic

if TYPE_CHECKING:
    from wespoke.cluster.store import ClusterStore
    from wespoke_connectors.kafka.cluster import Partition

Waiting = Callable[[], tuple[int, float]]
"""How many entries an embedded server holds, and for how many seconds it has held the oldest."""

TO_PROFILES = ("intake", "conversation", "identity", "memory")
"""The stages between an entry and its profile. The LLM's and the index's work comes later."""


class Backlog(NamedTuple):
    stages: list[StageLag]
    arrived: int
    """A running total of input records, of which only the growth means anything."""
    processed: int

    @property
    def freshness_seconds(self) -> float:
        """A bound: at worst, one entry has met the longest wait of every stage."""
        return round(sum(stage.oldest_seconds for stage in self.stages if stage.stage in TO_PROFILES), 3)


def embedded_backlog(waiting: Waiting) -> Backlog:
    records, oldest = waiting()
    lag = PartitionLag(Topic.ENTRIES.value, 0, records, round(oldest, 3))
    processed = sum(TOTALS.counts(Metric.ENTRIES_TOTAL).values())
    return Backlog([_stage("conversation", 1, [lag])], processed + records, processed)


class ClusterBacklog:
    def __init__(self, store: "ClusterStore") -> None:
        self._store = store
        self._times: dict[tuple[Partition, int], float] = {}

    def __call__(self) -> Backlog:
        """Raises `Outage` if the broker cannot be asked."""
        from wespoke.cluster.lag import lags

        cluster = self._store.cluster
        found = lags(cluster, self._store.settings)
        times = self._first_times({lag.partition: range(lag.committed, lag.end) for lag in found})
        now, stages = time.time(), []
        for stage, own in groupby(found, key=lambda lag: lag.stage):
            partitions = [
                PartitionLag(
                    *lag.partition, lag.records, round(max(now - times.get(lag.partition, now), 0), 3)
                )
                for lag in own
            ]
            stages.append(_stage(stage, cluster.members(cluster.name(stage)), partitions))
        internal = {cluster.name(topic) for topic in TOPICS if topic is not Topic.ENTRIES}
        inputs = [lag for lag in found if lag.partition.topic not in internal]
        return Backlog(stages, sum(lag.end for lag in inputs), sum(lag.committed for lag in inputs))

    def _first_times(self, ranges: dict["Partition", range]) -> dict["Partition", float]:
        """When the first record of each range was written. A stalled partition is read only once."""
        from wespoke_connectors.kafka.consumers import partition_of_record, records_in

        known = {
            partition: at
            for (partition, start), at in self._times.items()
            if (offsets := ranges.get(partition)) and offsets.start == start
        }
        unknown = {partition: offsets for partition, offsets in ranges.items() if partition not in known}
        for record in records_in(self._store.cluster, unknown, few=True):
            if (milliseconds := record.timestamp()[1]) > 0:
                known[partition_of_record(record)] = milliseconds / 1000
        self._times = {(partition, ranges[partition].start): at for partition, at in known.items()}
        return known


def _stage(name: str, workers: int, partitions: list[PartitionLag]) -> StageLag:
    records, oldest = sum(lag.records for lag in partitions), max(lag.oldest_seconds for lag in partitions)
    return StageLag(name, workers, records, oldest, partitions)
