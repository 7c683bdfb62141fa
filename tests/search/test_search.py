"""What a search finds, and for whom. Claims are scripted; the embedding model is the real one."""

from datetime import timedelta

import pytest

from tests.support.calls import call
from tests.support.embedded import AT
from wespoke.control.edits import Editor
from wespoke.recall.search.searcher import Query, Searcher
from wespoke.recall.viewer import Viewer
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.topics import Topic

OPERATOR = Viewer("default", operator=True)


class Searchable:
    def __init__(self, product):
        self.product, self.store = product, product.store

    def ingest(self, *calls):
        self.product.ingest([entry for entries in calls for entry in entries])
        self.store.index.update()
        return self

    def search(self, text, who="crm-1", viewer=OPERATOR, **options):
        individual_id = who and self.product.reader.find(viewer.space, who)[1]
        query = Query(text, viewer, individual_id, **{"at": AT} | options)
        return Searcher(self.store, self.store.models.embedder).search(query)

    def texts(self, *arguments, **options):
        return [hit.text for hit in self.search(*arguments, **options)]

    def first(self, text, **options):
        return self.search(text, kinds=["message"], **options)[0].entry_id


@pytest.fixture
def make(embedded):
    return lambda *calls, **settings: Searchable(embedded(scripted=True, **settings)).ingest(*calls)


def test_both_sides_messages_are_found_by_meaning_and_by_a_rare_word(make):
    memory = make(
        call("a", "C: My broadband keeps cutting out in the evening.", "A: An engineer will visit you."),
        call("b", "C: I was charged twice.", "A: Quote ZX-Kestrel when you write to the billing team."),
    )
    assert memory.first("internet connection drops") == "a-0"
    assert memory.first("technician coming") == "a-1"
    assert memory.first("kestrel") == "b-1"


def test_a_bare_answer_is_found_by_its_question(make):
    filler = [call(f"f{n}", "C: My parcel is late.", "A: I am sorry about that delay.") for n in range(60)]
    memory = make(call("a", "A: How long have you had the boiler?", "C: Six winters."), *filler)
    assert "Six winters." in memory.texts("age of the boiler", kinds=["message"], limit=2)


def test_a_turn_with_particulars_comes_before_a_courtesy(make):
    memory = make(
        call("a", "A: We refunded 42 pounds to your Visa."),
        call("b", "A: Happy to help with the refund, Priya."),
    )
    assert memory.first("what happened to the refund") == "a-0"


@pytest.mark.parametrize(
    ("query", "entry"),
    [
        ("late parcel in March", "march-0"),
        ("late parcel on 2026-05-10", "may-0"),
        ("what did they want on 9th March 2026", "march-0"),
        ("late parcel", "june-0"),
        ("what was it about last time", "june-0"),
    ],
)
def test_a_time_in_the_query_chooses_the_conversation(make, query, entry):
    days = {"march": "03-09", "may": "05-10", "june": "06-20"}
    calls = (call(name, "C: My parcel is late.", at=f"2026-{day}T10:00") for name, day in days.items())
    crowd = call("old", *(f"C: What did they want it to be about, {n}?" for n in range(120)), at="2025-01-01")
    assert make(*calls, crowd).first(query) == entry


def test_a_name_or_a_role_in_the_query_chooses_the_speaker(make):
    entries = call("a", "C: I adopted a greyhound.", "A: I adopted a greyhound.", "C: The bill is wrong.")
    for entry, speaker in zip(entries, ["Priya Raman", "Bill", "Priya Raman"], strict=True):
        entry["speaker"] = speaker
    memory = make(entries)
    assert memory.first("What dog did Priya adopt?") == memory.first("what dog did the caller adopt") == "a-0"
    assert memory.first("What is Bill's dog?") == memory.first("what dog did the agent adopt") == "a-1"
    assert memory.first("Bill is wrong") == "a-2"


@pytest.mark.parametrize("who", ["crm-1", None])
def test_only_items_that_hold_are_found_once_each_with_all_their_evidence(make, who):
    memory = make(
        call("a", "C: fact location = Leeds", at="2026-01-01"),
        call("b", "C: fact location = Galway", at="2026-02-01"),
        call("c", "C: fact location = Galway", at="2026-03-01"),
    )
    (hit,) = memory.search("Leeds", who, kinds=["fact"])
    assert (hit.text, hit.conversation_id, hit.entry_id) == ("location: Galway", "c", "c-0")
    assert [evidence.entry_id for evidence in hit.evidence] == ["b-0", "c-0"]


def test_an_item_is_found_behind_hundreds_of_its_former_values(make):
    moves = call("a", *(f"C: fact location = Leeds {n}" for n in range(150)), "C: fact location = Galway")
    assert make(moves).texts("Leeds", kinds=["fact"]) == ["location: Galway"]


def test_a_preference_sinks_as_it_fades_and_is_then_gone(make):
    memory = make(call("a", "C: preference seat = aisle"))
    (fresh,), (older,), faded = (
        memory.search("aisle seat", kinds=["preference"], at=AT + timedelta(days=days))
        for days in (0, 200, 600)
    )
    assert fresh.score > older.score + 0.1
    assert fresh.item.confidence > 2 * older.item.confidence
    assert faded == []


def test_a_refusal_reads_as_one(make):
    found = make(call("a", "C: do_not contact + call before noon")).texts("calls", kinds=["do_not"])
    assert found == ["contact: do not call before noon"]


