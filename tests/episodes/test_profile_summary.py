from datetime import UTC, datetime

from msgspec import json

from wespoke.memory.profile import SUMMARY_BYTES
from wespoke_schemas.profile import Identities, Interaction, Item, Profile
from wespoke_schemas.reading.summary import summarise

AT = datetime(2026, 6, 2, tzinfo=UTC)


def item(key, value, **fields):
    defaults = {"expires_at": None, "source": "stated", "polarity": None, "due_at": None}
    return Item(
        id="i",
        kind="fact",
        key=key,
        value=value,
        confidence=0.9,
        observed_at=AT,
        evidence=(),
        **defaults | fields,
    )


def profile(*outcomes, **parts):
    recent = tuple(Interaction(f"c{n}", AT, "chat", "bot", outcome) for n, outcome in enumerate(outcomes))
    return Profile(
        space="s",
        pool="p",
        individual_id="x",
        identities=Identities(),
        interaction_count=len(recent),
        recent_interactions=recent,
        **parts,
    )


def test_each_part_reads_as_a_sentence():
    known = profile(
        "follow_up",
        "resolved",
        topics=("billing", "refunds"),
        open_items=(item("refund", "refund the deposit", due_at=AT), item("customer_task", "send photos")),
        do_not=(item("contact", "call before noon"), item("x", "sending catalogues"), item("x", "robocalls")),
        facts=(
            item("name", "Oona Brack"),
            item("location", "Hull"),
            item("allergy", "sesame"),
            item("role", "nurse"),
            item("notice_period", "60 days"),
            item("vehicle", "loan car", expires_at=AT),
        ),
        preferences=(
            item("contact_method", "text"),
            item("time_of_day", "mornings", source="inferred"),
            item("general", "layovers", polarity="dislike"),
        ),
    )
    assert summarise(known) == (
        "Oona Brack has been in touch twice, about billing and refunds. "
        "The last conversation, on 2 June 2026, ended with something still to do. "
        "Still open: refund the deposit (due 2 June 2026). Still awaited from the customer: send photos. "
        "They asked us not to call before noon. They asked us to stop sending catalogues. "
        "They asked us to avoid robocalls. They are allergic to sesame and "
        "live in Hull. Their role is nurse. "
        "Notice period: 60 days. Vehicle: loan car (for now). "
        "They prefer contact by text. They seem to prefer mornings. They dislike layovers."
    )


def test_a_silent_call_does_not_hide_how_the_last_real_one_ended():
    assert summarise(profile("no_content", "escalated")).endswith(
        "with content, on 2 June 2026, was escalated."
    )


def test_a_full_profile_fits_its_room_in_whole_sentences():
    many = tuple(item(f"key{number % 9}", f'{number}"' + "語" * 150) for number in range(60))
    summary = summarise(profile("resolved", facts=many, preferences=many, open_items=many, do_not=many))
    assert len(json.encode(summary)) <= SUMMARY_BYTES
    assert "; and 56 more." in summary
    assert summary.endswith(".")
