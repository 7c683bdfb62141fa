"""The worker on a real broker, seen as a producer and a plain consumer see it."""

import json

import jsonschema
from confluent_kafka import TopicPartition
from confluent_kafka.admin import ConfigResource

from tests.support.broker import ROOT
from tests.support.calls import call, traffic
from tests.support.product import eventually, same_as_embedded
from wespoke_schemas.topics import TOPICS, Topic, handle_key

CARD, PIN, PASSWORD = "4539 1488 0343 6467", "7351", "tangerine"
SECRET_CALL = call(
    "secrets",
    f"C: My card is {CARD}, and I live in Leeds.",
    "A: And your PIN?",
    f"C: {PIN}",
    "A: What is your password?",
    f"C: {PASSWORD}",
)


def test_a_plain_consumer_reads_the_profiles_and_the_export_equals_embedded_mode(on_kafka, embedded):
    entries = traffic(7, conversations=60, callers=12)
    on_kafka.ingest(entries[:150])
    on_kafka.drain()
    on_kafka.ingest(entries[100:])
    on_kafka.drain()
    exports = same_as_embedded(on_kafka, embedded, entries)

    profiles, handles = on_kafka.latest("profiles"), on_kafka.latest("handles")
    assert sorted(profiles) == [f"default/default/{export['profile']['individual_id']}" for export in exports]
    schema = json.loads((ROOT / "schemas/json/profile.json").read_text())
    for profile in profiles.values():
        jsonschema.validate(profile, schema)
        for kind, values in profile["identities"].items():
            owners = {handles[handle_key("default", f"{kind}:{value}")]["individual_id"] for value in values}
            assert owners <= {profile["individual_id"]}

    assert on_kafka.profile("crm-3")["identities"]["external_id"] == ["crm-3"]
    hits = on_kafka.lines("search", "router dropping", "--kind", "message", "--limit", 1, "--json")
    assert "router keeps dropping" in json.dumps(hits)


def test_every_topic_expires_or_is_compacted_within_a_bound(on_kafka):
    cluster = on_kafka.cluster
    cluster.create_topics()
    asked = on_kafka.admin.describe_configs(
        [ConfigResource("topic", cluster.name(topic)) for topic in TOPICS]
    )
    for topic, answer in zip(TOPICS, asked.values(), strict=True):
        config = {name: entry.value for name, entry in answer.result().items()}
        if TOPICS[topic].compacted:
            assert (config["cleanup.policy"], config["max.compaction.lag.ms"]) == ("compact", "86400000")
        else:
            assert (config["retention.ms"], config["message.timestamp.type"]) == (
                "604800000",
                "LogAppendTime",
            )


def test_a_dropped_call_is_remembered_with_no_further_input_and_a_switch_needs_no_restart(on_kafka):
    worker = on_kafka.start("worker", CADENCE_MAX_AGE_SECONDS=0.5)
    on_kafka.ingest(call("dropped", "C: Hello, I need to"))
    eventually(lambda: on_kafka.latest("profiles"))

    on_kafka.run("agents", "support", "memory=false")
    assert "Added" in on_kafka.run("items", "add", "crm-1", "fact", "language", "Welsh").stderr
    assert [fact["value"] for fact in on_kafka.profile("crm-1")["facts"]] == ["Welsh"]
    on_kafka.ingest(call("unheard", "C: hello") + call("heard", "C: hello", agent_id="other"))
    on_kafka.caught_up()
    worker.terminate()
    assert worker.wait() == 0
    recent = on_kafka.profile("crm-1")["recent_interactions"]
    assert sorted(interaction["conversation_id"] for interaction in recent) == ["dropped", "heard"]


