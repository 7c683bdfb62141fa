"""Finds the time that a query asks about: "on 19 August 2023", "in March", "last week". Days are UTC."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"

_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS.split(), 1)}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_MONTH = "|".join([*MONTHS.split(), *_MONTH_NUMBERS, "sept"])
_YEAR = r"(?:19|20)\d\d"
_UNIT = "|".join(_LENGTHS)
_ISO = re.compile(rf"\b(?P<year>{_YEAR})-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b")
_NAMED = re.compile(
    rf"\b(?:(?P<cue>in|during|since|of|last|this|early|late|from)\s+)?"
    rf"(?:(?P<before>\d\d?)(?:st|nd|rd|th)?\s+(?:of\s+)?)?(?P<month>{_MONTH})\b"
    rf"(?:\s+(?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,?\s*(?P<year>{_YEAR})\b)?",
    re.I,
)
_WHOLE_YEAR = re.compile(rf"\b(?:in|during)\s+({_YEAR})\b", re.I)
_AGO = re.compile(rf"\b(\d\d?|{'|'.join(_COUNTS)})\s+({_UNIT})s?\s+ago\b", re.I | re.A)
_CALENDAR = re.compile(rf"\b(this|last)\s+({_UNIT})\b", re.I | re.A)
_DAY = re.compile(rf"\b(?:(today|yesterday)|(?:last|on)\s+({WEEKDAYS.replace(' ', '|')}))\b", re.I | re.A)

_SECONDS_A_DAY = 86_400
_DAYS_BEFORE = 2
_DAYS_AFTER = 7


class Period(NamedTuple):
    start: datetime
    end: datetime

    def nearness(self, at: datetime) -> float:
        """1 within the period. It falls more slowly afterwards, when people tell of what has happened."""
        early, late = (self.start - at).total_seconds(), (at - self.end).total_seconds()
        days = max(early / _DAYS_BEFORE, late / _DAYS_AFTER, 0) / _SECONDS_A_DAY
        return float(0.37**days)


def find_period(text: str, now: datetime) -> tuple[Period | None, str]:
    """The period, and the text without its words. A date with no year is the latest such date."""
    today = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    readers = (
        (_ISO, _iso),
        (_NAMED, _named),
        (_WHOLE_YEAR, _whole_year),
        (_AGO, _ago),
        (_CALENDAR, _calendar),
        (_DAY, _day),
    )
    for pattern, read in readers:
        for match in pattern.finditer(text):
            try:
                period = read(match, today)
            except (ValueError, OverflowError, KeyError):
                continue
            if period:
                return period, f"{text[: match.start()]} {text[match.end() :]}"
    return None, text


def _lasting(start: datetime, unit: str) -> Period:
    return Period(start, start + _LENGTHS[unit])


def _date(year: int, month: int, day: str | None) -> Period:
    return _lasting(datetime(year, month, int(day or 1), tzinfo=UTC), "day" if day else "month")


def _iso(match: re.Match[str], today: datetime) -> Period:
    return _date(int(match["year"]), int(match["month"]), match["day"])


def _named(match: re.Match[str], today: datetime) -> Period | None:
    month, day = _MONTH_NUMBERS[match["month"][:3].lower()], match["before"] or match["after"]
    if match["year"]:
        return _date(int(match["year"]), month, day)
    if not (day or match["cue"]):
        return None  # "May I", "April called"
    return _date(today.year - ((month, int(day or 1)) > (today.month, today.day)), month, day)


def _whole_year(match: re.Match[str], today: datetime) -> Period:
    return _lasting(datetime(int(match[1]), 1, 1, tzinfo=UTC), "year")


def _unit_back(today: datetime, unit: str, count: int) -> Period:
    starts = {
        "day": today,
        "week": today - timedelta(days=today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }
    return _lasting(starts[unit] - _LENGTHS[unit] * count, unit)


def _ago(match: re.Match[str], today: datetime) -> Period:
    return _unit_back(today, match[2].lower(), _COUNTS.get(match[1].lower()) or int(match[1]))


def _calendar(match: re.Match[str], today: datetime) -> Period | None:
    unit = match[2].lower()
    return None if unit == "day" else _unit_back(today, unit, match[1].lower() == "last")


def _day(match: re.Match[str], today: datetime) -> Period:
    if match[1]:
        return _unit_back(today, "day", match[1].lower() == "yesterday")
    return _unit_back(today, "day", (today.weekday() - WEEKDAYS.split().index(match[2].lower())) % 7 or 7)
