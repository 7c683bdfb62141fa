"""One stage as a Faust app: its agent hands what arrives to the runner of each assigned partition."""

import asyncio
import ssl
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faust
from faust.app.base import BootStrategy
from faust.types import TP, StreamT

from wespoke.cluster.groups import runner_name
from wespoke.worker.partition import PartitionRunner
from wespoke.worker.transport import Fetch, Transport
from wespoke.worker.work.base import Work
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_connectors.kafka.settings import BrokerSettings

STALL_SECONDS = 600


class _WithoutProducer(BootStrategy):
    """Outputs go through each partition's transactional producer."""

    enable_kafka_producer = False


class _App(faust.App):
    BootStrategy = _WithoutProducer


class StageAgent:
    """Each stage has its own app and consumer group, so a slow stage holds up no other."""

    def __init__(
        self,
        stage: str,
        topics: list[str],
        new_work: Callable[[], Work],
        cluster: Cluster,
        folder: Path,
        on_failure: Callable[[BaseException], None],
    ) -> None:
        self.stage, self._new_work, self._cluster, self._folder = stage, new_work, cluster, folder
        self._on_failure = on_failure
        self.runners: dict[str, PartitionRunner] = {}
        self.joined = False
        self._app = _App(
            cluster.name(stage),
            broker=broker_urls(cluster.servers),
            broker_credentials=_credentials(cluster.settings),
            broker_client_id=cluster.settings.namespace,
            broker_max_poll_records=2000,
            # Past this, Faust leaves the group and never rejoins. `check` watches for a stall instead.
            broker_max_poll_interval=86_400,
            broker_session_timeout=cluster.settings.session_timeout_seconds,
            broker_heartbeat_interval=1,
            datadir=folder / "faust",
            store="memory://",
            stream_wait_empty=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            value_serializer="raw",
            web_enabled=False,
        )
        self._transport = Transport(self._app.conf.broker, self._app)
        self._transport.demand, self._transport.polled_at = self, time.monotonic()
        self._app.transport = self._transport
        self._app.on_partitions_assigned.connect(self._assigned, weak=False)  # type: ignore[arg-type]
        self._app.agent(self._app.topic(*topics, acks=False), name=stage)(self._route)

    async def _route(self, fetches: StreamT[Fetch]) -> None:
        async for fetch in fetches:
            if runner := self.runners.get(runner_name(self.stage, fetch.partition)):
                runner.offer(fetch)

    def has_room(self, partition: Partition) -> bool:
        runner = self.runners.get(runner_name(self.stage, partition))
        return runner is not None and runner.has_room

    def take_rewind(self, partition: Partition) -> int | None:
        runner = self.runners.get(runner_name(self.stage, partition))
        return runner.rewinds.pop(partition, None) if runner else None

    async def _assigned(self, app: faust.App, assigned: set[TP], **signal: Any) -> None:
        """A runner that keeps its partition carries on. If another worker had it meanwhile, it is fenced."""
        inputs: dict[str, list[Partition]] = defaultdict(list)
        for partition in sorted(Partition(*tp) for tp in assigned):
            inputs[runner_name(self.stage, partition)].append(partition)
        for name, runner in list(self.runners.items()):
            if inputs.get(name) != runner.inputs:
                self.runners.pop(name).leave()
        # An erasure reaches only the partition's owner, so nobody else may keep its state.
        for file in self._folder.glob(f"{self.stage}-*.sqlite*"):
            if file.name.rpartition(".sqlite")[0] not in inputs:
                file.unlink(missing_ok=True)
        for name in inputs.keys() - self.runners.keys():
            runner = PartitionRunner(
                self.stage, name, inputs[name], self._new_work, self._cluster, self._folder, self._on_failure
            )
            self.runners[name] = runner
            runner.start()
        self.joined, self._transport.polled_at = True, time.monotonic()

    async def start(self) -> None:
        await self._app.start()

    def check(self) -> None:
        """Raises if Faust has crashed or stalled, since it would otherwise stay alive and do nothing."""
        if self._app.crashed or self._app.should_stop:
            raise RuntimeError(f"Faust stopped the {self.stage} stage") from self._app.crash_reason
        signs_of_life = [self._transport.polled_at, *(r.seen_at for r in self.runners.values() if r.ready)]
        if self.runners and time.monotonic() > min(signs_of_life) + STALL_SECONDS:
            raise RuntimeError(f"The {self.stage} stage has been stuck for {STALL_SECONDS} s")

    async def stop(self) -> None:
        """Commits what the runners have read, and then leaves the group."""
        runners = list(self.runners.values())
        for runner in runners:
            runner.finish()
        while any(runner.is_alive() and runner.ready for runner in runners):
            await asyncio.sleep(0.02)
        await self._app.stop()


def broker_urls(servers: str) -> list[str]:
    """Faust's form of librdkafka's list, in which a server may have its protocol before it."""
    return [f"kafka://{server.rpartition('://')[2]}" for server in servers.replace(",", " ").split()]


def _credentials(settings: BrokerSettings) -> Any:
    context = None
    if settings.security_protocol.endswith("SSL"):
        context = ssl.create_default_context(cafile=settings.ssl_ca_file)
        if settings.ssl_certificate_file:
            context.load_cert_chain(
                settings.ssl_certificate_file, settings.ssl_key_file, settings.ssl_key_password
            )
    if settings.security_protocol.startswith("SASL"):
        return faust.SASLCredentials(
            username=settings.sasl_username,
            password=settings.sasl_password,
            mechanism=settings.sasl_mechanism,
            ssl_context=context,
        )
    return context and faust.SSLCredentials(context)