def test_sigterm_commits_the_batches_that_were_still_open(on_kafka):
    worker = on_kafka.start("worker", CADENCE_MAX_AGE_SECONDS=3600)
    entries = call("c", "C: Hello, I need to") + call("d", "C: Hello", who="crm-2")
    producer = on_kafka.producer(partitioner="murmur2_random")
    producer.produce(on_kafka.topic("entries"), json.dumps(entries[0]), "c")
    # A bad record behind it on the same partition shows when the entry has been read.
    producer.produce(on_kafka.topic("entries"), b"{", "c")
    producer.flush()
    eventually(lambda: on_kafka.records("dead-letters"))
    assert on_kafka.records("memories") == []
    worker.terminate()
    assert worker.wait() == 0
    assert [
        memory["text"] for memory in on_kafka.latest("memories").values() if memory["kind"] == "message"
    ] == ["Hello, I need to"]
    assert not any(lag.records for lag in on_kafka.lags() if lag.partition.topic == on_kafka.topic("entries"))


def test_poison_records_are_dead_letters_and_secrets_reach_only_the_input(on_kafka):
    good = SECRET_CALL[0]
    poison = {
        "JSON": f"my card is {CARD}".encode(),
        "UTF-8": b'{"text": "\xff\xfe ' + CARD.encode() + b'"}',
        "32,768": json.dumps(good | {"text": f"{CARD} " * 3000}).encode(),
        "": b"[" * 100_000,
        "future": json.dumps(good | {"timestamp": "2999-01-01T00:00:00Z"}).encode(),
        "role": json.dumps(good | {"role": CARD}).encode(),
        "conversation_id": json.dumps(good | {"conversation_id": None}).encode(),
    }
    producer, topic = on_kafka.producer(), on_kafka.topic("entries")
    for value in [*poison.values(), None]:
        producer.produce(topic, value, partition=0)
    for entry in SECRET_CALL:
        producer.produce(topic, json.dumps(entry), partition=entry["seq"] % 2)
    producer.flush()
    log = on_kafka.drain().stderr

    letters = sorted(on_kafka.latest("dead-letters").values(), key=lambda letter: letter["offset"])
    assert [(letter["topic"], letter["partition"], letter["offset"]) for letter in letters] == [
        (topic, 0, offset) for offset in range(len(poison))
    ]
    assert all(cause in letter["cause"] for cause, letter in zip(poison, letters, strict=True))
    assert len(on_kafka.export("crm-1")[0]["messages"]) == len(SECRET_CALL)
    assert on_kafka.lines("search", "card", "--json")
    assert on_kafka.records("rekeyed")

    places = {name: on_kafka.broker.segment_bytes(on_kafka.topic(name)) for name in Topic}
    places |= {str(file): file.read_bytes() for file in on_kafka.data.rglob("*") if file.is_file()}
    places["log"] = log.encode()
    secrets = [CARD, CARD.replace(" ", ""), f'"{PIN}"', f" {PIN}", PASSWORD]
    assert [name for name, held in places.items() if any(s.encode() in held for s in secrets)] == ["entries"]


def test_entries_that_expired_unread_stop_the_worker_loudly(on_kafka):
    on_kafka.variables["BROKER_PARTITIONS"] = 1
    on_kafka.ingest(call("a", "C: one"))
    on_kafka.drain()
    on_kafka.ingest(call("b", "C: two", "C: three"))
    for answer in on_kafka.admin.delete_records([TopicPartition(on_kafka.topic("entries"), 0, 2)]).values():
        answer.result()
    assert "Offsets 1 to 1" in on_kafka.run("worker", "--drain", status=1).stderr


def test_a_wrong_hash_key_or_model_stops_the_start(on_kafka):
    on_kafka.ingest([], SECRET="correct horse")
    assert b"correct horse" not in on_kafka.broker.segment_bytes(on_kafka.topic("control"))
    assert "Set WESPOKE_SECRET" in on_kafka.run("worker", status=1).stderr
    assert "not the hash key" in on_kafka.run("worker", status=1, SECRET="wrong").stderr
    assert (
        "embedding model"
        in on_kafka.run(
            "worker",
            status=1,
            SECRET="correct horse",
            EMBEDDING_BACKEND="sentence-transformers",
            EMBEDDING_MODEL="x",
        ).stderr
    )


def test_reading_a_cluster_without_topics_says_so(on_kafka):
    assert "has no topic" in on_kafka.run("export", status=1).stderr
