from datetime import UTC, datetime, timedelta

import pytest
from msgspec import json

from tests.support.calls import call
from tests.support.embedded import AT
from wespoke.access.grant import Grant
from wespoke.control import audit, people
from wespoke.control.edits import Editor
from wespoke.refusals import Forbidden, NotFound
from wespoke_connectors.formats.base import BadInput

ADMIN = Grant(role="admin")
OLD = call("old", "C: fact address = Foundry Road", at="2026-05-01T10:00:00")
NEW = call("new", "C: fact address = Quay Street", "A: Quay Street, noted", "C: fact allergy + latex")


def soon():
    return (datetime.now(UTC) + timedelta(minutes=5)).replace(tzinfo=None).isoformat()


@pytest.fixture
def store(scripted):
    return scripted().ingest(OLD, NEW)


def editor(store, who="crm-1", **grant):
    view = store.view(**grant)
    return Editor(view, view.profile(view.find(who), AT))


def item_id(store, key):
    return next(item.id for item in store.profile("crm-1").items() if item.key == key)


def test_an_edit_survives_a_replay_and_yields_to_the_callers_later_word(store):
    editor(store).change(item_id(store, "address"), "Mill Lane")
    assert store.ingest(OLD, NEW).values("crm-1") == ["Mill Lane", "latex"]
    assert [item["value"] for item in store.export()[0]["history"]] == ["Foundry Road", "Quay Street"]
    assert store.profile("crm-1").interaction_count == 2
    assert store.ingest(call("later", "C: fact address = Hill Top", at=soon())).values("crm-1") == [
        "Hill Top",
        "latex",
    ]


def test_a_deleted_item_leaves_no_trace_and_stays_deleted(store):
    editor(store).delete(item_id(store, "address"))
    store.ingest(OLD, NEW).store.scrub()
    assert store.values("crm-1") == ["latex"]
    assert store.messages() == ["fact allergy + latex"]
    assert [episode["summary"] for episode in store.export()[0]["episodes"]] == [
        "",
        "Said fact allergy + latex.",
    ]
    assert b"Quay" not in store.disk()
    assert b"Foundry" not in store.disk()


def test_deleting_an_item_takes_what_it_replaced_under_another_key_and_nothing_else(scripted):
    wishes = "C: preference billing + paper bills", "C: do_not request + paper bills"
    pets = "C: fact pet + dog", "C: fact pet + dog Rex", "C: fact pet + parrot"
    store = scripted().ingest(call("c", *wishes, *pets))
    for value in ("paper bills", "parrot"):
        editor(store).delete(next(item.id for item in store.profile("crm-1").items() if item.value == value))
    assert store.values("crm-1") == ["dog Rex"]
    assert store.messages() == ["fact pet + dog", "fact pet + dog Rex"]


def test_an_earlier_call_that_arrives_late_does_not_bring_a_deleted_item_back(store):
    editor(store).delete(item_id(store, "allergy"))
    store.ingest(call("straggler", "C: fact allergy + latex"))
    assert store.values("crm-1") == ["Quay Street"]
    assert "latex" in store.ingest(call("later", "C: fact allergy + latex", at=soon())).values("crm-1")


def test_an_open_item_can_be_added_and_closed(store):
    editor(store).add("open_item", "Call back", "about the bill", due_at=AT)
    assert [(item.key, item.due_at) for item in store.profile("crm-1").open_items] == [("call_back", AT)]
    editor(store).close(item_id(store, "call_back"))
    assert store.profile("crm-1").open_items == ()


def test_an_operators_words_are_masked(store):
    editor(store).add("fact", "payment", "card 4111 1111 1111 1111")
    assert "card <CARD>" in store.values("crm-1")
    assert b"4111" not in json.encode(store.export())


