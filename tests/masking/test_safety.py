import socket
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.masking.talking import talk
from wespoke.masking import search
from wespoke.masking.masker import Masker, MaskingError
from wespoke.masking.settings import MaskingSettings
from wespoke.masking.state import MaskState

quick = settings(derandomize=True, deadline=None, max_examples=300)
ENGLISH = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SPANISH = ["cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve"]
MISHEARD = {0: "oh", 2: "to", 4: "for", 8: "ate"}
PARTS = """
    card pin password email at dot com 's is my the ending last four one oh to double hundred may first of and
    maiden name born order $ @ + ( ) " : ? , . - / 4 12 737 2027 4111111111111111 gb29 x a b é ٣ ４
    İ ß ² 😀 \u200b
""".split()  # noqa: SIM905
texts = st.lists(st.sampled_from([*PARTS, *" " * 30, "\n"]), max_size=24).map("".join) | st.text(max_size=40)
turns = st.tuples(st.sampled_from(["customer", "agent", "system", "tool"]), texts, st.booleans())


def asked(masker, question):
    return masker.mask(MaskState(), "agent", question)[1]


@quick
@given(st.lists(turns, max_size=8))
def test_spans_explain_the_masked_text_and_the_state_stays_small(masker, conversation):
    state = MaskState()
    for role, text, after_gap in conversation:
        masked, state = masker.mask(state, role, text, after_gap=after_gap)
        rebuilt, done = "", 0
        for span in masked.spans:
            assert done <= span.start < span.end <= len(text)
            rebuilt, done = f"{rebuilt}{text[done : span.start]}<{span.type}>", span.end
        assert rebuilt + text[done:] == masked.text
        assert len(msgspec.json.encode(state)) < 400


@quick
@given(st.data())
def test_a_card_is_hidden_however_it_is_said_and_split(masker, data):
    digits = data.draw(st.lists(st.integers(0, 9), min_size=16, max_size=16))
    size = data.draw(st.sampled_from([2, 3, 4, 8, 16]))
    scripts = [ENGLISH, SPANISH, "0123456789", "०१२३४५६७८९", [MISHEARD.get(n, ENGLISH[n]) for n in range(10)]]
    words, pause = data.draw(st.sampled_from(scripts)), data.draw(st.sampled_from([" ", ", ", "-"]))
    lines = ["A: can i take the card number"]
    for start in range(0, 16, size):
        lines.append(pause.join(words[digit] for digit in digits[start : start + size]))
        lines += data.draw(st.sampled_from([[], ["A: mm hmm"], ["A: okay go on"]]))
    for line, text in zip(lines, talk(masker, *lines), strict=True):
        assert line.startswith("A: ") or text == "<CARD>"


@quick
@given(
    st.sampled_from(["my pin is {}", "card {0} {0} {0}", "password is x{}y", "sam{}@example.com"]), st.data()
)
def test_the_state_does_not_depend_on_the_secret(masker, template, data):
    values = [data.draw(st.text("123456789", min_size=4, max_size=4)) for _ in range(2)]
    first, second = (masker.mask(MaskState(), "customer", template.format(value)) for value in values)
    assert first[0].spans
    assert first[1] == second[1]


@quick
@given(texts)
def test_no_figure_survives_a_gap(masker, text):
    masked, _ = masker.mask(MaskState(), "customer", text, after_gap=True)
    assert not any(char.isdigit() for char in masked.text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("order 4521 for $20", "order <NUMBER> for $<NUMBER>"),
        ("nine one two", "<NUMBER>"),
        ("um Kowalczyk", "um <SECURITY_ANSWER>"),
        ("I have two dogs and I live in Leeds", "I have two dogs and I live in Leeds"),
    ],
)
def test_after_a_gap_anything_may_be_an_answer(masker, text, expected):
    state = asked(masker, "what's the order number")
    assert masker.mask(state, "customer", text, after_gap=True)[0].text == expected


def test_a_late_answer_still_meets_its_question(masker):
    state = asked(masker, "what's your password")
    masked, _ = masker.mask(state, "customer", "i set it to marigold i think", after_gap=True)
    assert masked.text == "i set it to <PASSWORD> i think"


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Gets in with Bluebell22, prefers mornings", "Gets in with <PASSWORD>, prefers mornings"),
        ("hunter2", "<PASSWORD>"),
        ("Said it is Passw0rd", "Said it is <PASSWORD>"),
        ("PIN 4821", "PIN <PIN>"),
    ],
)
def test_a_password_in_a_note_needs_no_cue(masker, note, expected):
    assert masker.mask_note(note) == expected


@pytest.mark.parametrize(
    "note",
    [
        "Dog's name is Rex",
        "Has an iPhone15, a Pixel8 and model Galaxy23",
        "Takes Omega-3 and 500mg daily",
        "Locked out since 10:30am, due June12",
    ],
)
def test_a_note_keeps_products_doses_and_times(masker, note):
    assert masker.mask_note(note) == note


def test_a_tool_entry_is_masked_and_leaves_the_question_open(masker):
    state = asked(masker, "what's your pin")
    trace = '{"cardNumber":"4539148803436467","password":"abc","order_id":4471902215,"status":200}'
    masked, after = masker.mask(state, "tool", trace)
    assert masked.text == '{"cardNumber":"<CARD>","password":"<PASSWORD>","order_id":4471902215,"status":200}'
    assert after == state


def test_a_failure_gives_no_text_back_and_quotes_none(masker, monkeypatch):
    def fail(tokens, taken):
        raise ValueError(tokens.text)

    monkeypatch.setattr(search, "find_numbers", fail)
    text = "my pin is 4821"
    with pytest.raises(MaskingError, match="ValueError") as caught:
        masker.mask(MaskState(), "customer", text)
    assert caught.value.__context__ is None
    assert "4821" not in "".join(traceback.format_exception(caught.value))


def test_nothing_goes_to_the_network(monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **options: attempts.append(arguments))
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: attempts.append(arguments))
    texts = talk(Masker(MaskingSettings()), "sam@example.co.uk", "ABCPK1234F or (415) 555-0132")
    assert texts == ["<EMAIL>", "<GOVERNMENT_ID> or <PHONE>"]
    assert not attempts


def test_threads_share_a_masker_from_its_first_turn():
    masker = Masker(MaskingSettings())
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda n: talk(masker, f"here is ABCPK{n:04}F"), range(64)))
    assert results == [["here is <GOVERNMENT_ID>"]] * 64


def test_presidio_is_imported_only_when_a_value_needs_it():
    script = """
import sys
from wespoke.masking.masker import *
masker = Masker(MaskingSettings())
for text in ("my card is 4111 1111 1111 1111, mail sam@example.com, away 12th-26th", "ABCPK1234F"):
    masker.mask(MaskState(), "customer", text)
    print("presidio_analyzer" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["False", "True"], "")


def test_a_secret_at_the_end_of_the_longest_text_is_found(masker):
    text = ("we ordered 12 chairs é " * 1500)[:32_700] + ". My PIN is 4821"
    assert talk(masker, text) == [text.replace("4821", "<PIN>")]
