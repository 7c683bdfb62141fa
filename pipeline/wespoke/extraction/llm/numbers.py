"""Whether the numbers in a value were said, in digits or in words."""

import re
from collections.abc import Iterator

from text_to_num import alpha2digit

from wespoke.extraction.llm.wording import has_digit, words
from wespoke.masking.text.number_words import MONTHS, REPEATS

_LANGUAGES = ("en", "es", "fr", "de", "it", "nl", "pt", "da")
_OTHER_LETTER = re.compile(r"[^\W\d\x00-\xffœŒ]")
"""None of those languages writes such a letter."""
_IDIOMS = {"oh": "0", "o": "0", "a": "1", "an": "1", "once": "1", "twice": "2", "couple": "2", "dozen": "12"}
_IDIOM = re.compile(rf"\b(?:{'|'.join(_IDIOMS)})\b")
_REPEATED = re.compile(rf"\b({'|'.join(REPEATS)}) (\w+)")
_PADDING = re.compile(r"(?<=\d),(?=\d{3}\b)|(?<=\d)[.,]00\b")
_NUMBER = re.compile(r"\d+(?:[-./ ]\d+)*")

_DAY, _MONTH, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", f"(?:{'|'.join(MONTHS)})", r"(?:19|20)\d\d"
_DATE_OR_TIME = re.compile(
    rf"\b(?:{_YEAR}-[01]\d-[0-3]\d|{_DAY}[/.]{_DAY}[/.]{_YEAR}"
    rf"|(?:{_DAY} (?:of |de )?{_MONTH}|{_MONTH} {_DAY})(?:,? {_YEAR})?|{_MONTH} {_YEAR}"
    r"|[0-2]?\d:[0-5]\d(?: ?[ap]m)?)\b",
    re.IGNORECASE,
)


def undated(value: str) -> str:
    """Without dates and times of day, which a model may work out from "Friday" or "after six"."""
    return _DATE_OR_TIME.sub(",", value)


def years(value: str) -> list[int]:
    """Those of the value's dates."""
    return [int(year) for found in _DATE_OR_TIME.findall(value) for year in re.findall(_YEAR, found)]


def unreadable(text: str) -> bool:
    """Whether it may spell out a number in a language whose number words are not known here."""
    return not has_digit(text) and bool(_OTHER_LETTER.search(text))


def numbers_said(value: str, text: str) -> bool:
    """Whether the text has every number of the value, however either of them groups the digits."""
    if _alters_a_code(value, text):
        return False
    missing = _NUMBER.findall(_PADDING.sub("", value))
    for reading in _readings(text) if missing else ():
        said = " ".join(_digits(reading))
        missing = [number for number in missing if not _among(_digits(number), said)]
        if not missing:
            break
    return not missing


def _alters_a_code(value: str, text: str) -> bool:
    """HK29PX has the number of HK29PL. Letters that were spelled out aloud cannot be compared."""
    ours, theirs = (
        {word for word in words(side) if word.isascii() and has_digit(word) and not word.isdigit()}
        for side in (value, text)
    )
    return any(_digits(code) == _digits(other) for code in ours - theirs for other in theirs - ours)


def _readings(text: str) -> Iterator[str]:
    yield _PADDING.sub("", text)
    spoken = _REPEATED.sub(lambda found: " ".join([found[2]] * REPEATS[found[1]]), text.lower())
    for language in _LANGUAGES:
        yield (reading := alpha2digit(spoken, language, 0))
        if language == "en":
            yield _IDIOM.sub(lambda found: _IDIOMS[found[0]], reading)


def _digits(text: str) -> list[str]:
    return ["".join(str(int(digit)) for digit in run) for run in re.findall(r"\d+", text)]


def _among(runs: list[str], said: str) -> bool:
    """As one number, or each run by itself."""

    def found(digits: str) -> bool:
        return bool(re.search(rf"\b0*{' ?'.join(digits)}\b", said))

    return found("".join(runs)) or all(map(found, runs))
