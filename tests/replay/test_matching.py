"""Which turn of the input each stored message came from."""

from datetime import UTC, datetime

from wespoke.replay.reading.matching import match_messages
from wespoke_schemas.memory import Memory
from wespoke_schemas.turn import Turn

AT = datetime(2026, 6, 1, tzinfo=UTC)


def matched(stored, *turns):
    """`stored` is (id, text), and each turn (id, role, text). All have the same time."""
    place = {"kind": "message", "space": "s", "episode": "e", "conversation_id": "c", "at": AT, "vector": b""}
    messages = {text: Memory(**place, text=text, entry_id=name, role="agent") for name, text in stored}
    return match_messages(messages, [Turn(*turn, AT) for turn in turns])


def test_a_withheld_turn_never_takes_the_place_of_a_kept_one():
    withheld = ("1", "agent", "I am diabetic")
    assert matched([("2", "ZX-7")], withheld, ("2", "customer", "<POLICY>")) == {1: "ZX-7"}
    assert matched([("old", "Hello")], withheld, ("new", "customer", "Hello")) == {1: "Hello"}
    assert matched([("old", "ZX-7")], withheld, ("new", "customer", "<POLICY>")) is None


def test_a_turn_whose_id_text_and_role_all_changed_is_known_by_its_time():
    assert matched([("old", "ZX-7")], ("t", "tool", "{}"), ("new", "customer", "<POLICY>")) == {1: "ZX-7"}


def test_a_message_without_a_turn_matches_nothing():
    assert matched([("1", "Hello")]) is None
