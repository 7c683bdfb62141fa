"""One conversation, written in each format and ingested twice, gives the same profile."""

import json

import pytest
from click.testing import CliRunner
from confluent_kafka.admin import AdminClient, NewTopic

from tests.formats.vendors import NOW, SOURCES, START, as_lines, body
from wespoke.cli.main import main
from wespoke_schemas.topics import Topic

PARTS = ("facts", "preferences", "open_items", "entities", "do_not")


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """What is remembered from each source, which has a space of its own in one store."""
    data = str(tmp_path_factory.mktemp("store"))

    def run(*arguments, stdin=None):
        result = CliRunner().invoke(main, [*arguments, "--data", data], input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    for source, (_, payloads) in SOURCES.items():
        # The default time stands in for the time of receipt, which live voice goes by.
        defaults = ("--default", "space", source, "--default", "timestamp", START.isoformat())
        run("ingest", "-", *defaults, stdin=as_lines(payloads() * 2))
    records = [json.loads(line) for line in run("export", "--at", NOW.isoformat()).splitlines()]
    return {source: [one for one in records if one["profile"]["space"] == source] for source in SOURCES}


def memory(record):
    """The profile less what differs by its nature: ids, handles, channel and the time to the second."""
    profile = record["profile"]
    items = {
        (
            part,
            item["key"],
            item["value"],
            round(item["confidence"], 2),
            item.get("due_at"),
            len(item["evidence"]),
        )
        for part in PARTS
        for item in profile[part]
    }
    outcomes = [interaction["outcome"] for interaction in profile["recent_interactions"]]
    return items, profile["topics"], profile["interaction_count"], outcomes


def test_the_conversation_is_worth_remembering(exports):
    (record,) = exports["native"]
    items, _, interactions, _ = memory(record)
    assert len(items) >= 3
    assert interactions == 1


@pytest.mark.parametrize("source", [source for source in SOURCES if source != "native"])
def test_the_same_profile(exports, source):
    assert [memory(record) for record in exports[source]] == [memory(exports["native"][0])]


def test_vendors_topics_without_keys_give_the_same_profile(exports, on_kafka):
    """These sources name different callers, so each makes a profile of its own."""
    sources = ("twilio transcription", "openai", "slack")
    producer, topics = on_kafka.producer(), {}
    for source in sources:
        format, payloads = SOURCES[source]
        topic = f"{on_kafka.topic(Topic.ENTRIES)}-{format}"
        topics[topic] = format
        admin = AdminClient({"bootstrap.servers": on_kafka.broker.address})
        admin.create_topics([NewTopic(topic, 1 + len(topics))])[topic].result()
        for payload in payloads() * 2:
            producer.produce(topic, body(payload), partition=1)
    assert producer.flush(30) == 0
    table = ", ".join(f'"{topic}" = "{format}"' for topic, format in topics.items())
    (on_kafka.folder / "wespoke.toml").write_text(f"[input]\ntopics = {{ {table} }}\n")
    on_kafka.drain()
    records = on_kafka.lines("export", "--at", NOW.isoformat())
    assert [memory(record) for record in records] == [memory(exports["native"][0])] * len(sources)
