import time
from datetime import UTC, datetime, timedelta

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.support.calls import call
from tests.support.product import eventually
from wespoke_schemas.topics import TOPICS, Topic

ZED = {"external_id": "crm-zed", "phone": "+14155550777"}
OUTPUTS = [topic for topic in Topic if topic is not Topic.ENTRIES]


def clean_quickly(on_kafka):
    """Brings the topics' days down to a second."""

    def setting(name):
        return ConfigEntry(name, "1000", incremental_operation=AlterConfigOpType.SET)

    compacted, expiring = ["max.compaction.lag.ms", "delete.retention.ms"], ["retention.ms", "segment.ms"]
    cluster = on_kafka.cluster
    resources = [
        ConfigResource(
            "topic",
            cluster.name(topic),
            incremental_configs=list(map(setting, compacted if spec.compacted else expiring)),
        )
        for topic, spec in TOPICS.items()
    ]
    for answer in on_kafka.admin.incremental_alter_configs(resources).values():
        answer.result()


def test_an_erasure_in_mid_call_holds_under_replay_and_leaves_the_brokers_disk(on_kafka):
    started = (datetime.now(UTC) - timedelta(seconds=30)).replace(tzinfo=None).isoformat()
    earlier = call("zed-call-1", "C: My name is Zebedee Quill and I keep a quokka.", who=ZED)
    ongoing = call("zed-call-2", *["C: The quokka ate my router."] * 8, at=started, who=ZED)
    other = call("other", "C: My name is Bo Lindqvist and my bill is wrong.")
    reader = {"DATA": on_kafka.folder / "reader"}

    worker = on_kafka.start("worker", CADENCE_MAX_AGE_SECONDS=0.2)
    on_kafka.ingest(earlier + other + ongoing[:3])
    on_kafka.caught_up()
    traces = ["Zebedee", "quokka", "zed-call", *ZED.values(), on_kafka.profile("crm-zed")["individual_id"]]
    assert "quokka" in on_kafka.run("search", "quokka", "--json", **reader).stdout

    def holding(places):
        return [name for name, held in places if any(trace.encode() in held for trace in traces)]

    def topics():
        return holding((topic, on_kafka.broker.segment_bytes(on_kafka.topic(topic))) for topic in OUTPUTS)

    def files():
        return holding((file, file.read_bytes()) for file in on_kafka.folder.rglob("*") if file.is_file())

    assert {"profiles", "memories", "ledger", "identities", "conversations"} <= set(topics())
    assert files()
    assert "Erased" in on_kafka.run("erase", ZED["phone"], "--yes").stderr
    on_kafka.ingest(ongoing[3:] + earlier + ongoing + other)
    on_kafka.caught_up()
    worker.terminate()
    assert worker.wait() == 0

    assert "quokka" not in on_kafka.run("search", "quokka", "--json", **reader).stdout
    assert [export["profile"]["identities"]["external_id"] for export in on_kafka.export()] == [["crm-1"]]
    assert files() == []

    clean_quickly(on_kafka)
    producer = on_kafka.producer()

    def cleaned():
        # Kafka drops a tombstone only in a later cleaning, and cleans only where something new was written.
        for topic in (topic for topic in OUTPUTS if TOPICS[topic].compacted and topic is not Topic.CONTROL):
            for partition in (0, 1):
                producer.produce(on_kafka.topic(topic), None, "nudge", partition)
        producer.flush()
        time.sleep(0.5)
        return not topics()

    eventually(cleaned, seconds=180)
    assert len(on_kafka.export(DATA=on_kafka.folder / "fresh")) == 1
