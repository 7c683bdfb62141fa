"""The fold's rules, and the profile record that is built from it."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json

from wespoke.memory.fold import Said, fold
from wespoke.memory.ledger import PoolLedger
from wespoke.memory.profile import MOST_BYTES, build_profile
from wespoke.memory.settings import MemorySettings
from wespoke_schemas.claim import Claim
from wespoke_schemas.episode import Episode
from wespoke_schemas.reading.current import profile_at

SETTINGS = MemorySettings()


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)


def said(on, kind, key, value, conversation=None, **fields):
    conversation = conversation or f"day-{on}"
    claim = Claim(
        kind=kind, key=key, value=value, observed_at=day(on), evidence=(f"{conversation}-{on}",), **fields
    )
    return Said(claim, conversation, "support", 0, conversation)


def stored(*claims):
    episodes = {
        s.episode: Episode(
            conversation_id=s.conversation_id,
            agent_id="support",
            channel="chat",
            started_at=s.claim.observed_at,
            ended_at=s.claim.observed_at,
        )
        for s in claims
    }
    return build_profile(
        "default", "default", "id", ["external_id:crm-1"], PoolLedger(episodes, list(claims)), SETTINGS
    )


def read(on, *claims):
    return profile_at(stored(*claims), day(on))


def values(profile):
    return sorted(item.value for item in profile.items())


def test_a_single_valued_fact_is_replaced_by_event_time():
    claims = [
        said(9, "fact", "address", "Bristol", single=True),
        said(1, "fact", "address", "Leeds", single=True),
    ]
    assert values(read(10, *claims)) == ["Bristol"]
    (past,) = fold(claims, SETTINGS).history
    assert (past.value, past.ended_at, past.ended_by) == ("Leeds", day(9), "replaced")


def test_many_valued_facts_accumulate_and_persist():
    profile = read(5000, said(1, "fact", "allergy", "latex"), said(2, "fact", "allergy", "codeine"))
    assert values(profile) == ["codeine", "latex"]
    assert {item.confidence for item in profile.facts} == {0.9}


def test_an_expired_fact_leaves_the_profile_and_its_summary():
    claim = said(1, "fact", "staying", "Lisbon", expires_at=day(8))
    assert values(read(7, claim)) == ["Lisbon"]
    assert values(read(8, claim)) == []
    assert "Lisbon" not in read(8, claim).summary + stored(claim).summary


def test_a_preference_halves_in_180_days_and_is_hidden_below_a_fifth():
    claim = said(0, "preference", "seat", "aisle")
    assert [read(on, claim).preferences[0].confidence for on in (0, 180, 360)] == [0.9, 0.45, 0.225]
    assert read(400, claim).preferences == ()


def test_the_record_lets_a_plain_consumer_apply_decay_and_reading_twice_does_not():
    record = json.decode(json.encode(stored(said(0, "preference", "seat", "aisle"))))
    assert record["decay"] == {"half_life_days": 180, "hide_below": 0.2, "applied": False}
    assert record["preferences"][0]["confidence"] == 0.9
    once = read(180, said(0, "preference", "seat", "aisle"))
    assert profile_at(once, day(180)) == once


def test_another_conversation_reinforces_and_restarts_the_clock():
    (item,) = read(
        180, said(0, "preference", "seat", "aisle"), said(180, "preference", "seat", "Aisle")
    ).preferences
    assert (item.confidence, item.observed_at, len(item.evidence)) == (0.945, day(180), 2)


def test_repeats_within_a_conversation_count_once():
    repeats = [said(0, "preference", "seat", "aisle", source="inferred", confidence=0.4)] * 5
    assert read(0, *repeats).preferences[0].confidence == 0.4


@pytest.mark.parametrize("confidence", [0.4, 0.99])
def test_an_inference_never_passes_the_cap(confidence):
    claims = [
        said(on, "preference", "time", "mornings", source="inferred", confidence=confidence)
        for on in range(30)
    ]
    (item,) = read(29, *claims).preferences
    assert (item.confidence, item.source) == (0.75, "inferred")


def test_an_inference_does_not_overrule_a_statement_until_that_has_faded():
    stated = said(0, "preference", "time_of_day", "evenings", single=True)

    def guess(on):
        return said(
            on, "preference", "time_of_day", "mornings", single=True, source="inferred", confidence=0.5
        )

    assert values(read(10, stated, guess(10))) == ["evenings"]
    assert values(read(500, stated, guess(500))) == ["mornings"]


def test_a_dislike_replaces_a_liking_for_the_same_thing():
    claims = (
        said(0, "preference", "general", "jazz"),
        said(1, "preference", "general", "jazz", polarity="dislike"),
    )
    assert [item.polarity for item in read(2, *claims).preferences] == ["dislike"]


def test_an_open_item_stays_when_overdue_and_goes_when_done():
    refund = said(0, "open_item", "refund", "refund the deposit", due_at=day(3))
    visit = said(1, "open_item", "visit", "send an engineer")
    assert len(read(90, refund, visit).open_items) == 2
    assert values(read(90, refund, visit, said(9, "open_item", "refund", "refund", ends=True))) == [
        "send an engineer"
    ]


def test_a_flood_of_one_part_neither_bursts_the_record_nor_pushes_out_another():
    flood = [said(1 + n / 100, "entity", "order", f"{n:06d}", "busy") for n in range(3000)]
    profile = stored(said(0, "fact", "name", "Ann"), said(0, "do_not", "contact", "call at work"), *flood)
    assert MOST_BYTES / 2 < len(json.encode(profile)) <= MOST_BYTES
    assert (profile.facts[0].value, len(profile.do_not), profile.entities[0].value) == ("Ann", 1, "002999")


claims = st.builds(
    said,
    st.integers(0, 400),
    st.sampled_from(["fact", "preference", "open_item", "do_not"]),
    st.sampled_from(["address", "general"]),
    st.sampled_from(["Leeds", "north Leeds", "email"]),
    ends=st.booleans(),
    single=st.booleans(),
    source=st.sampled_from(["stated", "inferred"]),
    polarity=st.sampled_from([None, "dislike"]),
)


@given(st.lists(claims, min_size=1, unique_by=lambda s: s.conversation_id), st.randoms())
def test_a_profile_is_a_function_of_the_set_of_claims(claims, random):
    profile = stored(*claims)
    assert stored(*random.sample(claims, len(claims))) == profile
    assert all(item.evidence for item in profile.items())
    assert all(item.confidence <= 0.75 for item in profile.items() if item.source == "inferred")


@pytest.mark.parametrize(
    ("key", "one", "other"),
    [
        ("allergy", "nuts", "pine nuts"),
        ("diet", "no meat", "no red meat"),
        ("health", "hepatitis A", "hepatitis B"),
        ("family", "sister", "sister-in-law"),
        ("family", "son", "step son"),
        ("note", "Has a dog", "Her sister has a dog allergy"),
        ("order", "A-1234", "1234-B"),
    ],
)
def test_a_value_within_another_may_be_another_thing(key, one, other):
    for first, second in ((one, other), (other, one)):
        profile = read(3, said(1, "fact", key, first), said(2, "fact", key, second))
        assert values(profile) == sorted([one, other])


@pytest.mark.parametrize(
    ("key", "old", "new"),
    [
        ("address", "14 Mill Road, flat 2", "2 Mill Road"),
        ("address", "Flat B, 14 Mill Road", "Flat A, 14 Mill Road"),
        ("address", "Flat A, 14 Mill Road", "Flat I, 14 Mill Road"),
        ("address", "Flat 2, 12 High Street", "2 High Street"),
        ("address", "12 North Park Road", "12 Park Road"),
        ("location", "New York", "York"),
        ("name", "Anna Smith-Jones", "Anna Jones"),
    ],
)
def test_a_new_value_replaces_one_that_has_all_its_words(key, old, new):
    claims = [said(on, "fact", key, value, single=True) for on, value in enumerate((old, new))]
    assert values(read(3, *claims)) == [new]


@pytest.mark.parametrize(
    ("key", "short", "full"),
    [
        ("name", "Ann Lee", "Ann Marie Lee"),
        ("address", "14 Mill Road", "Flat B, 14 Mill Road, Leeds"),
        ("location", "Leeds", "Headingley, Leeds"),
        ("location", "London", "north London"),
        ("name", "Mary", "Mary-Jane Watson"),
        ("address", "12 Mill Lane, LS6 2AB", "12 Mill Lane, Headingley, Leeds LS6 2AB"),
        ("diet", "vegetarian", "strict vegetarian"),
        ("health", "diabetes", "type 2 diabetes"),
        ("pet", "a dog", "dog called Rex"),
    ],
)
def test_a_value_and_a_fuller_one_are_one_item(key, short, full):
    for first, second in ((short, full), (full, short)):
        assert values(read(3, said(1, "fact", key, first), said(2, "fact", key, second))) == [full]


@pytest.mark.parametrize(
    "notes", [("Is a smoker", "Is not a smoker"), ("Is no longer a smoker", "Is a smoker")]
)
def test_a_note_replaces_its_own_denial(notes):
    assert values(read(3, *(said(on, "fact", "note", note) for on, note in enumerate(notes)))) == [notes[1]]