def test_a_rewritten_summary_stands_until_the_next_conversation(store):
    editor(store).rewrite("Be gentle.", ["bereavement"])
    assert (store.profile("crm-1").summary, store.profile("crm-1").topics) == ("Be gentle.", ("bereavement",))
    limited = store.view(kinds=frozenset({"fact"}))
    assert "gentle" not in limited.profile(limited.find("crm-1"), AT).summary
    store.ingest(call("later", "C: hello", at=soon()))
    assert "gentle" not in store.profile("crm-1").summary


def test_an_edit_follows_its_caller_through_a_merge(scripted):
    store = scripted().ingest(call("a", "C: hi", who={"phone": "+14155550132"}), call("b", "C: hi"))
    editor(store, "+14155550132").add("fact", "language", "Welsh")
    people.link(store.store, ADMIN, store.view().find("crm-1"), "+14155550132")
    assert store.values("crm-1") == ["Welsh"]


def test_shared_memory_can_be_edited(store):
    Editor(store.view(), None).add("resource", "runbook", "old wiki")
    Editor(store.view(), None).add("resource", "runbook", "new wiki")
    (item,) = store.view().shared_memory(AT)
    assert item.value == "new wiki"
    Editor(store.view(), None).delete(item.id)
    assert store.view().shared_memory(AT) == []


def test_edits_respect_the_grant(store):
    with pytest.raises(Forbidden):
        editor(store, role="agent")
    limited = editor(store, hidden_fields=frozenset({"allergy"}))
    with pytest.raises(NotFound):
        limited.delete(item_id(store, "allergy"))
    with pytest.raises(Forbidden):
        limited.add("fact", "allergy", "none")
    with pytest.raises(Forbidden, match="blanked"):
        limited.change(item_id(store, "address"), "opposite the … works")
    with pytest.raises(BadInput, match="300 characters"):
        limited.add("fact", "motto", "x" * 301)


def test_clearing_an_agent_leaves_the_others_and_holds_under_replay(scripted):
    calls = call("a", "C: fact name = Ann", agent_id="a"), call("b", "C: fact pet + cat", agent_id="b")
    store = scripted().ingest(*calls, call("c", "C: fact name = Bo", agent_id="a", space="other"))
    people.clear(store.store, ADMIN, agent_id="a")
    assert store.ingest(*calls).values("crm-1") == ["cat"]
    people.clear(store.store, ADMIN, pool="default")
    assert [export["profile"]["space"] for export in store.ingest(*calls).export()] == ["other"]


def test_deleting_the_last_profile_forgets_the_handles_but_not_the_next_call(store):
    people.delete_profile(store.view(), store.profile("crm-1"))
    assert b"crm-1" not in store.disk()
    more = call("new", "C: -", "C: -", "C: -", "C: fact pet + cat")[3:]
    assert store.ingest(NEW, more).values("crm-1") == ["cat"]


def test_the_rest_of_a_cleared_call_is_not_kept_where_no_erasure_would_find_it(scripted):
    entries = call("c", "C: hello", "C: fact pet + zebrafish")
    del entries[1]["customer"]
    store = scripted().ingest(entries[:1])
    people.delete_profile(store.view(), store.profile("crm-1"))
    store.ingest(entries[1:])
    people.erase(store.store, ADMIN, "crm-1")
    assert b"zebrafish" not in store.disk()


def test_the_audit_log_says_who_did_what_and_holds_no_content(store):
    individual_id = store.view().find("crm-1")
    editor(store, actor="key-7").change(item_id(store, "address"), "Mill Lane")
    people.erase(store.store, ADMIN, "crm-1")
    entries = list(audit.entries(store.store, ADMIN))
    assert [(entry.actor, entry.action) for entry in entries] == [("key-7", "edit"), ("cli", "erase")]
    assert {entry.subject for entry in entries} == {audit.subject_of(store.store, "default", individual_id)}
    assert not any(word in json.encode(entries).decode() for word in ("Mill", "crm-1", individual_id))


def test_an_operators_value_is_masked_as_its_key_suggests(store):
    editor(store).add("entity", "order", "48213")
    editor(store).change(item_id(store, "order"), "48231")
    editor(store).add("fact", "Mothers maiden name", "Kowalski")
    editor(store).add("fact", "cvv", "737")
    assert store.values("crm-1") == ["48231", "<CVV>", "<SECURITY_ANSWER>", "Quay Street", "latex"]


