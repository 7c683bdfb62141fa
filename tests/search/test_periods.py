from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wespoke.recall.search.periods import find_period
from wespoke.recall.search.question import read_question

WEDNESDAY = datetime(2026, 7, 1, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("words", "start", "days"),
    [
        ("19 August, 2023", "2023-08-19", 1),
        ("Jan 5th, 2024", "2024-01-05", 1),
        ("3rd of May", "2026-05-03", 1),
        ("October 2023", "2023-10-01", 31),
        ("in december", "2025-12-01", 31),
        ("2026-02", "2026-02-01", 28),
        ("in 2024", "2024-01-01", 366),
        ("yesterday", "2026-06-30", 1),
        ("on Friday", "2026-06-26", 1),
        ("last Wednesday", "2026-06-24", 1),
        ("this week", "2026-06-29", 7),
        ("last month", "2026-06-01", 30),
        ("two weeks ago", "2026-06-15", 7),
        ("3 days ago", "2026-06-28", 1),
    ],
)
def test_a_period_is_found_and_taken_out(words, start, days):
    period, rest = find_period(f"refund {words} please", WEDNESDAY)
    assert (f"{period.start:%Y-%m-%d}", (period.end - period.start).days) == (start, days)
    assert rest.split() == ["refund", "please"]


@pytest.mark.parametrize(
    "text", ["May I have a refund", "April called", "order 2023", "2026-13", "30 February"]
)
def test_other_words_are_no_period(text):
    assert find_period(text, WEDNESDAY) == (None, text)


PIECES = [
    "in",
    "last",
    "May",
    "ſept",
    "thİs",
    "99",
    "0",
    "2024",
    "-",
    "day",
    "years",
    "ago",
    "İ",
    "'s",
    "(",
    "٣",
]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1).map(" ".join).filter(str.strip),
    st.datetimes(timezones=st.just(UTC)),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3)),
)
def test_every_query_has_a_subject_at_any_time(text, now, speakers):
    assert read_question(text, now, speakers, None).subject.strip()
