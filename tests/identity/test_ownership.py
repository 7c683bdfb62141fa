from itertools import permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.calls import call
from tests.support.embedded import AT
from wespoke.access.grant import Grant
from wespoke.control import people
from wespoke.control.notes import save_note
from wespoke.identity.graph import CROWD
from wespoke.refusals import SharedHandle, UnknownCaller
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.api import Note
from wespoke_schemas.commands import Ruling, Seen
from wespoke_schemas.topics import Topic

ADMIN = Grant(role="admin")
HOME, MOBILE = "+14155550100", "+14155550199"


def calls(*whos):
    return [call(f"c{n}", f"C: entity order + {n}", who=who) for n, who in enumerate(whos)]


def test_handles_that_arrive_together_make_one_individual(scripted):
    store = scripted().ingest(
        *calls({"phone": HOME}, {"email": "a@example.com"}, "crm-1"),
        call("x", "C: hi", who={"phone": HOME, "email": "a@example.com"}),
        call("y", "C: hi", who={"phone": HOME, "external_id": "crm-1"}),
    )
    (export,) = store.export()
    assert store.values("crm-1") == store.values("A@example.com") == store.values(HOME) == ["0", "1", "2"]
    assert export["profile"]["identities"] == {
        "external_id": ("crm-1",),
        "phone": (HOME,),
        "email": ("a@example.com",),
    }


@pytest.mark.parametrize(
    ("kind", "one", "other"), [("external_id", "crm-1", "crm-2"), ("email", "a@example.com", "b@example.com")]
)
def test_a_family_phone_names_neither_and_its_calls_leave_the_first_caller(scripted, kind, one, other):
    first, unnamed, second = calls({kind: one, "phone": HOME}, {"phone": HOME}, {kind: other, "phone": HOME})
    store = scripted().ingest(first, unnamed)
    assert store.values(one) == ["0", "1"]
    store.ingest(second)
    assert (store.values(one), store.values(other)) == (["0"], ["2"])
    assert store.profile(one).identities.phone == ()
    with pytest.raises(SharedHandle):
        store.profile(HOME)


def test_a_merged_profile_leaves_its_topic(scripted):
    store = scripted().ingest(*calls({"phone": HOME}, "crm-1"))
    assert store.tables.count(Topic.PROFILES) == 2
    store.ingest(call("x", "C: hi", who={"phone": HOME, "external_id": "crm-1"}))
    assert store.tables.count(Topic.PROFILES) == 1


def test_the_latest_conversation_wins_across_channels(scripted):
    store = scripted().ingest(
        call(
            "new", "C: fact address = Bristol", at="2026-06-02T10:00:00", who={"phone": HOME}, channel="sms"
        ),
        call("old", "C: fact address = Leeds", who={"phone": HOME, "external_id": "crm-1"}, channel="voice"),
    )
    assert store.values("crm-1") == ["Bristol"]
    assert [item["value"] for item in store.export()[0]["history"]] == ["Leeds"]


def test_an_operator_can_merge_two_ids_and_part_them_again(scripted):
    store = scripted().ingest(*calls("crm-1", {"external_id": "crm-2", "phone": MOBILE}, {"phone": MOBILE}))
    before = store.export()
    people.link(store.store, ADMIN, store.view().find("crm-1"), "crm-2")
    assert store.values("crm-1") == store.values(MOBILE) == ["0", "1", "2"]
    people.unlink(store.store, ADMIN, store.view().find("crm-2"), "crm-1")
    assert store.export() == before


def test_an_unlinked_phone_takes_its_own_calls_and_does_not_come_back(scripted):
    both = {"external_id": "crm-1", "phone": HOME}
    store = scripted().ingest(*calls(both, {"phone": HOME}))
    people.unlink(store.store, ADMIN, store.view().find("crm-1"), HOME)
    store.ingest(call("again", "C: hi", who=both))
    assert (store.values("crm-1"), store.values(HOME)) == (["0"], ["1"])


def test_an_operator_can_give_a_shared_phone_to_one_caller(scripted):
    named = [{"external_id": name, "phone": HOME} for name in ("crm-1", "crm-2")]
    store = scripted().ingest(*calls(*named, {"phone": HOME}))
    people.link(store.store, ADMIN, store.view().find("crm-2"), HOME)
    assert (store.values("crm-1"), store.values(HOME)) == (["0"], ["1", "2"])


@pytest.mark.parametrize(("kind", "handle"), [("phone", HOME), ("email", "a@example.com")])
def test_a_handle_that_is_given_to_another_caller_moves(scripted, kind, handle):
    named = [{"external_id": name, kind: handle} for name in ("crm-1", "crm-2")]
    store = scripted().ingest(*calls(*named, {kind: handle}))
    for name, expected in (("crm-1", ["0", "2"]), ("crm-2", ["1", "2"]), ("crm-1", ["0", "2"])):
        people.link(store.store, ADMIN, store.view().find(name), handle)
        assert store.values(handle) == store.values(name) == expected


def test_a_handle_that_moved_on_does_not_go_back_in_any_order_of_the_rulings(scripted):
    ruled = [("crm-1", True), ("crm-2", True), ("crm-2", False)]
    rulings = [
        Ruling("default", (f"external_id:{name}", f"phone:{HOME}"), together, AT.replace(second=n))
        for n, (name, together) in enumerate(ruled)
    ]
    for order in permutations(rulings):
        store = scripted().ingest(*calls("crm-1", "crm-2", {"phone": HOME}))
        store.store.send(*order)
        assert store.values(HOME) == ["2"]


