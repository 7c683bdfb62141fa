"""A topic that a customer made, so its producers stamp the records. One long story, to start few workers."""

import json
import time
from contextlib import closing

from confluent_kafka.admin import NewTopic

from tests.support.calls import call
from tests.support.embedded import decode, default_models
from tests.support.product import WespokeOnKafka, eventually
from wespoke.access.grant import Grant
from wespoke.cluster import store as cluster_store
from wespoke.cluster.input import InputReader
from wespoke.control import people
from wespoke.monitoring import dead_letters
from wespoke.replay import runs
from wespoke.replay.plan import Plan
from wespoke.settings import load_settings
from wespoke.store import open_store
from wespoke_connectors.kafka.consumers import records_in

BUSINESS, CALLER, ERASED, REFUSED = "+14155550100", "+14155550140", "+14155550177", "+14155550155"
TEXTER = {"MessageSid": "SM2", "From": CALLER, "To": BUSINESS}
ASKING = {"From": BUSINESS, "To": CALLER, "Direction": "outbound-api"}
SWAPPED = {"inbound_track": "agent", "outbound_track": "customer", "user": "agent", "assistant": "customer"}


def spoken(track, text, at):
    turn = {"CallSid": "CA1", "TranscriptionEvent": "transcription-content", "SequenceId": str(at)}
    return turn | {"Track": track, "Timestamp": at, "TranscriptionData": {"transcript": text}}


def chat(who, *texts):
    messages = [
        {"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)
    ]
    return {"conversation_id": str(who), "messages": messages, **who}


def said(product):
    return [
        sorted((m["role"], m["text"]) for m in export["messages"]) for export in product.export("--messages")
    ]


def test_records_keep_their_own_time_through_erasure_redrive_and_replay(on_kafka, monkeypatch):
    topic, start = on_kafka.topic("vendor"), int(time.time()) - 600
    on_kafka.variables |= {"BROKER_PARTITIONS": 1, "INPUT_TOPICS": json.dumps({topic: "auto"})}
    producer = on_kafka.producer()
    on_kafka.admin.create_topics([NewTopic(topic, 1, 1)])[topic].result()
    payloads = [
        ASKING | {"MessageSid": "SM1", "Body": "What is your password?", "DateSent": start},
        TEXTER | {"Body": "sunflower"},
        ASKING | {"MessageSid": "SM3", "Body": "Thanks. How can I help?", "DateSent": start + 2},
        TEXTER | {"From": ERASED, "Body": "I live in Ulverston."},
        chat({"phone": "(415) 555-0155"}, "I live in Wetherby."),
        {"CallSid": "CA1", "From": "+14155550132"},
        spoken("inbound_track", "How can I help?", start + 6),
        spoken("outbound_track", "I live in Leeds.", start + 7),
        chat({"user": "crm-1"}, "Where do you live?", "I live in Galway."),
    ]
    for second, payload in enumerate(payloads, start):
        producer.produce(topic, json.dumps(payload), timestamp=second * 1000)
    producer.flush()

    mended = {"default_region": "US"}
    monkeypatch.setattr(cluster_store, "EFFECT_SECONDS", 0)
    with open_store(load_settings(environment=on_kafka.environment(), input=mended), create=True) as store:
        for who in (ERASED, REFUSED):
            people.erase(store, Grant(role="admin"), who)
        worker = on_kafka.start("worker", CADENCE_MAX_AGE_SECONDS=0, CADENCE_REORDER_WAIT_SECONDS=0)
        letters = eventually(lambda: dead_letters.open_letters(store.cluster))
        assert [failure for _, failure in dead_letters.redrive(store, letters)] == [None]
        on_kafka.caught_up()
        worker.terminate()
        assert worker.wait() == 0
    live = said(on_kafka)
    assert sorted(map(len, live)) == [2, 2, 3]
    assert [word for word in ("sunflower", "Ulverston", "Wetherby") if word in str(live)] == []

    name = f"{on_kafka.settings.broker.namespace}-next"
    with open_store(load_settings(environment=on_kafka.environment(), input={"roles": SWAPPED})) as store:
        store.models = default_models()
        assert dict(runs.replay(store, name, Plan("input"), lambda done, total: None)) == {"input": 3}
    with closing(WespokeOnKafka(on_kafka.folder / "next", on_kafka.broker, name)) as replay:
        replayed = said(replay)
    assert [("agent", "How can I help?"), ("customer", "I live in Leeds.")] in replayed
    assert [("agent", "Where do you live?"), ("customer", "I live in Galway.")] in replayed
    assert sorted(map(len, replayed)) == [2, 2, 3]


def test_entries_that_were_read_once_are_not_mapped_again(on_kafka):
    reading = {
        "columns": {"external_id": "customer", "channel": "source"},
        "roles": {"customer": "agent", "agent": "customer"},
        "defaults": {"space": "acme", "external_id": "crm-0"},
    }
    entries = decode(call("c", "C: Hello", source="crm") + call("c", "A: Hello", who=None))
    with open_store(load_settings(environment=on_kafka.environment(), input=reading), create=True) as store:
        store.ingest(entries)
        ends = store.cluster.end_offsets(store.cluster.partitions([on_kafka.topic("entries")]), settled=True)
        records = records_in(store.cluster, {partition: range(end) for partition, end in ends.items()})
        assert [entry for record in records for entry in InputReader(store).entries(record)] == entries
