"""After each fault, the export equals that of an undisturbed run in embedded mode."""

import json
import os
import random
import signal
import time
import uuid

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.support.broker import Broker
from tests.support.calls import call, traffic
from tests.support.chaos import kill_repeatedly, send
from tests.support.product import WespokeOnKafka, eventually, same_as_embedded
from wespoke_connectors.kafka.producers import FencedWriter, Record
from wespoke_connectors.outage import Outage

KILLS = int(os.environ.get("WESPOKE_TEST_KILLS", "3"))
QUICK = {"CADENCE_MAX_AGE_SECONDS": 0.2}


def interleaved(entries):
    """Thirty conversations at a time, turn by turn, as on a live line."""
    return sorted(
        entries, key=lambda entry: (int(entry["conversation_id"].rpartition("-")[2]) // 30, entry["seq"])
    )


@pytest.mark.timeout(120 + 60 * KILLS)
def test_workers_are_killed_wiped_and_replaced(on_kafka, embedded):
    entries = interleaved(traffic(11, conversations=60 * KILLS, callers=12 * KILLS))
    kill_repeatedly(on_kafka, entries, KILLS, seed=int(os.environ.get("WESPOKE_TEST_SEED", "1")))
    same_as_embedded(on_kafka, embedded, entries)
    messages = [key for key, value in on_kafka.records("memories") if b"/m/" in key]
    assert len(messages) == len(set(messages)) == len(entries)


def test_a_worker_that_wakes_after_losing_its_partitions_undoes_nothing(on_kafka, embedded):
    entries, producer = (
        traffic(12, conversations=40, callers=8),
        on_kafka.producer(partitioner="murmur2_random"),
    )
    erased = call("zed", "C: My name is Zebedee Quill.", who="crm-zed")
    sleeper = on_kafka.start("worker", CADENCE_MAX_AGE_SECONDS=4)
    send(on_kafka, producer, entries[:40])
    on_kafka.caught_up()
    send(on_kafka, producer, erased + entries[40:100])
    time.sleep(1)
    sleeper.send_signal(signal.SIGSTOP)

    successor = on_kafka.start("worker", **QUICK)
    send(on_kafka, producer, entries[100:150])
    on_kafka.caught_up()
    on_kafka.run("erase", "crm-zed", "--yes")
    on_kafka.caught_up()
    sleeper.send_signal(signal.SIGCONT)
    successor.terminate()
    assert successor.wait() == 0
    send(on_kafka, producer, entries[150:])
    on_kafka.caught_up()
    assert sleeper.poll() is None
    same_as_embedded(on_kafka, embedded, entries)
    assert "Zebedee" not in json.dumps(on_kafka.latest("memories"))


def test_the_broker_refuses_a_writer_once_another_has_taken_its_place(on_kafka):
    cluster, topic = on_kafka.cluster, on_kafka.topic("profiles")
    cluster.create_topics()
    stale = FencedWriter(cluster, "memory-0")
    stale.commit([Record(topic, "key", b'"first"')])
    FencedWriter(cluster, "memory-0").commit([Record(topic, "key", b'"newer"')])
    with pytest.raises(Outage, match="fenced"):
        stale.commit([Record(topic, "key", b'"stale"')])
    assert on_kafka.latest("profiles") == {"key": "newer"}


def test_other_peoples_producers(on_kafka, embedded):
    """Unkeyed, partitioned another way, compressed, duplicated, shuffled, and in transactions that abort."""
    entries, rng, topic = (
        traffic(13, conversations=40, callers=8),
        random.Random(13),
        on_kafka.topic("entries"),
    )
    shuffled = rng.sample(entries, len(entries)) + rng.sample(entries, 30)
    for n, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        producer = on_kafka.producer(compression_type=codec, transactional_id=on_kafka.topic(codec))
        producer.init_transactions()
        for aborted in (True, False, True):
            producer.begin_transaction()
            for entry in call("never", "C: hello", who="ghost") if aborted else shuffled[n::4]:
                key = entry["conversation_id"] if n % 2 else None
                producer.produce(topic, json.dumps(entry), key)
            producer.flush()
            producer.abort_transaction() if aborted else producer.commit_transaction()
    on_kafka.drain()
    same_as_embedded(on_kafka, embedded, entries)
    assert not any(lag.records for lag in on_kafka.lags())


def test_a_rejected_produce_commits_nothing_until_it_is_accepted(on_kafka, embedded):
    def limit_records(size):
        entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", on_kafka.topic("memories"), incremental_configs=[entry])
        on_kafka.admin.incremental_alter_configs([resource])[resource].result()

    entries = traffic(14, conversations=10, callers=3)
    on_kafka.ingest(entries)
    limit_records(100)
    worker = on_kafka.start("worker", "--drain")
    eventually(lambda: "too large" in worker.log.read_text())
    assert on_kafka.records("conversations") == on_kafka.records("profiles") == []
    limit_records(2_000_000)
    assert worker.wait() == 0
    same_as_embedded(on_kafka, embedded, entries)


def test_the_broker_restarts_under_a_running_worker(tmp_path, embedded):
    entries, broker = interleaved(traffic(15, conversations=90, callers=12)), Broker(tmp_path / "broker")
    on_kafka = WespokeOnKafka(tmp_path, broker, f"test-{uuid.uuid4().hex[:8]}", **QUICK)
    try:
        broker.start()
        on_kafka.ingest(entries[:300])
        worker = on_kafka.start("worker")
        eventually(lambda: on_kafka.records("memories"))
        broker.stop()
        broker.start()
        del on_kafka.cluster  # The test's own client need not survive it.
        on_kafka.ingest(entries[300:])
        on_kafka.caught_up()
        assert worker.poll() is None
        same_as_embedded(on_kafka, embedded, entries)
    finally:
        on_kafka.close()
        broker.stop()