@pytest.mark.parametrize("who", ["crm-1", None])
def test_an_operators_edits_reach_search(make, who):
    memory = make(call("a", "C: fact allergy + latex", "C: Good morning."))

    def editor():
        return Editor(memory.product.view(), memory.product.profile("crm-1"))

    editor().add("fact", "pet", "a greyhound")
    editor().delete(memory.search("latex", kinds=["fact"])[0].item.id)
    assert "latex" not in " ".join(memory.texts("latex allergy", who))
    memory.store.index.update()
    assert memory.texts("dog", who, kinds=["fact"]) == ["pet: a greyhound"]
    assert [hit.conversation_id for hit in memory.search("dog", who, kinds=["episode"])] == ["a"]


def test_a_point_that_the_table_has_lost_shows_nothing(make):
    memory = make(call("a", "C: My router is broken."))
    memory.store.tables.clear(Topic.MEMORIES)
    assert memory.search("router") == memory.search("router", None) == []


CALLS = [
    call("billing", "C: fact device = blue router", agent_id="billing"),
    call("repairs", "C: fact fault = router hums", agent_id="repairs"),
    call("clinic", "C: fact note = router near bed", agent_id="clinic"),
    call("neighbour", "C: fact device = red router", agent_id="billing", who="crm-2"),
    call("nobody", "C: fact device = green router", agent_id="billing", who=None),
    call("tenant", "C: fact device = black router", agent_id="billing", space="other"),
]


@pytest.mark.parametrize(
    ("who", "viewer", "shared", "told", "items"),
    [
        ("crm-1", OPERATOR, [], "billing clinic repairs", "billing clinic repairs"),
        (None, OPERATOR, [], "billing clinic neighbour repairs", "billing clinic neighbour repairs"),
        (None, Viewer("default", "care", operator=True), [], "clinic", "clinic"),
        ("crm-1", Viewer("default", agent_id="billing"), [], "billing", "billing repairs"),
        ("crm-1", Viewer("default", agent_id="billing"), ["care"], "billing", "billing repairs"),
        ("crm-1", Viewer("default", agent_id="new"), ["default"], "billing repairs", "billing repairs"),
        ("crm-1", Viewer("default", agent_id="clinic"), ["default"], "clinic", "clinic"),
        ("crm-1", Viewer("default"), [], "", "billing repairs"),
        (None, Viewer("default", agent_id="billing"), ["default"], "", ""),
        ("crm-1", Viewer("other", operator=True), [], "tenant", "tenant"),
        (None, Viewer("other", operator=True), [], "tenant", "tenant"),
    ],
)
def test_a_viewer_finds_only_what_is_theirs(make, who, viewer, shared, told, items):
    memory = make(*CALLS, scope={"pools": {"care": ["clinic"]}, "share_episodes": shared})
    hits = memory.search("router", who, viewer, limit=100)
    for kind, expected in {"message": told, "episode": told, "fact": items}.items():
        assert sorted(hit.conversation_id for hit in hits if hit.kind == kind) == expected.split()


def test_a_filter_on_items_also_withholds_all_free_text(make):
    found = make(*CALLS).texts("router", allows=lambda item: item.key == "fault")
    assert found == ["fault: router hums"]


def test_unowned_conversations_do_not_crowd_out_a_callers(make):
    anonymous = call("nobody", *(f"C: My router is broken, part {n}." for n in range(150)), who=None)
    memory = make(anonymous, call("a", "C: The modem is fine."))
    assert memory.texts("router is broken", None, kinds=["message"]) == ["The modem is fine."]


def test_a_merge_brings_the_other_handles_messages_with_no_change_to_the_index(make):
    phone = {"phone": "+14155550132"}
    memory = make(call("a", "C: Hello."), call("b", "C: My router is broken.", who=phone))
    assert "My router is broken." not in memory.texts("router")
    memory.product.ingest(call("c", "C: Hello.", who=phone | {"external_id": "crm-1"}))
    assert memory.first("router") == "b-0"


def test_shared_memory_is_for_the_pool_and_its_conversation_is_not(make):
    memory = make(
        call("team", "C: resource runbook = the ops wiki", who="crm-2", visibility="shared"),
        call("a", "C: Hello."),
        scope={"pools": {"care": ["clinic"]}},
    )
    for who in ("crm-1", None):
        hits = memory.search("where is the runbook", who, Viewer("default", agent_id="support"))
        found = [(hit.kind, hit.individual_id) for hit in hits if hit.conversation_id == "team"]
        assert found == [("resource", None)]
        assert memory.search("runbook", who, Viewer("default", agent_id="clinic")) == []


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        (" ", {}, "empty"),
        ("router " * 1000, {}, "longer"),
        ("\ud83d", {}, "Unicode"),
        ("router", {"limit": 0}, "limit"),
        ("router", {"kinds": ["messages"]}, "kind must be"),
    ],
    ids=range(5),
)
def test_a_bad_query_is_refused(make, text, options, says):
    with pytest.raises(BadInput, match=says):
        make().search(text, None, **options)


@pytest.mark.parametrize("text", ["?", "the", "yesterday", "我的路由器", "(*[\\", "\0", "31 February 2026"])
def test_any_other_text_is_a_query(make, text):
    assert make(call("a", "C: Hello.", speaker="A. (Bo)")).texts(text, kinds=["message"]) == ["Hello."]
