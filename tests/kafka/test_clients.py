"""The Kafka clients when the broker restarts or falls silent: an outage, never a hang or a wrong answer."""

import threading
import time

import pytest

from tests.support.broker import Broker
from wespoke_connectors.kafka import cluster as cluster_module
from wespoke_connectors.kafka import producers
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_connectors.kafka.producers import FencedWriter, Publisher, Record
from wespoke_connectors.kafka.settings import BrokerSettings
from wespoke_connectors.outage import Outage

ENTRIES = Partition("wespoke.entries", 0)


@pytest.fixture(scope="module")
def own_broker(tmp_path_factory):
    broker = Broker(tmp_path_factory.mktemp("broker"))
    try:
        broker.start()
        Cluster(broker.address, BrokerSettings(partitions=1)).create_topics()
        yield broker
    finally:
        broker.stop()


@pytest.fixture
def cluster(own_broker):
    return Cluster(own_broker.address, BrokerSettings())


def test_a_writer_outlives_a_restart(own_broker, cluster, monkeypatch):
    monkeypatch.setattr(producers, "COORDINATOR_SECONDS", 60)
    writer = FencedWriter(cluster, "restarted", "restarted")
    writer.commit([], {ENTRIES: 1})
    own_broker.stop()
    own_broker.start()
    writer.commit([], {ENTRIES: 2})
    assert cluster.committed("restarted", [ENTRIES], settled=True) == {ENTRIES: 2}


def test_a_writer_gives_up_on_a_silent_coordinator(own_broker, cluster, monkeypatch):
    writer = FencedWriter(cluster, "silent", "silent")
    writer.commit([], {ENTRIES: 1})
    with own_broker.frozen(), monkeypatch.context() as patch, pytest.raises(Outage, match="does not answer"):
        patch.setattr(producers, "COORDINATOR_SECONDS", 0.5)
        writer.commit([], {ENTRIES: 2})
    FencedWriter(cluster, "silent", "silent")
    assert cluster.committed("silent", [ENTRIES], settled=True) == {ENTRIES: 1}


@pytest.mark.parametrize(
    "ask",
    [lambda cluster: cluster.end_offsets([ENTRIES])[ENTRIES], lambda cluster: cluster.members("nobody")],
    ids=["offsets", "members"],
)
def test_silence_is_no_answer(own_broker, cluster, monkeypatch, ask):
    assert cluster.end_offsets([ENTRIES]) == {ENTRIES: 0}
    with own_broker.frozen(), monkeypatch.context() as patch, pytest.raises(Outage) as outage:
        patch.setattr(cluster_module, "TIMEOUT_SECONDS", 1)
        ask(cluster)
    assert own_broker.address in str(outage.value)
    # The late answer must not bring the process down.
    time.sleep(1)
    assert ask(cluster) == 0


@pytest.mark.timeout(60)
def test_a_publisher_fails_while_other_threads_keep_sending(own_broker, cluster, monkeypatch):
    monkeypatch.setattr(producers, "SEND_SECONDS", 2)
    publisher, failures, senders = Publisher(cluster), [], []

    def send():
        try:
            publisher.publish([Record(cluster.name("audit"), "key", b"{}")])
        except Outage as outage:
            failures.append(outage)

    with own_broker.frozen():
        while not failures:
            senders.append(threading.Thread(target=send, daemon=True))
            senders[-1].start()
            time.sleep(0.2)
    for sender in senders:
        sender.join()
    assert "timed out" in str(failures[0]).lower()
