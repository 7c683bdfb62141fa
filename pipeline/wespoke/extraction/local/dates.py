"""The day that a spoken phrase means, counted from when it was said."""

import re
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta
from dateutil.rrule import DAILY, rrule
from text_to_num import alpha2digit

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_FRIDAY, _SUNDAY = 4, 6
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"
_CALENDAR_DATES = (
    re.compile(r"\b(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)\b"),
    re.compile(rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}"),
    re.compile(rf"\b{_MONTH}\.? (?:the )?{_DAY}{_YEAR}"),
)
_NUMERIC_DATE = re.compile(r"\b(\d\d?)/(\d\d?)(?:/(?:20)?(\d\d))?\b")
_MONTH_ALONE = re.compile(rf"\b{_MONTH}{_YEAR}")
_ORDINAL = re.compile(r"\b(\d\d?)(?:st|nd|rd|th)\b(?! (?:thing|class|week|half))")
_WEEKDAY = re.compile(r"\b(mon|tues?|wed(?:s|nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b")
_DURATION = re.compile(
    r"(?<![\d.])(\d{1,3}) ?(?:more |full |whole |calendar |(?P<working>working|business) )?"
    r"(?P<unit>min|hour|hr|h\b|day|night|week|wk|month|mth|year|yr)"
)
_UNITS = {"mi": "minutes", "h": "hours", "d": "days", "n": "days", "w": "weeks", "m": "months", "y": "years"}
_TODAY = re.compile(
    r"\b(today|tonight|tonite|eod|cob|this (morning|afternoon|evening)|end of (the )?(day|play|business)"
    r"|close of|(the|this) hour|noon|midday|midnight|\d ?[ap]m|o.?clock)\b"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(um+|uh+|erm?) ", ""),
        (r"\b(a )?fortnight\b", "2 weeks"),
        (r"\bhalf an hour\b", "30 minutes"),
        (r"\b(a )?couple( of)?\b", "2"),
        (r"\b(a )?few\b", "3"),
        (r"\b(an?|another) (?=hour|day|week|month|year)", "1 "),
        (r"\b(the )?next (?=(working|business) day)", "1 "),
        (r"\b(tmrw?|tomoz|tomorow|tommorr?ow|2moro|overnight|the next day|in the morning$)", "tomorrow"),
    )
]
# A date said without its year is the next one, unless it has only just gone by.
_JUST_PAST = timedelta(days=30)


def day_meant(phrase: str, now: datetime) -> date | None:
    """The last day that the phrase allows ("3 to 5 days", "next week"), or None if it names no day."""
    text = alpha2digit(phrase.lower(), "en", threshold=0)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    today = now.date()
    try:
        return (
            _calendar_date(text, today)
            or _named_day(text, today)
            or _after_duration(text, now)
            or _end_of_period(text, today)
            or (today if _TODAY.search(text) else None)
        )
    except (ValueError, OverflowError):
        return None


def _month_number(name: str) -> int:
    return int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1


def _next_such(today: date, year: str | None, month: int, day: int) -> date:
    if year:
        return date(2000 + int(year) % 100, month, day)
    found = date(today.year, month, day)
    return found if found >= today - _JUST_PAST else found + relativedelta(years=1)


def _calendar_date(text: str, today: date) -> date | None:
    for pattern in _CALENDAR_DATES:
        if match := pattern.search(text):
            return _next_such(today, match["year"], _month_number(match["month"]), int(match["day"]))
    if match := _NUMERIC_DATE.search(text):
        # Day and month may come in either order; the nearer reading is the likelier.
        one, two = int(match[1]), int(match[2])
        orders = [(month, day) for month, day in ((one, two), (two, one)) if month <= 12]
        return min(
            (_next_such(today, match[3], *order) for order in orders), key=lambda day: abs(day - today)
        )
    if match := _ORDINAL.search(text):
        day = int(match[1])
        later = day < today.day or "next month" in text
        return today + relativedelta(months=later, day=day) if 1 <= day <= 31 else None
    return None


def _named_day(text: str, today: date) -> date | None:
    weeks = re.search(r"(\d) weeks? (?:from|on|today|tomorrow)", text)
    extra = timedelta(weeks=int(weeks[1]) if weeks else 0)
    if "tomorrow" in text and not _WEEKDAY.search(text):
        return today + timedelta(days=2 if "after tomorrow" in text else 1) + extra
    if not (day := _WEEKDAY.search(text)):
        return None
    weekday = _WEEKDAYS.index(day[1][:3])
    if "next" in text:
        return today + timedelta(days=7 - today.weekday() + weekday)
    if weekday == today.weekday() and re.search(r"\b(this|today)\b", text):
        return today
    return today + relativedelta(days=1, weekday=weekday) + extra


def _after_duration(text: str, now: datetime) -> date | None:
    if not (match := _DURATION.search(text)):
        return None
    count, unit = int(match[1]), _UNITS.get(match["unit"][:2]) or _UNITS[match["unit"][0]]
    if match["working"] and unit == "days" and count:
        days = rrule(DAILY, now + timedelta(days=1), byweekday=range(5), count=count)
        return list(days)[-1].date()
    return (now + relativedelta(**{unit: count})).date()  # type: ignore[arg-type]


def _end_of_period(text: str, today: date) -> date | None:
    ahead = "next" in text
    early = re.search(r"\b(early|start|beginning)\b", text) is not None
    day = 7 if early else 15 if "mid" in text else 31
    if match := _MONTH_ALONE.search(text):
        first = date(int(match["year"] or today.year), _month_number(match["month"]), 1)
        return first + relativedelta(years=not match["year"] and first < today.replace(day=1), day=day)
    if "weekend" in text:
        return today + relativedelta(weekday=_SUNDAY, weeks=ahead and today.weekday() > _FRIDAY)
    if re.search(r"\b(week|wk|eow)\b", text):
        monday = today + timedelta(days=7 * ahead - today.weekday())
        return max(today, monday + timedelta(days=1 if early else _FRIDAY))
    if re.search(r"\b(month|eom)\b", text):
        return max(today, today + relativedelta(months=ahead, day=day))
    if re.search(r"\b(christmas|xmas)\b", text):
        return _next_such(today, None, 12, 25)
    if re.search(r"\byear\b", text):
        return date(today.year + (ahead and "until" not in text), 12, 31)
    return None
