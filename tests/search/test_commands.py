"""`search`, `patterns` and `reindex` as a user runs them, embedded and on Kafka."""

import json

import pytest

from tests.llm.fake_endpoint import error
from tests.support.calls import call
from tests.support.product import READ_AT, eventually
from wespoke.store import open_store
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.topics import Topic

ROUTER = call("a", "C: My router keeps dropping the connection.", "A: Please restart it.")
REFUND = call("b", "C: I want a refund for the kettle.", "A: It is on its way.", who="881")
MORE = call("a", "C: ", "C: ", "C: The router is now smoking.")[2:]


def found(product, query, *options, **variables):
    (answer,) = product.lines("search", query, "--json", "--at", READ_AT, *options, **variables)
    return answer["results"]


def first(product, query, **variables):
    return found(product, query, "--kind", "message", **variables)[0]["entry_id"]


def other_model(endpoint):
    return {"EMBEDDING_BACKEND": "openai", "EMBEDDING_MODEL": "bags", "EMBEDDING_BASE_URL": endpoint.url}


def test_ingest_leaves_the_index_ready_and_commands_work_beside_a_process_that_has_it_open(wespoke):
    wespoke.ingest(ROUTER)
    with open_store(wespoke.settings) as store:
        assert store.tables.unindexed(1) == (0, [])
        store.index.update()
        wespoke.ingest(REFUND)
        shown = wespoke.run("search", "money back", "--customer", "881", "--kind", "message", "--limit", 1)
        assert shown.stdout.splitlines()[1:] == ["       I want a refund for the kettle."]
        store.index.update()
        (answer,) = wespoke.lines("patterns", "refund for my kettle", "--json", "--at", "2026-06-02")
        assert (len(answer["similar"]), answer["recent_callers"]) == (1, 1)
        assert wespoke.run("patterns").stdout == "No issue is rising.\n"


def test_a_batch_gets_a_line_for_each_line_good_or_bad(wespoke):
    wespoke.ingest(ROUTER + REFUND)
    requests = [
        {"query": "wifi", "customer": "crm-1", "kind": "message", "limit": 1},
        {"query": "wifi", "customer": 881, "kind": None},
        {"query": "wifi", "customer": "stranger"},
        {"query": "wifi", "customer": ""},
        {"query": "wifi", "kind": "messages"},
        {"customer": "crm-1"},
    ]
    good = "\ufeff" + "".join(json.dumps(request) + "\r\n" for request in requests[:4])
    assert len(wespoke.lines("search", "--batch", "-", stdin=good)) == 4
    text = (
        good
        + "".join(json.dumps(request) + "\n" for request in requests[4:])
        + '{"query"\n{"query": "kettle"}'
    )
    answers = wespoke.lines("search", "--batch", "-", stdin=text, status=1)
    assert [hit["entry_id"] for hit in answers[0]["results"]] == ["a-0"]
    assert {hit["conversation_id"] for hit in answers[1]["results"]} == {"b"}
    assert [(answer["results"], "error" in answer) for answer in answers[2:7]] == [([], True)] * 5
    assert answers[7]["results"][0]["conversation_id"] == "b"


def test_ingest_succeeds_while_the_server_is_down_and_search_catches_up(wespoke, qdrant):
    wespoke.variables["QDRANT_URL"], qdrant.down = qdrant.url, True
    assert "will be indexed" in wespoke.ingest(ROUTER).stderr
    assert "Qdrant answered 503" in wespoke.run("search", "wifi", status=1).stderr
    qdrant.down = False
    assert first(wespoke, "wifi") == "a-0"


def test_a_new_model_is_refused_until_a_reindex_has_finished(wespoke, endpoint):
    wespoke.ingest(ROUTER + REFUND)
    exported, new = wespoke.export(), other_model(endpoint)
    assert "wespoke reindex" in wespoke.run("search", "router", status=1, **new).stderr

    endpoint.script = [error(401)]
    wespoke.run("reindex", status=1, **new)
    assert first(wespoke, "wifi") == "a-0"
    endpoint.script = [endpoint.respond({"input": ["a"]}), error(401)]
    wespoke.run("reindex", status=1, **new)
    assert "unfinished" in wespoke.run("search", "router", status=1).stderr

    wespoke.run("reindex", **new)
    assert wespoke.export(**new) == exported
    wespoke.ingest(MORE, **new)
    assert first(wespoke, "now smoking. My card is 4111 1111 1111 1111", **new) == "a-2"
    assert "4111" not in json.dumps(endpoint.requests)
    assert len(found(wespoke, "router", "--kind", "episode", **new)) == 2


def test_a_process_from_before_a_change_of_model_writes_nothing(wespoke, embedded, endpoint):
    running = embedded().ingest(ROUTER)
    wespoke.run("reindex", DATA=running.settings.data, **other_model(endpoint))
    with pytest.raises(StoreRefused, match="indexed with the embedding model bags"):
        running.ingest(REFUND)


def test_on_kafka_each_reader_builds_its_own_index_also_after_a_change_of_model(on_kafka, endpoint):
    on_kafka.ingest(ROUTER + REFUND)
    on_kafka.drain()
    assert first(on_kafka, "wifi") == "a-0"
    new = other_model(endpoint)
    on_kafka.run("reindex", DATA=on_kafka.folder / "operator", **new)
    assert not (on_kafka.folder / "operator/reindex").exists()
    on_kafka.ingest(MORE)
    on_kafka.drain(**new)
    assert first(on_kafka, "now smoking.", **new) == "a-2"
    assert len(found(on_kafka, "router", "--kind", "episode", **new)) == 2


def test_on_kafka_the_workers_feed_a_server_and_wait_for_it_alone(on_kafka, qdrant, endpoint):
    on_kafka.variables["QDRANT_URL"], qdrant.down = qdrant.url, True
    on_kafka.ingest(ROUTER + REFUND)
    worker = on_kafka.start("worker", CADENCE_MAX_AGE_SECONDS=0.1)
    eventually(lambda: qdrant.refused and len(on_kafka.latest(Topic.PROFILES)) == 2)
    assert "Stop the workers" in on_kafka.run("reindex", status=1).stderr
    qdrant.down = False
    eventually(lambda: qdrant.points() == len(on_kafka.latest(Topic.MEMORIES)))
    worker.terminate()
    assert worker.wait() == 0
    assert first(on_kafka, "wifi") == "a-0"

    before = qdrant.collections()
    on_kafka.run("reindex", **other_model(endpoint))
    assert len(qdrant.collections()) == 1
    assert qdrant.collections() != before
    assert first(on_kafka, "refund", **other_model(endpoint)) == "b-0"
