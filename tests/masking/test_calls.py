"""Whole calls, in the format of evaluation/cases: [[secrets]] must be hidden, {{look-alikes}} kept."""

from pathlib import Path

import msgspec
import pytest

from evaluation.masking import CASES, Call, faults, read_calls, read_turn, with_wespoke
from tests.masking.talking import talk
from wespoke.masking.state import MaskState

CALLS = {
    f"{path.stem}: {call.title}": call
    for path in sorted((Path(__file__).parent / "calls").glob("*.txt"))
    for call in read_calls(path)
}


@pytest.mark.parametrize("title", CALLS)
def test_secrets_are_hidden_and_look_alikes_kept(masker, title):
    assert faults(CALLS[title], with_wespoke(masker)) == ([], [])


def test_the_development_calls_have_no_fault(masker):
    calls = read_calls(CASES.with_name("masking-dev.txt"))
    assert [call.title for call in calls if faults(call, with_wespoke(masker)) != ([], [])] == []


@pytest.mark.parametrize(
    "detour",
    [
        ["C: hang on let me find my glasses", "A: no problem take your time"],
        ["C: the signal is terrible here", "A: shall i wait"],
        ["C: one sec the kids are screaming"],
        ["A: Are you still there?"],
    ],
)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["A: mother's maiden name"], ["C: oh gosh [[nowak]]", "A: thanks which town", "C: {{whitby}}"]),
        (["A: what's the password"], ["C: it's [[blue moon]]"]),
        (["A: and your email", "C: [[petra]]"], ["C: [[n o v a k]]", "C: [[at example dot org]]"]),
        (["A: card number", "C: [[four five three nine]]"], ["C: [[fourteen eighty eight]] mate"]),
    ],
)
def test_a_question_stays_open_through_a_detour(masker, before, detour, after):
    roles = {"A": "agent", "C": "customer"}
    call = Call("", [read_turn(roles[line[0]], line[3:]) for line in (*before, *detour, *after)])
    assert faults(call, with_wespoke(masker)) == ([], [])


@pytest.mark.parametrize(
    "text",
    [
        "i'm abroad so dial plus three five three eight five five five five oh one two nine",
        "just ring the house, 555-0191",
        "so 60-16-13 is the one",
        "his is jk654321a",
        "here you go 2222400070000005 1230 904",
    ],
)
def test_an_order_that_was_spoken_of_does_not_vouch_for_a_later_secret(masker, text):
    assert "<" in talk(masker, "I'm calling about my order", text)[1]


def test_a_restart_between_any_two_turns_changes_nothing(masker):
    for call in CALLS.values():
        state = MaskState()
        for turn in call.turns:
            restored = msgspec.json.decode(msgspec.json.encode(state), type=MaskState)
            masked, state = masker.mask(state, turn.role, turn.text)
            assert masker.mask(restored, turn.role, turn.text) == (masked, state)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("visa 4539 1488 0343 6467 exp 03/27 cvv 912.", "visa <CARD> exp <EXPIRY> cvv <CVV>."),
        ("4539148803436467, 03/27, 912", "<CARD>, <EXPIRY>, <CVV>"),
        ("call (415) 555-0132 or +44 20 7946 0958", "call <PHONE> or <PHONE>"),
        ("sort code 20-45-77, account 55019283", "sort code <BANK_CODE>, account <ACCOUNT_NUMBER>"),
        ("use GB29 NWBK 6016 1331 9268 19 from now", "use <IBAN> from now"),
        ("078-05-1120 and ABCPK1234F", "<SSN> and <GOVERNMENT_ID>"),
        ("my password is Tr0mbone!77! Why?", "my password is <PASSWORD> Why?"),
        ("i was born on the ninth of april sixty eight in leeds", "i was born on <DATE_OF_BIRTH> in leeds"),
        ("change my pin to four eight two one for me", "change my pin to <PIN> for me"),
        ("it's sam dot reed at gmail dot com thanks", "it's <EMAIL> thanks"),
        ("the otp was 482907", "the otp was <ONE_TIME_CODE>"),
        ("what about 4471902", "what about <NUMBER>"),
    ],
)
def test_each_secret_gets_its_type_and_the_sentence_survives(masker, text, expected):
    assert talk(masker, text) == [expected]


def test_a_bare_answer_gets_the_type_that_was_asked_for(masker):
    lines = ("A: and the expiry", "oh three twenty seven", "A: mother's maiden name?", "It's Nowak.")
    assert talk(masker, *lines)[1::2] == ["<EXPIRY>", "It's <SECURITY_ANSWER>."]
