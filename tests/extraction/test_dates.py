from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wespoke.extraction.local.dates import day_meant

WEDNESDAY = datetime(2026, 6, 24, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("phrase", "day"),
    [
        ("tonight", "2026-06-24"),
        ("by 5pm", "2026-06-24"),
        ("in half an hour", "2026-06-24"),
        ("tmrw morning", "2026-06-25"),
        ("the day after tomorrow", "2026-06-26"),
        ("within 48 hours", "2026-06-26"),
        ("by Friday", "2026-06-26"),
        ("on wednesday", "2026-07-01"),
        ("next Monday", "2026-06-29"),
        ("next Friday", "2026-07-03"),
        ("thursday next week", "2026-07-02"),
        ("a week on friday", "2026-07-03"),
        ("monday the sixth of july", "2026-07-06"),
        ("July 6th", "2026-07-06"),
        ("june thirtieth", "2026-06-30"),
        ("the twenty first", "2026-07-21"),
        ("by the 30th", "2026-06-30"),
        ("the first of next month", "2026-07-01"),
        ("2 Jan", "2027-01-02"),
        ("2 June", "2026-06-02"),
        ("3 March 2028", "2028-03-03"),
        ("2026-08-09", "2026-08-09"),
        ("7/6", "2026-07-06"),
        ("30/6", "2026-06-30"),
        ("in three to five working days", "2026-07-01"),
        ("3-5 days", "2026-06-29"),
        ("next business day", "2026-06-25"),
        ("in a fortnight", "2026-07-08"),
        ("a couple of uh days", "2026-06-26"),
        ("for six months", "2026-12-24"),
        ("end of the week", "2026-06-26"),
        ("early next week", "2026-06-30"),
        ("this weekend", "2026-06-28"),
        ("end of the month", "2026-06-30"),
        ("till March", "2027-03-31"),
        ("until christmas", "2026-12-25"),
        ("in 3/5 working days", "2026-07-01"),
        ("in 2/3 days", "2026-06-27"),
        ("24/48 hrs", "2026-06-26"),
        ("in 1/2 an hour", "2026-06-24"),
        ("two days to a week", "2026-07-01"),
        ("between two days and a week", "2026-07-01"),
        ("in a week and two days", "2026-07-03"),
        ("on the first Monday of July", "2026-07-06"),
        ("the last Friday in January", "2027-01-29"),
        ("the second Tuesday of next month", "2026-07-14"),
        ("the first Monday of the month", "2026-07-06"),
        ("the first week of August", "2026-08-07"),
        ("the first day of September", "2026-09-01"),
        ("the week after next", "2026-07-10"),
        ("the Monday after next", "2026-07-06"),
        ("Friday the week after next", "2026-07-10"),
        ("the weekend after next", "2026-07-05"),
        ("the month after next", "2026-08-31"),
        ("between Monday and Thursday", "2026-07-02"),
        ("Thursday or Friday next week", "2026-07-03"),
        ("this Friday or next Monday", "2026-06-29"),
        ("Friday before 5", "2026-06-26"),
        ("July 14-18", "2026-07-18"),
        ("July 15 - 9 to 11", "2026-07-15"),
        ("14-18 July", "2026-07-18"),
        ("July 30 to August 2", "2026-08-02"),
        ("July 3 - 5pm", "2026-07-03"),
        ("July 14, 2-4", "2026-07-14"),
        ("between Thursday the 25th and Monday the 29th", "2026-06-29"),
        ("in July or August", "2026-08-31"),
        ("on 15.12.2026", "2026-12-15"),
        ("on 07.08.2026", "2026-08-07"),
        ("15-12-2026", "2026-12-15"),
    ],
)
def test_a_phrase_counts_from_when_it_was_said(phrase, day):
    assert day_meant(phrase, WEDNESDAY) == date.fromisoformat(day)


@pytest.mark.parametrize(
    "phrase",
    [
        "shortly",
        "when it comes in",
        "31 February",
        "45/45",
        "the 99th",
        "",
        "24/7",
        "last Friday",
        "the fifth Monday of July",
        "the Monday after Christmas",
        "a week before the 30th",
        "July 30-2",
    ],
)
def test_a_phrase_that_names_no_day_gives_none(phrase):
    assert day_meant(phrase, WEDNESDAY) is None


WORDS = "the of in 0 1 31 999 00th 31st 0/0 12/31 next week month year may feb friday working days tomorrow"
WORDS += " last after to - 1.2.2026"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=5), st.datetimes(timezones=st.just(UTC)))
def test_no_phrase_or_time_raises(words, now):
    assert isinstance(day_meant(" ".join(words), now), date | None)
