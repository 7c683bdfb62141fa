"""The LLM stage in embedded mode, with the real masker and tagger and a fake endpoint."""

import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from tests.llm.fake_endpoint import completion, error
from tests.llm.model import SUMMARY, beekeeper, finds_hives, hives, reply, settle, shown
from tests.support.calls import call
from tests.support.embedded import decode
from tests.support.product import eventually
from wespoke.control.edits import Editor
from wespoke_connectors.outage import Outage
from wespoke_schemas.commands import Erase, Extracted
from wespoke_schemas.topics import Topic

END = {"type": "end", "conversation_id": "c1", "timestamp": "2026-06-01T10:09:00Z", "agent_id": "support"}


def stored_text(store):
    return b" ".join(value for _, value in store.tables.scan(Topic.LLM))


def test_the_models_claims_and_story_become_the_memory(with_llm, endpoint):
    store = with_llm().ingest([*beekeeper(), END])
    (record,) = store.export()
    assert hives(record["profile"]) == ["Queenie0", "Queenie1", "Queenie2"]
    assert [(e["summary"], e["outcome"]) for e in record["episodes"]] == [(SUMMARY, "resolved")]
    assert len(store.messages()) == 4
    assert stored_text(store) == b""
    store.ingest([*beekeeper(), END])
    assert len(endpoint.requests) == 1


def test_the_model_sees_only_masked_text_and_no_handle(with_llm, endpoint):
    with_llm().ingest(call("c1", "S: internal note", "C: Please charge my card 4111 1111 1111 1111 for it."))
    (request,) = endpoint.requests
    assert "Please charge my card <" in shown(request)
    assert not any(secret in json.dumps(request) for secret in ("4111", "crm-1", "internal note"))


@pytest.mark.parametrize(
    "turns",
    [
        ["A: good afternoon how can i help", "C: [noise]", "A: hello is anybody there", "C: um"],
        ["C: Hello!", "A: Hi, how can I help?", "C: Thanks, bye.", "A: Goodbye!"],
    ],
)
def test_nothing_to_remember_costs_no_call(with_llm, endpoint, turns):
    assert with_llm().ingest(call("c1", *turns)).profile("crm-1").interaction_count == 1
    assert endpoint.requests == []


def test_a_long_conversation_goes_in_batches_that_each_know_the_story_so_far(with_llm, endpoint):
    store = with_llm().ingest(beekeeper(hives=44))
    assert len(hives(store.export()[0]["profile"])) == 44
    assert [SUMMARY in shown(request) for request in endpoint.requests] == [False, True, True]


def test_a_live_call_is_batched_by_age_and_by_its_end(with_llm, endpoint, clock):
    store, calls_after = with_llm(), []
    for entry in decode([*beekeeper(hives=19), END]):
        store.driver.step([[entry]])
        settle(store)
        calls_after.append(len(endpoint.requests))
        clock.ahead += timedelta(seconds=10)
    assert calls_after == [0] * 12 + [1] * 8 + [2]
    assert len(hives(store.export()[0]["profile"])) == 19


def test_the_context_of_a_silent_conversation_is_dropped_but_its_story_is_not(with_llm, endpoint, clock):
    entries = beekeeper()
    store = with_llm().ingest(entries[:3])
    assert b"Queenie1" in stored_text(store)
    clock.ahead = timedelta(minutes=31)
    store.driver.step([])
    assert stored_text(store) == b""
    store.ingest(entries)
    assert SUMMARY in shown(endpoint.requests[1])
    assert len(hives(store.export()[0]["profile"])) == 3


def test_a_later_conversation_is_shown_an_open_item_and_closes_it(with_llm, endpoint):
    promise = ("refund the deposit", "open_item", "refund", "refund the deposit", "add", "2026-06-05")
    endpoint.script = [
        completion(reply(promise, ("I have asthma", "fact", "health", "asthma"))),
        completion(reply(("money has arrived", "open_item", "refund", "refund the deposit", "end"))),
    ]
    store = with_llm().ingest(call("c1", "C: I have asthma.", "A: I will refund the deposit by Friday."))
    assert [item.due_at for item in store.profile("crm-1").open_items] == [datetime(2026, 6, 5, tzinfo=UTC)]
    store.ingest(call("c2", "C: The money has arrived in my bank.", at="2026-06-08T09:00:00"))
    assert "refund the deposit" in shown(endpoint.requests[1])
    assert "asthma" not in shown(endpoint.requests[1])
    assert store.profile("crm-1").open_items == ()


@pytest.mark.parametrize(
    ("fault", "settings"),
    [(completion(None, refusal="No."), {}), (error(500), {"patience_hours": 0})],
)
def test_the_local_extractor_stands_in_for_a_model_that_gives_nothing(
    with_llm, embedded, endpoint, fault, settings
):
    endpoint.respond = lambda request: fault
    entries = call("c1", "A: Who am I speaking with?", "C: My name is Amara Okafor and I live in Leeds.")
    exported = with_llm(**settings).ingest(entries).export()
    local = embedded().ingest(entries).export()
    assert exported[0]["episodes"] == local[0]["episodes"]
    assert exported[0]["items"] == local[0]["items"] != []


