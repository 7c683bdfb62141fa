"""Faust's Kafka transport, changed where its defaults would lose data.

It reads only committed records, never commits, and makes one event of each fetch from a partition. An event
says which offsets it spans, so the stage notices anything that Faust drops, and can commit past the markers
and aborted records of transactions.
"""

import asyncio
import itertools
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from wespoke_connectors.kafka.cluster import Partition

POLL_SECONDS = 0.1
FEW_RECORDS = 200
PACE_SECONDS = 0.05
"""The rest after a fetch of few records, so that more gather: a fetch costs as much as tens of them."""
HEARTBEAT_SECONDS = 2.0


class Fetch(NamedTuple):
    """Every committed record of a partition from `start` up to `end`. There may be none."""

    partition: Partition
    start: int
    end: int
    records: Sequence[ConsumerRecord]
    behind: int


class Demand(Protocol):
    """What the transport asks of the stage, from Faust's consumer thread."""

    def has_room(self, partition: Partition) -> bool: ...

    def take_rewind(self, partition: Partition) -> int | None: ...


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._reported_at: dict[Partition, float] = {}
        self._rest_until = 0.0

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        conf = self.app.conf
        self._assignor = self.app.assignor
        return AIOKafkaConsumer(
            bootstrap_servers=driver.server_list(transport.url, transport.default_port),
            client_id=conf.broker_client_id,
            group_id=conf.id,
            # Faust's assignor gives one worker the same partition of each topic that the stage reads.
            partition_assignment_strategy=[self._assignor],
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            fetch_max_wait_ms=int(POLL_SECONDS * 1000),
            max_poll_records=conf.broker_max_poll_records,
            max_poll_interval_ms=int(conf.broker_max_poll_interval * 1000),
            session_timeout_ms=int(conf.broker_session_timeout * 1000),
            heartbeat_interval_ms=int(conf.broker_heartbeat_interval * 1000),
            rebalance_timeout_ms=int(conf.broker_rebalance_timeout * 1000),
            **driver.credentials_to_aiokafka_auth(conf.broker_credentials),
        )

    async def on_thread_stop(self) -> None:
        # While the broker is down, aiokafka lets out the cancellation of its own fetch. The thread would die
        # of it, and Faust would wait for the thread.
        with suppress(asyncio.CancelledError):
            await super().on_thread_stop()

    async def _fetch_records(
        self,
        consumer: AIOKafkaConsumer,
        active_partitions: set[TP],
        timeout: float | None = None,
        max_records: int | None = None,
    ) -> Any:
        assert isinstance(self.transport, Transport)
        if (rest := self._rest_until - time.monotonic()) > 0:
            await asyncio.sleep(rest)
        demand, self.transport.polled_at = self.transport.demand, time.monotonic()
        wanted = [tp for tp in consumer.assignment() if demand.has_room(Partition(*tp))]
        for tp in wanted:
            if (offset := demand.take_rewind(Partition(*tp))) is not None:
                consumer.seek(tp, offset)
        starts = _positions(consumer, wanted)
        if not starts or not self.consumer.flow_active:
            await asyncio.sleep(POLL_SECONDS / 5)
            return {}

        fetched = await super()._fetch_records(consumer, set(starts), POLL_SECONDS, max_records)
        events, now = {}, time.monotonic()
        for tp, end in _positions(consumer, starts).items():
            partition = Partition(*tp)
            # An empty event now and then shows up a lost one even if no more records come.
            if (
                tp in fetched
                or end != starts[tp]
                or now - self._reported_at.get(partition, 0) > HEARTBEAT_SECONDS
            ):
                self._reported_at[partition] = now
                behind = (consumer.highwater(tp) or end) - end
                events[tp] = [Fetch(partition, starts[tp], end, fetched.get(tp, []), behind)]
        if fetched and sum(map(len, fetched.values())) < FEW_RECORDS:
            self._rest_until = now + PACE_SECONDS
        return events


def _positions(consumer: AIOKafkaConsumer, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
    """Of the partitions that have one. `consumer.position` would wait for the others."""
    subscription = consumer._subscription.subscription
    if subscription is None or subscription.assignment is None or not subscription.assignment.active:
        return {}
    states = {tp: subscription.assignment.state_value(tp) for tp in partitions}
    return {tp: state.position for tp, state in states.items() if state and state.has_valid_position}


class _Consumer(driver.Consumer):
    def _new_consumer_thread(self) -> _ConsumerThread:
        self._numbers = itertools.count(1)
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        # Faust drops a message whose offset goes back, so events get rising numbers of their own.
        generation = self.app.consumer_generation_id
        return ConsumerMessage(
            tp.topic,
            tp.partition,
            next(self._numbers),
            0,
            0,
            [],
            None,
            record,
            None,
            0,
            0,
            tp,
            generation_id=generation,
        )

    async def perform_seek(self) -> None:
        """The stage says where to read from."""

    async def verify_all_partitions_active(self) -> None:
        """Faust would warn that it never commits."""


class Transport(driver.Transport):
    Consumer = _Consumer
    demand: Demand
    polled_at: float
