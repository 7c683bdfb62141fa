"""How long a partition waits for a missing entry. The clock is the test's own."""

import threading
import time
from types import SimpleNamespace

import pytest
from aiokafka import ConsumerRecord

from tests.support.calls import call
from tests.support.embedded import decode
from wespoke.conversation.settings import CadenceSettings
from wespoke.deployment import Keyring
from wespoke.worker.transport import Fetch
from wespoke.worker.work.conversation import ConversationWork, Shared
from wespoke.worker.work.intake import Envelope
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_connectors.kafka.settings import BrokerSettings
from wespoke_connectors.tables import Tables
from wespoke_schemas.topics import Topic


@pytest.mark.parametrize("draining", [False, True])
def test_a_gap_is_not_given_up_while_another_partition_loads(tmp_path, draining):
    taken, cluster, envelope = [], Cluster("", BrokerSettings()), Envelope(Keyring("k" * 32))
    stage = SimpleNamespace(
        state=Topic.CONVERSATIONS,
        apply=lambda commands, step: None,
        expected_seq=lambda step, space, conversation: 0,
        take_in=lambda batches, step: taken.extend(batches) or [],
    )
    shared = Shared(stage, CadenceSettings(), cluster, 1, None, envelope, draining, threading.Event())
    work, tables, now = ConversationWork(shared), Tables(tmp_path / "state"), time.monotonic()
    _, second = decode(call("split", "A: And the rest?", "C: 4242"))[:2]
    topic, sealed = cluster.name(Topic.REKEYED), envelope.seal(second).value
    record = ConsumerRecord(topic, 0, 0, 0, 0, None, sealed, None, 0, 0, ())
    work.accept(Fetch(Partition(topic, 0), 0, 1, [record], 0), now)

    with ConversationWork(shared).loading():
        work.perform(tables, now + 20)
    assert taken == []
    work.perform(tables, time.monotonic() + 40)
    assert taken == [[second]]
    tables.close()
