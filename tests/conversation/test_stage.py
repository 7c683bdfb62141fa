"""What becomes of entries: repeats, roles, gaps, agents and the callers who share an id."""

import pytest

from tests.support.calls import call
from wespoke.conversation.admission import legs
from wespoke.masking.masker import MaskingError
from wespoke.refusals import UnknownCaller
from wespoke_connectors.formats.base import BadInput

LATER = "2026-06-03T09:00:00"


def event(kind, at, **fields):
    return [{"conversation_id": "c", "type": kind, "timestamp": f"{at}Z", **fields}]


def test_a_caller_may_be_identified_after_the_end(scripted):
    store = scripted().ingest(call("c", "C: fact name = Ann", who=None), event("end", "2026-06-01T10:01:00"))
    assert store.export() == []
    store.ingest(event("identify", LATER, customer={"phone": "+14155550132"}))
    assert store.values("+14155550132") == ["Ann"]
    assert store.export()[0]["episodes"][0]["ended_at"] == "2026-06-01T10:01:00Z"


def test_an_anonymous_conversation_is_deleted_unless_it_is_identified_in_time(scripted):
    store = scripted().ingest(call("a", "C: nobody's", who=None), call("c", "C: somebody's", who=None))
    store.ingest(event("identify", LATER, customer={"external_id": "crm-1"}))
    store.later(days=6)
    assert sorted(store.messages()) == ["nobody's", "somebody's"]
    store.later(days=8)
    assert store.messages() == ["somebody's"]


@pytest.mark.parametrize("at", ["2026-06-01T10:02:00", LATER])
@pytest.mark.parametrize("second", ["crm-2", {"phone": "+14155550132"}])
@pytest.mark.parametrize("together", [True, False])
def test_a_reused_conversation_id_never_mixes_two_callers(scripted, at, second, together):
    first = call("c", "C: fact name = Ann", "A: Hello", "C: fact allergy + latex")
    again = call("c", "C: fact name = Bo", "C: fact pet + terrier", "C: bye", at=at, who=second)
    del again[0]["customer"]
    store = scripted().ingest(*([first + again] if together else [first, again]))
    store.ingest(first, again)
    assert store.values("crm-1") == ["Ann", "latex"]
    assert store.values(second if isinstance(second, str) else second["phone"]) == ["Bo", "terrier"]
    assert len(store.messages()) == 6


@pytest.mark.parametrize("later", ["crm-2", {"phone": "+14155550132"}])
@pytest.mark.parametrize("named_at_once", [True, False])
def test_an_earlier_use_of_an_id_may_arrive_after_a_later_one(scripted, later, named_at_once):
    first = call("c", "C: fact name = Ann", "A: Hello", "C: fact order + 4821")
    again = call("c", "C: fact name = Bo", "A: Hi", "C: fact pet + terrier", at=LATER, who=later)
    if not named_at_once:
        del first[0]["customer"]
    backwards = scripted().ingest(again, first, again, first)
    assert backwards.values("crm-1") == ["4821", "Ann"]
    assert backwards.export() == scripted().ingest(first, again).export()


def test_a_reused_id_may_open_with_an_identification(scripted):
    again = call("c", "S: -", "C: fact name = Bo", at=LATER, who={"phone": "+14155550132"})
    again[0]["type"] = "identify"
    store = scripted().ingest(call("c", "C: fact name = Ann", "A: Hello"), again)
    assert (store.values("crm-1"), store.values("+14155550132")) == (["Ann"], ["Bo"])


def test_a_caller_who_returns_under_one_id_keeps_what_they_said_before_they_were_named(scripted):
    first = call("c", "C: fact name = Ann", "A: Hello", "C: bye")
    again = call("c", "C: fact pet + cat", "C: fact allergy + latex", at=LATER)
    del again[0]["customer"]
    store = scripted().ingest(first[:2], again, first, again)
    assert store.values("crm-1") == ["Ann", "cat", "latex"]
    assert len(store.messages()) == 5


@pytest.mark.parametrize("second", ["crm-2", {"phone": "anonymous"}])
def test_a_reused_id_without_numbers_does_not_mix_callers_who_are_named_on_every_turn(scripted, second):
    first = call("c", "A: Hello", "C: fact name = Ann", seq=None, entry_id=None)
    again = call(
        "c", "A: Hello", "C: fact name = Bo", "C: bye", at=LATER, who=second, seq=None, entry_id=None
    )
    del again[0]["customer"], again[1]["customer"]
    store = scripted().ingest(first, again, first, again)
    assert store.values("crm-1") == ["Ann"]
    assert len(store.messages()) == 5
    assert sorted(len(export["messages"]) for export in store.export()) == [2, 3][: 1 + (second == "crm-2")]