def test_an_outage_loses_nothing_and_the_next_run_catches_up(with_llm, endpoint):
    endpoint.respond = lambda request: error(503)
    store = with_llm()
    with pytest.raises(Outage, match="503"):
        store.ingest(beekeeper())
    assert len(store.messages()) == 4
    endpoint.respond = finds_hives
    assert len(hives(store.ingest([]).export()[0]["profile"])) == 3


def test_a_stuck_call_holds_up_no_other_conversation(with_llm, endpoint):
    endpoint.script = [completion(reply(), hold=threading.Event())]
    store = with_llm(max_age_seconds=0)
    store.driver.step([decode(beekeeper("stuck"))])
    eventually(lambda: endpoint.requests)
    store.driver.step([decode(beekeeper("other", who="crm-2"))])
    eventually(lambda: store.driver.step([]) or store.profile("crm-2").facts)
    assert store.driver.llm.calls_under_way == 1


def test_a_result_that_comes_twice_counts_once(with_llm, monkeypatch):
    results = []
    monkeypatch.setattr(
        "wespoke.extraction.llm.stage.Extracted", lambda *a: results.append(Extracted(*a)) or results[-1]
    )
    store = with_llm().ingest(beekeeper())
    before = list(store.tables.scan(Topic.LEDGER))
    store.store.send(*results)
    assert len(results) == 1
    assert list(store.tables.scan(Topic.LEDGER)) == before


def test_an_erasure_takes_waiting_turns_and_a_call_under_way(with_llm, endpoint):
    release = threading.Event()
    endpoint.respond = lambda request: finds_hives(request, hold=release)
    store = with_llm()
    store.driver.step([decode(beekeeper(hives=30))])
    eventually(lambda: endpoint.requests)
    store.store.send(Erase("default", "external_id:crm-1", datetime.now(UTC)))
    release.set()
    store.ingest([])
    assert (stored_text(store), store.export(), len(endpoint.requests)) == (b"", [], 1)


def test_a_field_that_is_never_stored_reaches_neither_the_store_nor_the_model(with_llm, endpoint):
    store = with_llm(agent={"never_store": ["allergy"]})
    store.ingest(
        call("c1", "C: I keep bees, and the queen is called Queenie1.", "C: I am allergic to sesame.")
    )
    assert hives(store.export()[0]["profile"]) == ["Queenie1"]
    assert "sesame" not in str([endpoint.requests, store.messages(), store.export(), stored_text(store)])


def test_a_deleted_item_leaves_the_context_of_later_calls(with_llm, endpoint):
    entries = beekeeper()
    endpoint.script = [
        completion(reply(("Queenie1", "fact", "hive", "Queenie1"), summary="Queenie1 is theirs."))
    ]
    store = with_llm().ingest(entries[:3])
    (fact,) = store.profile("crm-1").facts
    Editor(store.view(), store.profile("crm-1")).delete(fact.id)
    store.ingest(entries)
    assert "Queenie1" not in shown(endpoint.requests[1])
    assert hives(store.export()[0]["profile"]) == ["Queenie2"]


def test_private_turns_are_no_context_for_shared_ones(with_llm, endpoint):
    entries = call("c1", "C: I keep my diary under the bed.", "C: The VPN guide is in the ops wiki.")
    entries[1]["visibility"] = "shared"
    guide = ("in the ops wiki", "resource", "VPN guide", "ops wiki")
    endpoint.respond = lambda request: completion(reply(guide, ("VPN guide", "resource", "diary", "bed")))
    store = with_llm().ingest(entries)
    assert "diary" not in shown(endpoint.requests[1])
    shared = store.reader.shared_memory("default", "default", datetime.now(UTC))
    assert [(item.key, item.value) for item in shared] == [("VPN guide", "ops wiki")]


def test_the_command_takes_both_endpoints_from_its_settings(wespoke, endpoint):
    embeds = endpoint.respond
    endpoint.respond = lambda request: (embeds if "input" in request else finds_hives)(request)
    wespoke.variables |= {"LLM_MODEL": "m", "LLM_BASE_URL": endpoint.url, "LLM_API_KEY": "sk-1"}
    wespoke.variables |= {
        "EMBEDDING_BACKEND": "openai",
        "EMBEDDING_MODEL": "e",
        "EMBEDDING_BASE_URL": endpoint.url,
    }
    wespoke.ingest(beekeeper())
    assert len(hives(wespoke.profile("crm-1"))) == 3
    assert endpoint.paths == {"/v1/chat/completions", "/v1/embeddings"}
    (found,) = wespoke.lines("search", "--batch", "-", stdin='{"query": "Queenie1.", "kind": "message"}\n')
    assert found["results"][0]["entry_id"] == "c1-2"

    endpoint.respond = lambda request: embeds(request) if "input" in request else error(401)
    failed = wespoke.ingest(beekeeper("c2"), status=1)
    assert "check the API key" in failed.stderr
    assert "Traceback" not in failed.stderr
