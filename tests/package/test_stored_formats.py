"""A store written in each released format must open whole, and go on working.

When the format changes, raise `FORMAT_VERSION` and add a folder: python -m tests.package.test_stored_formats
It holds an embedded store and every record of a deployment's topics. Its files are never written again.
"""

import gzip
import json
import tempfile
from base64 import b64decode, b64encode
from pathlib import Path

import pytest

from tests.support.broker import Broker
from tests.support.calls import call
from tests.support.product import Wespoke, WespokeOnKafka
from wespoke_connectors.kafka.consumers import records_in
from wespoke_schemas.topics import FORMAT_VERSION, Topic

FORMATS = Path(__file__).with_name("formats")
PHONE = "+14155550132"
OPEN_CALL = call(
    "open",
    "C: My name is Maren Holloway and I prefer email.",
    "A: I will refund the charge by Friday. What is your PIN?",
    "C: 7351",
    "C: I live in Leeds.",
    who={"external_id": "crm-1", "phone": PHONE},
)
ERASED_CALL = call("erased", "C: My name is Zebedee Quill.", who="crm-erased")
OTHER_CALLS = [
    *call("by-phone", "C: My router keeps dropping.", who={"phone": PHONE}, at="2026-05-01T10:00:00"),
    *call("team", "C: The runbook is in the ops wiki.", who="crm-2", visibility="shared"),
]


def holdings(product):
    return {
        "export": product.export("--messages"),
        "shared": product.lines("items", "list", "-", "--json"),
        "keys": product.lines("keys", "list"),
        "audit": [entry for entry in product.lines("audit") if entry["action"] != "export"],
    }


def within(old, new):
    """Later releases may add fields, and may word a profile's summary anew."""
    if isinstance(old, dict):
        names = old.keys() - {"summary"} if "individual_id" in old else old
        return all(name in new and within(old[name], new[name]) for name in names)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_store_opens_whole_and_goes_on(wespoke, version):
    folder = FORMATS / str(version)
    wespoke.data.mkdir()
    (wespoke.data / "store.sqlite").write_bytes(gzip.decompress((folder / "store.sqlite.gz").read_bytes()))
    assert within(json.loads((folder / "holdings.json").read_text()), holdings(wespoke))
    goes_on(wespoke)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_released_topics_open_whole_and_go_on(on_kafka, version):
    """No offset is restored, so the worker also reads every command that the release sent."""
    stored = json.loads(gzip.decompress((FORMATS / str(version) / "topics.json.gz").read_bytes()))
    producer = on_kafka.producer()
    for topic, partition, key, value in stored["records"]:
        producer.produce(on_kafka.topic(topic), value and b64decode(value), key, partition)
    producer.flush()
    assert within(stored["holdings"], holdings(on_kafka))
    goes_on(on_kafka)
    assert on_kafka.records("dead-letters") == []


def goes_on(wespoke):
    assert wespoke.lines("agents", "silent")[0]["settings"]["memory"] is False

    wespoke.ingest(OPEN_CALL + ERASED_CALL + OTHER_CALLS)
    settle(wespoke)
    (export,) = wespoke.export(PHONE)
    assert [message["text"] for message in export["messages"]][-2:] == ["<PIN>", "I live in Leeds."]
    assert len(export["messages"]) == len(OPEN_CALL) + 1
    assert {"Maren Holloway", "Welsh", "Leeds"} <= {fact["value"] for fact in export["profile"]["facts"]}
    assert "Zebedee" not in json.dumps(wespoke.export())
    assert "router" in wespoke.run("search", "wifi trouble", "--customer", "crm-1").stdout


def settle(product):
    if isinstance(product, WespokeOnKafka):
        product.drain()


def fill(product):
    product.ingest(OPEN_CALL[:2] + ERASED_CALL + OTHER_CALLS)
    settle(product)
    product.run("items", "add", "crm-1", "fact", "language", "Welsh")
    product.run("link", "crm-1", "maren@example.com")
    product.run("agents", "silent", "memory=false")
    product.run("keys", "create", "bot", "--hide-field", "health")
    product.run("erase", "crm-erased", "--yes")
    settle(product)


def write_store(product, folder):
    fill(product)
    (folder / "holdings.json").write_text(json.dumps(holdings(product), indent=1) + "\n")
    (folder / "store.sqlite.gz").write_bytes(gzip.compress((product.data / "store.sqlite").read_bytes()))


def write_topics(product, folder):
    fill(product)
    held, cluster = holdings(product), product.cluster
    topics = {cluster.name(topic): topic for topic in Topic}
    ends = cluster.end_offsets(cluster.partitions(topics))
    records = [
        (topics[m.topic()], m.partition(), m.key().decode(), m.value() and b64encode(m.value()).decode())
        for m in records_in(cluster, {partition: range(end) for partition, end in ends.items()})
    ]
    stored = json.dumps({"holdings": held, "records": records})
    (folder / "topics.json.gz").write_bytes(gzip.compress(stored.encode()))


def write_fixtures(scratch):
    folder, broker = FORMATS / str(FORMAT_VERSION), Broker(scratch / "broker")
    folder.mkdir(parents=True)
    write_store(Wespoke(scratch / "embedded"), folder)
    try:
        broker.start()
        write_topics(WespokeOnKafka(scratch / "kafka", broker, "wespoke"), folder)
    finally:
        broker.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_fixtures(Path(scratch))
