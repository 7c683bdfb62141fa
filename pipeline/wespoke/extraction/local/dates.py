"""The day that a spoken phrase means, counted from when it was said."""

import re
from datetime import date, datetime, timedelta

from dateutil.relativedelta import FR, MO, SA, SU, TH, TU, WE, relativedelta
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
    re.compile(r"\b(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>20\d\d)\b"),
    re.compile(rf"\b{_DAY} (?:day )?(?:of )?{_MONTH}{_YEAR}"),
    re.compile(rf"\b{_MONTH}\.? (?:the )?{_DAY}{_YEAR}"),
)
_NUMERIC_DATE = re.compile(r"\b(\d\d?)/(\d\d?)(?:/(?:20)?(\d\d))?\b")
_MONTH_ALONE = re.compile(rf"\b{_MONTH}{_YEAR}")
_ORDINAL = re.compile(r"\b(\d\d?)(?:st|nd|rd|th)\b(?! (?:thing|class|week|half))")
_WEEKDAY = re.compile(r"\b(mon|tues?|wed(?:s|nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b")
_DURATION = re.compile(
    r"(?<![\d.])(\d{1,3}) ?(?:more |full |whole |calendar |(?P<working>working|business) )?"
    r"(?P<unit>min|hour|hr|h\b|day|night|week|wk|month|mth|year|yr)[a-z]*"
)
_PART_OF_MONTH = re.compile(
    rf"\b(?:(?P<nth>[1-5])(?:st|nd|rd|th)|last) (?:week|(?P<weekday>{'|'.join(_WEEKDAYS)})\w*) (?:of|in) "
    rf"(?:{_MONTH}{_YEAR}|(?:the|this|(?P<next>next)) month)"
)
_TO = r" ?(?:[-\u2013/]|to|and|or|till?|until|through|thru) ?"
_RANGE_GAP = re.compile(rf"(?: morning| afternoon| evening)?{_TO}(?:(?:the|on|next|\w+day) )*")
_DAYS_OF_MONTH = re.compile(
    rf"\b{_MONTH}\.? (?:the )?{_DAY}{_TO}(?:the )?(?P<last>\d\d?)(?:st|nd|rd|th)?\b"
    rf"(?![:.]\d|{_TO}\d| ?(?:[ap]\.?m|o.?clock)| (?:of )?(?:{'|'.join(_MONTHS)}))"
)
# Days in the past, and those counted from another date.
_UNREAD = re.compile(
    r"\blast (?:mon|tues|wednes|thurs|fri|satur|sun)day\b(?! (?:of|in) )|(?:day|week)s? (?:after|before) "
    rf"(?:the )?(?:\d+(?:st|nd|rd|th)|christmas|xmas|easter|new year|(?:\d+ )?{_MONTH})"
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
        (r"\b(half an|1/2( an)?) hour\b", "30 minutes"),
        (r"\b24/7\b(?!/)", ""),
        (r"(?<![\d/])\d+/(?=\d+ ?(an? |working |business )?(minute|min|hour|hr|day|week|wk|month)s?\b)", ""),
        (r"\b(\d\d?)-(\d\d?)-(?=20\d\d\b)", r"\1/\2/"),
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
    if _UNREAD.search(text):
        return None
    today = now.date()
    try:
        return (
            _part_of_month(text, today)
            or _calendar_date(text, today)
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


def _first_of(month: re.Match[str], today: date) -> date:
    first = date(int(month["year"] or today.year), _month_number(month["month"]), 1)
    return first + relativedelta(years=not month["year"] and first < today.replace(day=1))


def _range_end(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """The first match, or the last of a range or a choice that it begins."""
    found = None
    for match in pattern.finditer(text):
        if found and not _RANGE_GAP.fullmatch(text, found.end(), match.start()):
            break
        found = match
    return found


def _part_of_month(text: str, today: date) -> date | None:
    """As in "the last Friday of May" and "the first week of next month"."""
    if not (match := _PART_OF_MONTH.search(text)):
        return None
    nth = int(match["nth"] or -1)
    if match["weekday"]:
        named = (MO, TU, WE, TH, FR, SA, SU)[_WEEKDAYS.index(match["weekday"])](nth)
        part = relativedelta(day=1 if nth > 0 else 31, weekday=named)
    else:
        part = relativedelta(day=7 * nth if nth > 0 else 31)
    if match["month"]:
        first = _first_of(match, today)
    else:
        first = today + relativedelta(day=1, months=bool(match["next"]) or today + part < today)
    if (first + part).month != first.month:
        raise ValueError
    return first + part


def _calendar_date(text: str, today: date) -> date | None:
    if match := _DAYS_OF_MONTH.search(text):
        if int(match["last"]) < int(match["day"]):
            raise ValueError
        text = f"{match['month']} {text[match.start('last') :]}"
    for pattern in _CALENDAR_DATES:
        if match := _range_end(pattern, text):
            return _next_such(today, match["year"], _month_number(match["month"]), int(match["day"]))
    if match := _range_end(_NUMERIC_DATE, text):
        # Day and month may come in either order; the nearer reading is the likelier.
        one, two = int(match[1]), int(match[2])
        orders = [(month, day) for month, day in ((one, two), (two, one)) if month <= 12]
        return min(
            (_next_such(today, match[3], *order) for order in orders), key=lambda day: abs(day - today)
        )
    if match := _range_end(_ORDINAL, text):
        day = int(match[1])
        later = day < today.day or "next month" in text
        return today + relativedelta(months=later, day=day) if 1 <= day <= 31 else None
    return None


def _named_day(text: str, today: date) -> date | None:
    weeks = re.search(r"(\d) weeks? (?:from|on|today|tomorrow)", text)
    extra = timedelta(weeks=int(weeks[1]) if weeks else 0)
    if "tomorrow" in text and not _WEEKDAY.search(text):
        return today + timedelta(days=2 if "after tomorrow" in text else 1) + extra
    first, last = _WEEKDAY.search(text), _range_end(_WEEKDAY, text)
    if not (first and last):
        return None
    start = last if text.endswith("next ", 0, last.start()) else first
    day = _weekday(_WEEKDAYS.index(start[1][:3]), text, today, extra)
    return day + relativedelta(weekday=_WEEKDAYS.index(last[1][:3]))


def _weekday(weekday: int, text: str, today: date, extra: timedelta) -> date:
    if "week after next" in text:
        return today + timedelta(days=14 - today.weekday() + weekday)
    if "after next" in text:
        return today + relativedelta(days=8, weekday=weekday)
    if "next" in text:
        return today + timedelta(days=7 - today.weekday() + weekday)
    if weekday == today.weekday() and re.search(r"\b(this|today)\b", text):
        return today
    return today + relativedelta(days=1, weekday=weekday) + extra


def _after_duration(text: str, now: datetime) -> date | None:
    first, last = _DURATION.search(text), _range_end(_DURATION, text)
    if not (first and last):
        return None
    if text[first.end() : last.start()] == " and " and "between" not in text:
        now = _later(now, first)
    return _later(now, last).date()


def _later(now: datetime, match: re.Match[str]) -> datetime:
    count, unit = int(match[1]), _UNITS.get(match["unit"][:2]) or _UNITS[match["unit"][0]]
    if match["working"] and unit == "days" and count:
        days = rrule(DAILY, now + timedelta(days=1), byweekday=range(5), count=count)
        return list(days)[-1]
    return now + relativedelta(**{unit: count})  # type: ignore[arg-type]


def _end_of_period(text: str, today: date) -> date | None:
    ahead = 2 if "after next" in text else int("next" in text)
    early = re.search(r"\b(early|start|beginning)\b", text) is not None
    day = 7 if early else 15 if "mid" in text else 31
    if match := _range_end(_MONTH_ALONE, text):
        return _first_of(match, today) + relativedelta(day=day)
    if "weekend" in text:
        return today + relativedelta(weekday=_SUNDAY, weeks=ahead and ahead - (today.weekday() <= _FRIDAY))
    if re.search(r"\b(week|wk|eow)\b", text):
        monday = today + timedelta(days=7 * ahead - today.weekday())
        return max(today, monday + timedelta(days=1 if early else _FRIDAY))
    if re.search(r"\b(month|eom)\b", text):
        return max(today, today + relativedelta(months=ahead, day=day))
    if re.search(r"\b(christmas|xmas)\b", text):
        return _next_such(today, None, 12, 25)
    if re.search(r"\byear\b", text):
        return date(today.year + (0 if "until" in text else ahead), 12, 31)
    return None
