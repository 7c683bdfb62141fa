"""Timestamps as systems and spreadsheets write them."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.settings import FormatSettings

# Earlier times are zero values and offsets that were mistaken for a time.
_EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = (36_526, 73_051)  # The years 2000 to 2099.
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_ROUNDED = re.compile(r"\d(?:[.,]\d{1,5})?[eE]\+?\d+")
_COMPACT = re.compile(r"(?:19|20)\d{6}(?:\d{6})?")
_NUMERIC_DATE = re.compile(r"(?<![\d:/.-])(\d{1,2})([/-]|\. ?)(\d{1,2})\2(\d{4}|\d\d)(?!\d)")
_ORDERED_DATE = re.compile(
    r"^\d{4}|\d{4}[/.-]\d\d?[/.-]\d|\d{8}|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec", re.IGNORECASE
)
_DOTTED_CLOCK = re.compile(r"(?<![^ T])(\d\d?)\.(\d\d)(?:\.(\d\d))?(?!\d)(?(3)|(?!\.))")
_HOUR_FRACTION = re.compile(r"(?<![a-z])[ T]\d\d?[.,]\d+(?![\d.])")
_WHOLE_DATE = re.compile(r"\d{4}-\d\d-\d\d |[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} ")  # Or RFC 2822's.
# dateutil reads "GMT+2" in the POSIX way, as two hours behind.
_NAME_BESIDE_OFFSET = re.compile(r"(?<![A-Za-z-])(?:(?i:GMT|UTC)|(?!OCT)[A-Z]{1,3}T) *(?=[+-]\d)")
_REMARK = re.compile(r"(.*?) *\(([^()]*)\)")
# Only abbreviations with one meaning: CST, BST and IST each have several.
_ZONE_HOURS = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


def parse_time(value: object, settings: FormatSettings, field: str = "timestamp") -> datetime:
    """The instant, with its offset. Raises `BadInput` rather than guess at a missing or ambiguous part."""
    if value is None or value == "":
        raise BadInput(f"{field} is missing")
    try:
        moment = utc = _read(value, settings, field)
        if moment.tzinfo is not UTC:
            if type(moment.tzinfo) is not timezone:
                moment = _with_fixed_offset(moment, settings)
            # Such an offset is a misread, as of +05.30, and would not come back the same from JSON.
            if (offset := moment.utcoffset()) and (offset.seconds % 60 or offset.microseconds):
                raise ValueError
            utc = moment.astimezone(UTC)
    except BadInput:
        raise
    except (ValueError, ArithmeticError):
        raise BadInput(f"{field} is not a date and time such as 2026-06-02T10:00:30Z") from None
    if utc < _EARLIEST:
        raise BadInput(f"{field} is before 1980")
    return moment


def _with_fixed_offset(moment: datetime, settings: FormatSettings) -> datetime:
    """Times that share a named zone would be compared by the clock, which goes back in autumn."""
    if moment.tzinfo is None:
        if settings.time_zone == "UTC":
            return moment.replace(tzinfo=UTC)
        moment = moment.replace(tzinfo=ZoneInfo(settings.time_zone))
    return moment.astimezone(timezone(moment.utcoffset() or timedelta()))


def _read(value: object, settings: FormatSettings, field: str) -> datetime:
    if isinstance(value, str) and len(value) <= 80:
        # fromisoformat reads 10.30 as 0.3 seconds past ten.
        if value[4:5] == "-" and value[13:14] not in (".", ","):
            try:
                return datetime.fromisoformat(value)
            except ValueError:
                pass
        return _from_text(unicodedata.normalize("NFKC", value).strip(), settings, field)
    if isinstance(value, datetime):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_number(value)
    raise ValueError


def _from_number(number: float) -> datetime:
    if _SPREADSHEET_DAYS[0] <= number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for limit, per_second in ((1e11, 1), (1e14, 10**3), (1e17, 10**6), (1e20, 10**9)):
        if number < limit:
            return _EPOCH + timedelta(seconds=number / per_second)
    raise ValueError


def _from_text(text: str, settings: FormatSettings, field: str) -> datetime:
    if _COMPACT.fullmatch(text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if _ROUNDED.fullmatch(text):
        raise BadInput(f"{field} was rounded by a spreadsheet: export the column as text")
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    date = _NUMERIC_DATE.search(text)
    # Beside a date of another form, 10.12.15 is the time of day.
    if date and not (date.start() and len(date[4]) == 2 and _ORDERED_DATE.search(text)):
        text = text[: date.start()] + _iso_date(date, settings, field) + text[date.end() :]
    text = _DOTTED_CLOCK.sub(lambda clock: ":".join(filter(None, clock.groups())), text)
    if _HOUR_FRACTION.search(text):
        raise ValueError
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = _NAME_BESIDE_OFFSET.sub("", text)
    if not (remark := _REMARK.fullmatch(text)):
        return _from_words(text, field)
    # Brackets after a zone only explain it. Without one, they hold it.
    moment = _from_words(remark[1], field)
    return moment if moment.tzinfo else _from_words(f"{remark[1]} {remark[2]}", field)


def _iso_date(date: re.Match[str], settings: FormatSettings, field: str) -> str:
    first, second, year = int(date[1]), int(date[3]), int(date[4])
    order = settings.date_order
    if order is None:
        if date[2] == "-" and len(date[4]) == 2:
            raise BadInput(
                f"{field} is ambiguous, as the year could come first: write it out, or set input.date_order"
            )
        # Nobody writes the month first with dots.
        if first > 12 or first == second or "." in date[2]:
            order = "dmy"
        elif second > 12:
            order = "mdy"
        else:
            raise BadInput(
                f"{field} is ambiguous, as day or month could come first: set input.date_order to dmy or mdy"
            )
    day, month = (first, second) if order == "dmy" else (second, first)
    if month > 12 and settings.date_order:
        raise BadInput(f"{field} is not in the order that input.date_order gives ({order})")
    return f"{year if year > 99 else 2000 + year}-{month:02}-{day:02}"


def _from_words(text: str, field: str) -> datetime:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name is None:
            return None
        if name in _ZONE_HOURS:
            return timezone(timedelta(hours=_ZONE_HOURS[name]))
        raise BadInput(f"{field} has an ambiguous zone name: use an offset, or none and input.time_zone")

    # dateutil would guess which number is the month.
    if not _ORDERED_DATE.search(text):
        raise ValueError
    # dateutil fills missing parts from a default, so two defaults show whether the date was whole.
    one, *others = (
        parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=zone)
        for n in ((1,) if _WHOLE_DATE.match(text) else (1, 3))
    )
    if any(other != one for other in others):
        raise ValueError
    return one
