import msgspec
import pytest

from tests.masking.talking import talk
from wespoke.masking import kinds
from wespoke.masking.masker import Masker, MaskingError
from wespoke.masking.presidio import registry
from wespoke.masking.settings import MaskingSettings


def masker_with(**table):
    return Masker(msgspec.convert(table, MaskingSettings))


@pytest.fixture(scope="module")
def hiding_names():
    return masker_with(policy={"NAME": "mask", "ADDRESS": "mask"})


def test_a_kept_type_stays_readable_and_the_rest_is_masked():
    masker = masker_with(policy={"PHONE": "keep", "EMAIL": "keep"})
    text = "call me on 415 555 0132 or mail sam4155550132@example.com, pin 4821"
    assert talk(masker, text) == [text.replace("4821", "<PIN>")]


def test_keeping_a_type_uncovers_no_card_or_ssn():
    masker = masker_with(policy=dict.fromkeys(kinds.SECRETS - kinds.ALWAYS_MASKED, "keep"))
    for question in ("phone number", "account number", "date of birth", "email", "order number"):
        for card in ("4539 1488 0343 6467", "378282246310005"):
            assert talk(masker, f"A: what's your {question}", card)[1] == "<CARD>"
        assert talk(masker, f"A: what's your {question}", "078-05-1120")[1] == "<SSN>"


def test_references_can_be_masked():
    assert talk(masker_with(policy={"REFERENCE": "mask"}), "order 44719 cost $20") == [
        "order <REFERENCE> cost $20"
    ]


@pytest.mark.parametrize("kind", sorted(kinds.ALWAYS_MASKED))
def test_cards_credentials_and_government_ids_cannot_be_kept(kind):
    with pytest.raises(msgspec.ValidationError, match=f"{kind} cannot be kept"):
        masker_with(policy={kind: "keep"})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"policy": {"PHONES": "keep"}}, "unknown masking type 'PHONES'"),
        ({"policy": {"PHONE": "hide"}}, "Invalid enum value 'hide'"),
        ({"patterns": [{"type": "staff id", "regex": "x"}]}, "must be capitals"),
        ({"patterns": [{"type": "STAFF_ID", "regex": "("}]}, "not a regular expression"),
        ({"allow_patterns": ["["]}, "not a regular expression"),
        ({"alow": []}, "unknown field `alow`"),
        ({"policy": {"NAME": "mask"}, "ner_model": "."}, "config.json is missing: masking.ner_model"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(table, cause):
    with pytest.raises((msgspec.ValidationError, ValueError, FileNotFoundError), match=cause):
        masker_with(**table)


def test_an_operators_pattern_is_masked_even_as_a_reference():
    masker = masker_with(patterns=[{"type": "STAFF_ID", "regex": r"\bEMP-\d{4}\b"}])
    assert talk(masker, "René here, reference emp-0042.") == ["René here, reference <STAFF_ID>."]


def test_a_pattern_that_runs_too_long_fails_closed(monkeypatch):
    monkeypatch.setattr(registry, "_PATTERN_SECONDS", 0.01)
    masker = masker_with(patterns=[{"type": "SLOW", "regex": r"(a|aa)+\1$"}])
    with pytest.raises(MaskingError, match="TimeoutError"):
        talk(masker, "a" * 5000 + "!")


def test_allowed_values_stay_readable_however_they_are_grouped_or_said():
    masker = masker_with(allow=["0800 123 4567", "Help@example.com"], allow_patterns=[r"\b77\d{14}\b"])
    for text in (
        "call us on 0800-1234567 or write to help@example.com",
        "our phone number is oh eight double oh one two three four five six seven",
        "what about 7700112233445566",
    ):
        assert talk(masker, text) == [text]
    assert talk(masker, "selfhelp@example.com or 0800 123 4568") == ["<EMAIL> or <PHONE>"]


def test_an_allow_list_uncovers_no_card_or_credential():
    masker = masker_with(allow=["4821"], allow_patterns=[".+"])
    assert talk(masker, "4539148803436467", "my pin is 4821") == ["<CARD>", "my pin is <PIN>"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            ["Please tell Ingrid Vasquez that order 44719 is late."],
            "Please tell <NAME> that order 44719 is late.",
        ),
        (["can you put me through to sarah mitchell please"], "can you put me through to <NAME> please"),
        (["Send it to 14 Orchard Lane, Leeds LS6 2QT by Friday."], "Send it to <ADDRESS> by Friday."),
        (["Order 44719 goes to Kiannonkatu 98, Apt. 5, Oulu 90500."], "Order 44719 goes to <ADDRESS>."),
        (["A: can i take your full name", "yes it's tiwa savage"], "yes it's <NAME>"),
        (["A: what's the address", "twenty two eighteen alder street"], "<ADDRESS>"),
        (["my router keeps dropping the connection"], "my router keeps dropping the connection"),
    ],
)
def test_names_and_addresses_can_be_masked(hiding_names, lines, expected):
    assert talk(hiding_names, *lines)[-1] == expected


def test_a_name_is_found_beyond_the_models_window(hiding_names):
    text = "The parcel is late again. " * 120
    assert talk(hiding_names, f"{text}Ask Ingrid Vasquez.") == [f"{text}Ask <NAME>."]


def test_names_can_be_masked_while_places_stay():
    assert talk(masker_with(policy={"NAME": "mask"}), "Ingrid Vasquez moved to Leeds.") == [
        "<NAME> moved to Leeds."
    ]


def test_a_policy_that_masks_references_masks_a_short_one_that_the_agent_reads_out():
    masker = Masker(MaskingSettings(policy={"REFERENCE": "mask"}))
    lines = ("A: What's your member number?", "A: 451 is that right")
    assert talk(masker, *lines)[1] == "<REFERENCE> is that right"