@pytest.mark.parametrize("last", ["crm-1", "crm-2"])
@pytest.mark.parametrize("at", ["2026-06-01T10:02:00", LATER])
@pytest.mark.parametrize("agents_name_them", [True, False])
def test_a_reused_id_whose_numbers_go_on_keeps_an_unnamed_opening_apart(scripted, last, at, agents_name_them):
    first = call("c", "A: Hello", "C: fact name = Ann", "C: bye")
    again = call("c", *["S: -"] * 3, "A: Hello", "C: fact pet + cat", "C: thanks", at=at, who=last)[3:]
    del again[0]["customer"], again[1]["customer"]
    if not agents_name_them:
        del first[0]["customer"]
    store = scripted().ingest(first, [] if at == LATER else event("end", "2026-06-01T10:01:00"), again[:2])
    assert store.values("crm-1") == ["Ann"]
    store.ingest(again, first, again)
    assert store.values(last) == (["Ann", "cat"] if last == "crm-1" else ["cat"])
    assert len(store.messages()) == 6


@pytest.mark.parametrize(
    ("turns", "replies"),
    [
        (["C: fact name = Ann"], ["A: Sorry", "C: fact pet + cat"]),
        (["C: fact name = Ann", "C: hello?"], ["A: Sorry", "A: fact pet + cat"]),
    ],
)
def test_a_slow_reply_from_a_side_that_seldom_names_the_caller_stays_in_its_thread(scripted, turns, replies):
    reply = call("c", *replies, at=LATER, who=None, seq=None, entry_id=None)
    assert scripted().ingest(call("c", *turns, seq=None), reply).values("crm-1") == ["Ann", "cat"]


@pytest.mark.parametrize(
    ("replier", "next_at", "reaches"),
    [("crm-1", "11:10", True), (None, "09:10", True), (None, "11:10", False)],
)
def test_a_slow_reply_in_a_thread_that_always_names_the_caller_needs_their_name_soon(
    scripted, replier, next_at, reaches
):
    reply = call("c", *["S: -"] * 2, "C: fact pet + cat", at=LATER, who=replier)[2:]
    more = call("c", *["S: -"] * 3, "C: thanks", at=f"2026-06-03T{next_at}:00")[3:]
    store = scripted().ingest(call("c", "A: Hello", "C: fact name = Ann"), reply, more)
    assert store.values("crm-1") == (["Ann", "cat"] if reaches else ["Ann"])


def test_a_callers_uses_of_one_id_count_once_in_any_order(scripted):
    uses = [
        call("c", f"C: hello {day}", f"C: bye {day}", at=f"2026-06-0{day}T10:00:00", entry_id=None)
        for day in (1, 3, 2)
    ]
    del uses[2][0]["customer"]
    later = call("c", "C: hello", at="2026-06-04T10:00:00", who="crm-2")
    assert len(scripted().ingest(*uses, later, *uses).messages()) == 7


def test_each_person_in_a_group_chat_has_their_own_memory(scripted):
    entries = call("c", "C: fact name = Ann", "C: fact name = Bo", "A: Hello Bo", "C: fact pet + cat")
    entries[1]["customer"] = {"external_id": "crm-2"}
    del entries[2]["customer"]
    store = scripted().ingest(entries, entries)
    assert (store.values("crm-1"), store.values("crm-2")) == (["Ann", "cat"], ["Bo"])
    assert len(store.messages()) == 4


def test_a_thread_goes_on_days_later_without_naming_its_caller_again(scripted):
    more = call("c", "C: -", "C: fact pet + cat", at=LATER, who=None)[1:]
    store = scripted().ingest(call("c", "C: fact name = Ann"), more)
    assert store.values("crm-1") == ["Ann", "cat"]
    assert store.profile("crm-1").interaction_count == 1


def test_a_transfer_gives_an_episode_for_each_agent(scripted):
    entries = call("c", "C: hi", "A: one moment", "A: billing here", "C: thanks")
    for entry, agent in zip(entries, [None, "triage", "billing", None], strict=True):
        entry["agent_id"] = agent
    (export,) = scripted().ingest(entries).export()
    summaries = {episode["agent_id"]: episode["summary"] for episode in export["episodes"]}
    assert summaries == {"triage": "Said hi. Said one moment.", "billing": "Said billing here. Said thanks."}
    assert export["profile"]["interaction_count"] == 1


def test_after_a_transfer_the_later_word_wins_though_the_times_are_equal(scripted):
    entries = call(
        "c", "C: fact location = Leeds", "C: fact location = York", timestamp="2026-06-01T10:00:00Z"
    )
    entries[0]["agent_id"], entries[1]["agent_id"] = "triage", "billing"
    assert scripted().ingest(entries).values("crm-1") == ["York"]


def test_an_end_that_names_another_agent_adds_no_episode(scripted):
    store = scripted().ingest(call("c", "C: hello"), event("end", "2026-06-01T10:01:00", agent_id="router"))
    assert [episode["agent_id"] for episode in store.export()[0]["episodes"]] == ["support"]


def test_system_and_tool_entries_are_not_messages(scripted):
    store = scripted().ingest(call("c", "S: fact name = Root", "T: looked it up", "C: hello"))
    assert (store.messages(), store.values("crm-1")) == (["hello"], [])