def test_an_edit_follows_a_call_that_is_dated_ahead_of_the_clock(scripted):
    ahead = call("c", "C: fact location = York", "C: open_item callback + call back", at=soon())
    store = scripted().ingest(ahead)
    editor(store).close(item_id(store, "callback"))
    editor(store).change(item_id(store, "location"), "Hull")
    editor(store).rewrite("Be gentle.")
    assert (store.values("crm-1"), store.profile("crm-1").summary) == (["Hull"], "Be gentle.")


def test_edits_stay_with_their_caller_when_a_merge_is_undone(scripted):
    store = scripted().ingest(call("a", "C: hi"), call("b", "C: open_item callback + call back", who="crm-2"))
    people.link(store.store, ADMIN, store.view().find("crm-1"), "crm-2")
    editor(store).close(item_id(store, "callback"))
    Editor(store.view(), store.profile("crm-2"), "crm-2").add("fact", "health", "epilepsy")
    people.unlink(store.store, ADMIN, store.view().find("crm-1"), "crm-2")
    assert (store.values("crm-1"), store.values("crm-2")) == ([], ["epilepsy"])


def test_a_deleted_fact_goes_from_the_open_items_that_quote_it(store):
    visit, bill = (
        "C: open_item visit + send a plumber to Quay Street",
        "C: open_item promise + email the bill",
    )
    store.ingest(call("a", "C: open_item promise + post a key to Foundry Road", at="2026-05-02T10:00:00"))
    editor(store).close(item_id(store, "promise"))
    store.ingest(call("b", visit, bill))
    editor(store).delete(item_id(store, "address"))
    assert store.values("crm-1") == ["email the bill", "latex", "send a plumber to …"]
    assert not any(word in store.disk() for word in (b"Quay", b"Foundry"))


def test_deleting_a_fact_blanks_a_do_not_and_leaves_words_that_only_mean_alike(scripted):
    facts = "C: fact address = Mill Lane", "C: fact device + Samsung phone"
    store = scripted().ingest(
        call(
            "c", *facts, "C: do_not contact + post to Mill Lane", "A: open_item callback + call or phone back"
        )
    )
    for key in ("address", "device"):
        editor(store).delete(item_id(store, key))
    assert store.values("crm-1") == ["call or phone back", "post to …"]


def test_deleting_a_fact_reopens_no_promise_whose_closing_quoted_it(embedded):
    store = embedded().ingest(
        call("a", "C: I was charged twice.", "A: I will refund you within five days."),
        call("b", "C: The refund for order 48213 arrived, thanks.", at="2026-06-09T10:00:00"),
    )
    editor(store).delete(item_id(store, "order"))
    assert store.values("crm-1") == []
    assert [past["key"] for past in store.export()[0]["history"]] == ["refund"]
    assert b"48213" not in store.disk()


def test_deleting_an_edited_item_takes_its_earlier_values(store):
    editor(store).change(item_id(store, "address"), "Mill Lane")
    editor(store).rewrite("Lives in Quay Street.")
    editor(store).delete(item_id(store, "address"))
    assert (store.export()[0]["history"], store.messages()) == ([], ["fact allergy + latex"])
    assert "Quay" not in store.profile("crm-1").summary


def test_an_operator_can_shorten_a_value(store):
    editor(store).add("fact", "address", "Flat 2, Quay Street")
    editor(store).add("fact", "address", "Quay Street")
    assert store.values("crm-1") == ["Quay Street", "latex"]


def test_a_call_ahead_of_the_clock_does_not_lift_an_edit_of_something_else(store):
    store.ingest(call("ahead", "C: fact pet + cat", at=soon()))
    editor(store).add("fact", "address", "Mill Lane")
    store.ingest(call("later", "C: fact address = Hill Top", at=datetime.now(UTC).isoformat()))
    assert "Hill Top" in store.values("crm-1")
