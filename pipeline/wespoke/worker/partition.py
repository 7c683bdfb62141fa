"""One partition of one stage, on a thread of its own. The order of writes and commits is settled here."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from wespoke.monitoring.metrics import Metric, Tally
from wespoke.monitoring.totals import TOTALS
from wespoke.stage import Output
from wespoke.worker.transport import Fetch
from wespoke.worker.work.base import Work
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_connectors.kafka.mirror import SCRUB_CHECK_SECONDS, Mirror
from wespoke_connectors.kafka.producers import BY_KEY, FencedWriter, Record
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused, Tables

FETCHES_AHEAD = 4
IDLE_SECONDS = 0.25
"""The longest sleep, and the least time between commits that hold only offsets."""
STEP_SECONDS = 0.05
"""The least time between the starts of two steps, so that one transaction serves many records."""
MOST_BACKOFF_SECONDS = 5
LOADS_AT_ONCE = 4
"""However many partitions a worker has. Each load of state holds tens of megabytes."""

log = logging.getLogger(__name__)
_loading = threading.Semaphore(LOADS_AT_ONCE)


class PartitionRunner(threading.Thread):
    """An outage is waited out: the runner forgets all that it had not committed, and starts again.

    Any other failure goes to `on_failure`, which stops the worker.
    """

    def __init__(
        self,
        stage: str,
        name: str,
        inputs: list[Partition],
        new_work: Callable[[], Work],
        cluster: Cluster,
        folder: Path,
        on_failure: Callable[[BaseException], None],
    ) -> None:
        self.number = inputs[0].partition
        super().__init__(name=name, daemon=True)
        self.inputs, self.file = inputs, folder / f"{self.name}.sqlite"
        self._stage = stage
        self._group, self._new_work, self._cluster = cluster.name(stage), new_work, cluster
        self._on_failure = on_failure
        self._fetches: queue.SimpleQueue[Fetch] = queue.SimpleQueue()
        self._next: dict[Partition, int] = {}
        self._committed: dict[Partition, int] = {}
        self._leaving, self._finishing = threading.Event(), threading.Event()
        self.rewinds: dict[Partition, int] = {}
        self.ready = False
        """Its state is loaded, and it has met no outage since."""
        self._failures = 0
        self.seen_at = time.monotonic()
        """When it last came round its loop."""

    @property
    def has_room(self) -> bool:
        return self.ready and self._fetches.qsize() < FETCHES_AHEAD

    def offer(self, fetch: Fetch) -> None:
        self._fetches.put(fetch)

    def leave(self) -> None:
        """The partition is another worker's now: nothing more is committed."""
        self._leaving.set()

    def finish(self) -> None:
        """Reads no more, commits all that can be done with what it has, and stops."""
        self._finishing.set()

    def run(self) -> None:
        try:
            with closing(Tables(self.file, durable=False)) as tables:
                while not (self._leaving.is_set() or self._finishing.is_set()):
                    try:
                        self._serve(tables)
                    except Outage as outage:
                        self.ready, self._failures = False, self._failures + 1
                        if not self._leaving.is_set():
                            TOTALS.count(Metric.OUTAGES_TOTAL, self._stage)
                            log.warning("%s will try again: %s", self.name, outage)
                        self._leaving.wait(min(self._failures / 2, MOST_BACKOFF_SECONDS))
        except BaseException as failure:
            self._on_failure(failure)

    def _serve(self, tables: Tables) -> None:
        # The fence comes first. From here on no earlier owner can commit, so what is loaded is final.
        writer = FencedWriter(self._cluster, self.name, self._group)
        mirror, work = Mirror(self._cluster, tables, self.number), self._new_work()
        if work.state:
            with work.loading(), _loading:
                if self._leaving.is_set():
                    return
                mirror.catch_up([work.state], self._leaving)
        self._committed = self._cluster.committed(self._group, self.inputs, settled=True)
        self._committed = self._cluster.first_offsets(self.inputs) | self._committed
        self._refuse_expired(self._committed)
        self._next, self.rewinds = dict(self._committed), dict(self._committed)
        self.ready, self.seen_at = True, time.monotonic()

        stepped_at = scrub_at = 0.0
        while not self._leaving.is_set():
            finishing = self._finishing.is_set()
            if not finishing:
                self._leaving.wait(stepped_at + STEP_SECONDS - time.monotonic())
                self._receive(work)
            now = self.seen_at = time.monotonic()
            due = work.due(now) <= now
            if due or finishing or (now > stepped_at + IDLE_SECONDS and self._offsets(work)):
                self._step(work, writer, mirror, tables)
                stepped_at = now
            if now > scrub_at or finishing:
                tables.scrub_if_due()
                scrub_at = now + SCRUB_CHECK_SECONDS
            if finishing and not due:
                return

    def _step(self, work: Work, writer: FencedWriter, mirror: Mirror, tables: Tables) -> None:
        """State, outputs and offsets go to Kafka in one transaction, and only then does local state commit.

        A crash between the two leaves local state behind its topic, which the next start loads.
        """
        began = time.monotonic()
        with tables.transaction():
            outputs = work.perform(tables, began)
            offsets = self._offsets(work)
            if not outputs and not offsets:
                return
            state_end = writer.commit((self._record(output, work) for output in outputs), offsets)
            if work.state and state_end:
                mirror.wrote(work.state, state_end)
        self._committed |= offsets
        if outputs:
            work.tally.observe(Metric.STEP_SECONDS, time.monotonic() - began, self._stage)
        TOTALS.add(work.tally)
        work.tally = Tally()
        self._failures = 0

    def _record(self, output: Output, work: Work) -> Record:
        partition = self.number if output.topic is work.state else BY_KEY
        return Record(self._cluster.name(output.topic), output.key, output.value, partition)

    def _offsets(self, work: Work) -> dict[Partition, int]:
        """Where they have moved. No offset passes a record that is still held."""
        offsets = dict(self._next)
        for topic, partition, offset in work.held():
            offsets[Partition(topic, partition)] = min(offsets[Partition(topic, partition)], offset)
        return {
            partition: offset for partition, offset in offsets.items() if offset > self._committed[partition]
        }

    def _receive(self, work: Work) -> None:
        now = time.monotonic()
        wait = min(max(work.due(now) - now, 0), IDLE_SECONDS)
        with suppress(queue.Empty):
            while not work.full:
                self._accept(self._fetches.get(timeout=wait), work)
                wait = 0

    def _accept(self, fetch: Fetch, work: Work) -> None:
        expected = self._next.get(fetch.partition)
        if expected is None or fetch.end <= expected:
            return
        first = fetch.records[0].offset if fetch.records else fetch.end
        # One offset is a transaction's marker. More may be records that retention has deleted.
        if first > expected + 1 or fetch.start > expected:
            self._refuse_expired({fetch.partition: expected})
        if fetch.start > expected:
            self.rewinds[fetch.partition] = expected
            return
        records = [record for record in fetch.records if record.offset >= expected]
        work.accept(fetch._replace(records=records), time.monotonic())
        self._next[fetch.partition] = fetch.end

    def _refuse_expired(self, wanted: dict[Partition, int]) -> None:
        for partition, first in self._cluster.first_offsets(wanted).items():
            if first > wanted[partition]:
                raise StoreRefused(
                    f"Offsets {wanted[partition]} to {first - 1} of {partition.topic} partition "
                    f"{partition.partition} expired before they were processed. To go on without them, stop "
                    f"the workers and reset the group {self._group} to the earliest offset of that partition."
                )
