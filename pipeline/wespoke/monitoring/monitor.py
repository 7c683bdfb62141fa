"""Asks the broker and the other providers in the background, so that no probe or scrape waits for one."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from wespoke.monitoring.backlog import Backlog, ClusterBacklog, Waiting, embedded_backlog
from wespoke.monitoring.metrics import Metric
from wespoke.monitoring.providers import Check, provider_checks
from wespoke.monitoring.totals import TOTALS
from wespoke.replay.standing import copies, standby
from wespoke.store import Store
from wespoke_connectors.outage import Outage
from wespoke_schemas.status import Health, Sample, StageLag, Status

SAMPLES = 180
RATE_SECONDS = 60
LATE_SECONDS = 120
"""How long past its batch's closing a record may wait before that is a problem."""
STALE_COPY = timedelta(hours=24)
INTERVALS_A_CHECK = 3

log = logging.getLogger(__name__)


class _Reading(NamedTuple):
    at: float
    arrived: int
    processed: int


class Monitor:
    """`status` and `history` give what was last found, at once and from any thread."""

    def __init__(self, store: Store, waiting: Waiting = lambda: (0, 0)) -> None:
        self._store, self._settings = store, store.settings
        self._ask: Callable[[], Backlog] = partial(embedded_backlog, waiting)
        if store.settings.kafka:
            from wespoke.cluster.store import ClusterStore

            assert isinstance(store, ClusterStore)
            self._ask = ClusterBacklog(store)
        self._checks = provider_checks(store)
        self._health: dict[str, Health] = {}
        self._backlog: Backlog | None = None
        self._copies, self._standby = copies(store.tables), standby(store.tables)
        self._readings: deque[_Reading] = deque(maxlen=SAMPLES)
        self._samples: deque[Sample] = deque(maxlen=SAMPLES)
        self._refused = 0
        self._running = False

    def refresh(self) -> None:
        """Asks everything once, on the caller's thread."""
        self._sample()
        for check in self._checks.values():
            self._check(check)

    @contextmanager
    def running(self, on_failure: Callable[[BaseException], None]) -> Iterator[None]:
        """Each provider has a thread of its own, so one that hangs hides no other's state."""
        self._running = True
        stop, interval = threading.Event(), self._settings.monitoring.interval_seconds

        def repeat(job: Callable[[], None], seconds: float) -> None:
            try:
                job()
                while not stop.wait(seconds):
                    job()
            except BaseException as failure:
                if not stop.is_set():
                    on_failure(failure)

        jobs = [
            (partial(self._check, check), INTERVALS_A_CHECK * interval) for check in self._checks.values()
        ]
        threads = [
            threading.Thread(target=repeat, args=job, name="monitor", daemon=True)
            for job in [(self._sample, interval), *jobs]
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join(1)

    def _check(self, check: Check) -> None:
        self._note(check())

    def _note(self, health: Health) -> None:
        """Changes are logged only in the background: whoever calls `refresh` shows the causes itself."""
        before = self._health.get(health.provider)
        if self._running and health.up != (before is None or before.up):
            if health.up:
                log.info("The provider %s is up again.", health.provider)
            else:
                log.warning("The provider %s is down. %s", health.provider, health.cause)
        self._health[health.provider] = health

    def _log_refusals(self) -> None:
        """Here and not in each step, so that a flood of bad records is no flood of lines."""
        before, self._refused = self._refused, sum(TOTALS.counts(Metric.DEAD_LETTERS_TOTAL).values())
        if self._refused > before:
            log.warning("Records refused: %d. `wespoke dead-letters list` says why.", self._refused - before)

    def _sample(self) -> None:
        self._log_refusals()
        self._copies, self._standby = copies(self._store.tables), standby(self._store.tables)
        try:
            backlog = self._ask()
        except Outage as outage:
            # No lag at all is better than one that stands still and looks fine.
            self._backlog = None
            self._note(Health("kafka", up=False, cause=str(outage)))
            return
        if self._settings.kafka:
            self._note(Health("kafka", up=True))
        reading = _Reading(time.monotonic(), backlog.arrived, backlog.processed)
        if self._readings:
            lag = sum(stage.records for stage in backlog.stages)
            rates = _rates(self._readings[-1], reading)
            self._samples.append(Sample(datetime.now(UTC), *rates, lag, backlog.freshness_seconds))
        self._readings.append(reading)
        self._backlog = backlog

    def history(self) -> list[Sample]:
        """Oldest first."""
        return list(self._samples)

    def status(self) -> Status:
        backlog, now = self._backlog, datetime.now(UTC)
        stages = backlog.stages if backlog else []
        providers = sorted(self._health.copy().values(), key=lambda health: health.provider)
        recent = [
            reading for reading in self._readings.copy() if reading.at > time.monotonic() - RATE_SECONDS
        ]
        arrived, processed = _rates(recent[0], recent[-1]) if backlog and len(recent) > 1 else (None, None)
        held, other = self._copies, self._standby
        problems = [f"{health.provider} is down. {health.cause}" for health in providers if not health.up]
        if other:
            problems.append(f"This is not the live store: {other.live} is.")
        else:
            problems += self._stage_problems(stages)
        problems += [
            f"The copy {copy.name} is over a day old. Replay or discard it."
            for copy in held
            if now > copy.as_of + STALE_COPY
        ]
        return Status(
            at=now,
            mode="kafka" if self._settings.kafka else "embedded",
            healthy=not problems,
            problems=problems,
            freshness_seconds=backlog.freshness_seconds if backlog else None,
            arrived_per_second=arrived,
            processed_per_second=processed,
            stages=stages,
            providers=providers,
            copies=held,
        )

    def _stage_problems(self, stages: list[StageLag]) -> Iterator[str]:
        if unserved := [stage.stage for stage in stages if not stage.workers]:
            yield f"No worker runs these stages: {', '.join(unserved)}."
        for stage in stages:
            cadence = self._settings.llm if stage.stage == "llm" else self._settings.cadence
            if stage.oldest_seconds > cadence.max_age_seconds + LATE_SECONDS:
                yield f"The {stage.stage} stage is {stage.oldest_seconds:,.0f} s behind."


def _rates(earlier: _Reading, later: _Reading) -> tuple[float, float]:
    seconds = later.at - earlier.at
    arrived, processed = max(later.arrived - earlier.arrived, 0), max(later.processed - earlier.processed, 0)
    return round(arrived / seconds, 2), round(processed / seconds, 2)
