import pytest

from wespoke.extraction.local.values import key_of, value_of


@pytest.mark.parametrize(
    ("label", "said", "value"),
    [
        ("name", "ines um vidal", "Ines Vidal"),
        ("name", "anil a n i l", "Anil"),
        ("name", "McAllister", "McAllister"),
        ("name", "<NAME>", ""),
        ("address", "NUMBER> Quay Street", ""),
        ("address", "two uh two mill lane in otley", "2 Mill Lane in Otley"),
        ("address", "twenty two fourteen pine street", "2214 Pine Street"),
        ("address", "1100 4th Avenue", "1100 4th Avenue"),
        ("address", "flat 3 19 Hill Road", "flat 3 19 Hill Road"),
        ("city", "walla walla", "Walla Walla"),
        ("order", "#88-1042", "88-1042"),
        ("ticket", "five oh double seven three", "50773"),
        ("booking", "k for kilo tango nine two", "KT92"),
        ("order", "12", ""),
        ("role", "a crane operator.", "crane operator"),
        ("like", "the the window", "window"),
        ("like", "word " * 20, "word"),
        ("like", " ".join("abcdefghijklmnop"), ""),
        ("dont", "ring my office", "ring their office"),
        ("dont", "call me on <PHONE>", "call them on <PHONE>"),
        ("where", "the wiki under /ops/", "the wiki under /ops/"),
    ],
)
def test_a_value_is_short_and_normalised(label, said, value):
    assert value_of(label, said, by_caller=True) == value


def test_an_agents_promise_speaks_of_the_caller_as_they():
    assert value_of("promise", "tell you what you owe", by_caller=False) == "tell them what they owe"


def test_a_key_is_snake_case():
    assert key_of("your Notice Period") == "notice_period"
