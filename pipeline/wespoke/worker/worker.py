"""The worker process: starts every stage, and stops on a signal, on a failure or when drained."""

import asyncio
import itertools
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from wespoke.cluster.groups import stage_inputs
from wespoke.cluster.lag import lags
from wespoke.cluster.store import ClusterStore
from wespoke.monitoring.monitor import Monitor
from wespoke.monitoring.probes import answering
from wespoke.replay.standing import require_live
from wespoke.replay.upkeep import tend_namespaces
from wespoke.settings import Settings
from wespoke.worker.agent import StageAgent
from wespoke.worker.stages import stage_work
from wespoke_connectors.background import repeating
from wespoke_connectors.outage import Outage
from wespoke_schemas.topics import Topic

CHECK_SECONDS = 0.25
UPKEEP_SECONDS = 15
STOP_SECONDS = 25
"""Under the 30 s that Kubernetes and Docker Compose can be told to allow. Nothing is lost if it runs out."""

log = logging.getLogger(__name__)


async def run_worker(settings: Settings, *, drain: bool) -> None:
    """With `drain`, returns once every stage has caught up and committed."""
    stopping = threading.Event()
    failures: list[BaseException] = []

    def fail(failure: BaseException) -> None:
        failures.append(failure)
        stopping.set()

    def tend_copies(store: ClusterStore) -> None:
        tend_namespaces(store, datetime.now(UTC), stopping)

    with (
        answering(settings.monitoring) as vitals,
        _own_folder(Path(settings.data)) as folder,
        ClusterStore(replace(settings, data=str(folder)), create=True) as store,
        store.mirror.following([Topic.CONTROL], fail),
        (monitor := Monitor(store)).running(fail),
        repeating("upkeep of copies", lambda: tend_copies(store), UPKEEP_SECONDS, fail),
    ):
        vitals.monitor = monitor
        work = stage_work(store, drain, stopping)
        agents = [
            StageAgent(stage, topics, work[stage], store.cluster, folder, fail)
            for stage, topics in stage_inputs(store.cluster, store.settings).items()
        ]
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        try:
            await asyncio.gather(*(agent.start() for agent in agents))
            log.info("Working on %s: %s", settings.kafka, ", ".join(agent.stage for agent in agents))
            while not stopping.is_set() and not (drain and await asyncio.to_thread(_drained, store)):
                require_live(store.tables)
                for agent in agents:
                    agent.check()
                vitals.beat([reason for agent in agents for reason in _unready(agent)])
                await asyncio.sleep(CHECK_SECONDS)
        finally:
            vitals.beat(["The worker is stopping."])
            stopping.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*(agent.stop() for agent in agents)), STOP_SECONDS)
    if failures:
        raise failures[0]


def _unready(agent: StageAgent) -> list[str]:
    """Profiles flow without the index, so Qdrant's outage must not hold up a rollout."""
    if not agent.joined:
        return [f"The {agent.stage} stage has not joined its group."]
    waiting = [
        runner.name for runner in agent.runners.values() if not runner.ready and agent.stage != "index"
    ]
    return [f"{name} is loading its state, or waiting out an outage." for name in waiting]


def _drained(store: ClusterStore) -> bool:
    try:
        return not any(lag.records for lag in lags(store.cluster, store.settings))
    except Outage:
        return False


@contextmanager
def _own_folder(data: Path) -> Iterator[Path]:
    """The first state folder that no other worker is using, so that workers may share --data."""
    for number in itertools.count():
        folder = data / f"worker-{number}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            yield folder
        finally:
            lock.release()
        return