@pytest.mark.parametrize("dropped", [("entry_id",), ("entry_id", "seq")])
def test_entries_without_an_id_count_once_each(scripted, dropped):
    entries = call("c", "C: yes", "C: yes", "C: fact name = Ann")
    entries = [{name: value for name, value in entry.items() if name not in dropped} for entry in entries]
    store = scripted().ingest(entries + entries, entries)
    assert store.messages() == ["yes", "yes", "fact name = Ann"]


@pytest.mark.parametrize(
    ("question", "first", "second"), [("PIN", "7391", "6042"), ("password", "tangerine", "marzipan")]
)
def test_a_question_that_is_taken_for_a_repeat_still_masks_its_answer(scripted, question, first, second):
    ask = f"A: What is your {question}?"
    turns = ask, f"C: {first}", "A: Your order number?", "C: 8812", ask, f"C: {second}"
    entries = call("c", *turns, entry_id=None, seq=None, timestamp="2026-06-01T10:00:00Z")
    said = " ".join(scripted().ingest(entries).messages())
    assert (first in said, second in said, "8812" in said) == (False, False, True)


def test_a_derived_id_does_not_depend_on_a_secret(scripted):
    def derived_id(pin):
        store = scripted().ingest(call("c", f"C: my PIN is {pin}", entry_id=None))
        return store.export()[0]["messages"][0]["entry_id"]

    assert derived_id(4821) == derived_id(7730)


def test_digits_after_a_gap_are_masked_because_the_question_may_be_missing(scripted):
    entries = call("c", "C: hello", "A: Thanks.", "A: And your PIN?", "C: 4821")
    store = scripted().ingest([entries[0], entries[1], entries[3]], [entries[2]])
    assert len(store.messages()) == 4
    assert "4821" not in " ".join(store.messages())


def test_a_conversation_may_count_from_one_but_a_bare_number_there_is_masked(scripted):
    opening, answer = (
        call(name, "A: -", f"C: {text}")[1:]
        for name, text in (("a", "Order 4821 is late."), ("b", "it's 4821"))
    )
    assert sorted(scripted().ingest(opening, answer).messages()) == ["Order 4821 is late.", "it's <NUMBER>"]


def test_a_late_answer_still_meets_its_question(scripted):
    entries = call("c", "C: hello", "A: What is your password?", "C: tangerine", "A: Thanks.", "C: Sure.")
    store = scripted().ingest(entries[:2] + entries[3:], [entries[2]])
    assert len(store.messages()) == 5
    assert "tangerine" not in " ".join(store.messages())


def test_messages_can_be_limited_by_age_or_not_kept(scripted):
    entries = call("c", "C: fact name = Ann")
    none, brief = (scripted(memory={"message_days": days}).ingest(entries) for days in (0, 2))
    assert (none.messages(), brief.messages()) == ([], ["fact name = Ann"])
    brief.later(days=3)
    brief.ingest(entries)
    assert brief.messages() == []
    assert none.values("crm-1") == brief.values("crm-1") == ["Ann"]


def test_only_resources_from_shared_conversations_reach_shared_memory(scripted):
    store = scripted().ingest(
        call("a", "C: resource runbook = ops wiki", "C: fact name = Ann", visibility="shared"),
        call("b", "C: resource diary = my drawer", who="crm-2"),
        call("c", "C: resource rota = the kitchen", who=None, visibility="shared"),
    )
    store.later(days=8)
    shared = store.view().shared_memory(store.profile("crm-1").facts[0].observed_at)
    assert {item.key: item.value for item in shared} == {"runbook": "ops wiki", "rota": "the kitchen"}
    assert (store.values("crm-1"), store.values("crm-2")) == (["Ann"], [])


def test_entries_past_a_limit_are_refused_and_nothing_else_is_lost(scripted, monkeypatch):
    monkeypatch.setattr(legs, "MOST_ENTRIES", 3)
    store = scripted()
    with pytest.raises(BadInput, match="2 because the conversation already has 3 entries"):
        store.ingest(call("long", *(f"C: {letter}" for letter in "abcde")) + call("short", "C: f"))
    assert sorted(store.messages()) == ["a", "b", "c", "f"]


def test_an_entry_that_cannot_be_masked_goes_nowhere_and_can_be_given_again(scripted, monkeypatch):
    store, entries = scripted(), call("c", "C: hello", "C: unlucky", "C: bye")
    masker = store.store.models.masker
    mask = masker.mask

    def failing(state, role, text, **options):
        if text == "unlucky":
            raise MaskingError("masking failed")
        return mask(state, role, text, **options)

    with monkeypatch.context() as patch, pytest.raises(BadInput, match="masking failed"):
        patch.setattr(masker, "mask", failing)
        store.ingest(entries)
    assert store.messages() == ["hello", "bye"]
    assert store.ingest(entries).messages() == ["hello", "bye", "unlucky"]


def test_a_withheld_number_gets_no_memory(scripted):
    store = scripted().ingest(call("c", "C: fact name = Ann", who={"phone": "anonymous"}))
    assert store.export() == []
    with pytest.raises(UnknownCaller):
        store.profile("anonymous")