def test_a_number_without_its_country_is_not_linked_as_an_id(scripted):
    store = scripted().ingest(*calls("crm-1"))
    with pytest.raises(BadInput, match="country code"):
        people.link(store.store, ADMIN, store.view().find("crm-1"), "(415) 555-0132")
    for typed in ("4155550132", "external_id:415-555-0132"):
        people.link(store.store, ADMIN, store.view().find("crm-1"), typed)
    assert set(store.profile("crm-1").identities.external_id) == {"crm-1", "4155550132", "415-555-0132"}


@pytest.mark.parametrize(
    "who",
    [
        "+266696687",
        "+10000000000",
        "(000) 000-0000",
        "noreply@example.com",
        "sip:anonymous@anonymous.invalid",
        '"Anonymous" <sip:Restricted@carrier.example>',
        "sip:+266696687@carrier.example",
        "client:Anonymous",
        "phone:+266696687",
        "external_id:unknown",
        "tel:911",
    ],
)
def test_no_note_is_saved_for_a_withheld_caller(scripted, who):
    with pytest.raises(BadInput, match="names nobody"):
        save_note(scripted().store, ADMIN, Note(customer=who, text="Has a cat"))


@pytest.mark.parametrize(
    ("who", "kind", "value"),
    [
        ("14155550144@qq.com", "email", "14155550144@qq.com"),
        ("sip:+14155550144@carrier.example", "phone", "+14155550144"),
        ("1111111", "external_id", "1111111"),
        ("2026-00881", "external_id", "2026-00881"),
        ("client:ann", "external_id", "client:ann"),
        ("external_id:+14155550144", "external_id", "+14155550144"),
    ],
)
def test_a_note_for_a_new_caller_is_filed_under_the_kind_of_handle_that_it_names(scripted, who, kind, value):
    store = scripted()
    save_note(store.store, ADMIN, Note(customer=who, text="Has a cat"))
    assert getattr(store.profile(who).identities, kind) == (value,)


def test_a_switchboard_joins_nobody(scripted):
    staff = [{"external_id": f"crm-{n}", "phone": HOME} for n in range(CROWD + 5)]
    store = scripted().ingest([entry for made in calls({"phone": HOME}, *staff) for entry in made])
    assert [len(export["episodes"]) for export in store.export()] == [1] * len(staff)


def test_the_same_handle_in_two_spaces_is_two_people(scripted):
    store = scripted().ingest(
        call("c", "C: fact name = Ann", space="a"), call("c", "C: fact name = Bo", space="b")
    )
    assert (store.values("crm-1", space="a"), store.values("crm-1", space="b")) == (["Ann"], ["Bo"])
    with pytest.raises(UnknownCaller):
        store.profile("crm-1")


IDS, EMAILS, PHONES = ["crm-1", "crm-2", "crm-3"], ["a@example.com", "b@example.com"], [HOME, MOBILE]
HANDLES = [
    f"{kind}:{v}" for kind, vs in (("external_id", IDS), ("email", EMAILS), ("phone", PHONES)) for v in vs
]
customers = st.fixed_dictionaries(
    {},
    optional={
        "external_id": st.sampled_from(IDS),
        "email": st.sampled_from(EMAILS),
        "phone": st.sampled_from(PHONES),
    },
)
rulings = st.tuples(st.lists(st.sampled_from(HANDLES), min_size=2, max_size=2, unique=True), st.booleans())


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(customers, min_size=1, max_size=7), st.lists(rulings, max_size=3), st.randoms())
def test_the_order_of_identity_events_does_not_change_who_owns_what(scripted, whos, ruled, random):
    events = []
    for n, who in enumerate(whos):
        events.append(call(f"c{n}", f"C: entity order + {n}", who=None))
        identify = {"conversation_id": f"c{n}", "type": "identify", "timestamp": "2026-06-01T10:00:00Z"}
        events += [[identify | {"customer": {kind: value}}] for kind, value in who.items()]
    events += [
        Ruling("default", tuple(pair), together, AT.replace(second=n))
        for n, (pair, together) in enumerate(ruled)
    ]

    def outcome(order):
        store = scripted()
        for event in order:
            store.store.send(event) if isinstance(event, Ruling) else store.ingest(event)
        found = [
            (e["profile"]["individual_id"], e["profile"]["identities"], e["items"]) for e in store.export()
        ]
        handles = list(store.tables.scan(Topic.HANDLES))
        store.close()
        return found, handles

    found, handles = outcome(events)
    assert outcome(random.sample(events, len(events))) == (found, handles)
    owned = [item["value"] for _, _, items in found for item in items]
    assert len(owned) == len(set(owned))
    if not any(together and all(h.startswith("external_id") for h in pair) for pair, together in ruled):
        assert all(len(identities["external_id"]) <= 1 for _, identities, _ in found)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(HANDLES)), min_size=2, max_size=9))
def test_handles_that_come_in_one_step_give_what_they_give_one_by_one(scripted, shown):
    opened = [entry for made in calls(None, None, None, None) for entry in made]
    commands = [Seen("default", f"c{number}", 0, AT, (handle,)) for number, handle in shown]
    together, singly = scripted().ingest(opened), scripted().ingest(opened)
    together.store.send(*commands)
    for command in commands:
        singly.store.send(command)
    assert together.export() == singly.export()
    assert list(together.tables.scan(Topic.HANDLES)) == list(singly.tables.scan(Topic.HANDLES))
