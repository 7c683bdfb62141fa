"""Reads the smallest parts of a number: a spoken number, a month, or figures written without a space."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from wespoke.masking.text.letters import CODE_WORDS
from wespoke.masking.text.number_words import (
    CURRENCIES,
    GLUED_UNITS,
    MONTHS,
    ORDINALS,
    PLURALS,
    REPEATS,
    SCALES,
    SOUND_ALIKES,
    SPANISH,
    STARTERS,
    VALUES,
)
from wespoke.masking.text.tokens import Tokens, word_set


class Form(Enum):
    DIGITS = auto()
    SOUND_ALIKE = auto()
    """A digit only among digits: to, for, ate."""
    CODE = auto()
    """Letters and figures written as one."""
    DATE_WORD = auto()
    DATE = auto()
    AMOUNT = auto()
    """Written like an amount, a time or a version, as speech recognisers also write short secrets."""
    MEASURE = auto()
    """Bound to a currency or a unit, so never a secret."""


@dataclass(slots=True)
class Piece:
    first: int
    last: int
    form: Form
    digits: str


_TYPED_ZEROS = word_set("oo ooo oooo")
DIGIT_LIKE = _TYPED_ZEROS | frozenset({*SOUND_ALIKES, *PLURALS})
"""Words that are digits only beside other digits."""
_NUMBER_WORDS = STARTERS | DIGIT_LIKE
_FIGURE_JOINS = frozenset({"-", "/", ".", ",", ":", "_", "", "\\", "'"})
_LETTER_JOINS = frozenset({"", "-", "_"})
_NOT_A_MONTH_BEFORE = word_set("i we you be have not take need also want as help get")
_PRONOUN_ONE_AFTER = word_set("other old new wrong same another which every any last")
_MONTH = "|".join(MONTHS)
_CLOCK = r"\d{1,2}(?:[:.]\d\d){0,2}(?:[ap]m|h)?"
_HOUR = r"(?:[01]\d|2[0-3])(?:00|15|30|45)"
_WRITTEN = re.compile(
    rf"""
      (?P<DATE_WORD> \d{{1,2}}(?:st|nd|rd|th) )
    | (?P<MEASURE> \d{{4}}-\d\d-\d\dt[\d:.z-]{{2,24}} | (?=.*[ap]m){_CLOCK}(?:-{_CLOCK})?
        | [\da-f]{{8}}(?:-[\da-f]{{4}}){{3}}-[\da-f]{{12}} | \d{{1,4}}(?:x\d{{1,4}}){{1,2}}(?:[cm]m)?
        | 0x[\da-f]{{2,8}} | \d\d?(?:st|nd|rd|th)-\d\d?(?:st|nd|rd|th) )
    | (?P<DATE> [0-3]?\d(?P<mark>[-/.])[0-3]?\d(?P=mark)(?:19|20)?\d\d
        | (?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d
        | [0-3]?\d/(?:19|20)?\d\d? | [0-3]?\d[-.,](?:19|20)\d\d
        | (?:19|20)\d\d[-/](?:(?:19|20)\d\d|\d\d)
        | (?:\d\d?(?:st|nd|rd|th)?[-/.]?)?(?:{_MONTH})(?:[-/.']?\d{{1,4}}){{0,2}} )
    | (?P<AMOUNT> [1-9]\d{{0,2}}(?:,\d\d\d){{1,2}}(?:\.\d\d?)? | [1-9]\d?(?:,\d\d){{1,2}},\d\d\d(?:\.\d\d)?
        | \d\d?\.\d{{3,6}} | {_HOUR}-{_HOUR}
        | \d{{1,7}}[.,]\d\d? | [1-9]\d{{0,2}}(?:\.\d\d\d)+,\d\d | (?=.*:){_CLOCK}(?:-{_CLOCK})?
        | v?\d\d?(?:\.\d{{1,2}}){{2}} | v\d+(?:\.\d+)+ | \d\d?\.\d(?:\.\d{{1,5}}){{1,2}}
        | (?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.|$)){{4}} )
    """,
    re.VERBOSE,
)


def read_pieces(tokens: Tokens, taken: Container[int]) -> Iterator[Piece]:
    """The pieces in order, leaving out the words whose indexes are `taken`."""
    done = -1
    for index, word in enumerate(tokens.words):
        if (word in _NUMBER_WORDS or word.isdigit()) and index > done and index not in taken:
            piece = _written(tokens, index, done, taken) if word.isdigit() else _spoken(tokens, index)
            if piece:
                done = piece.last
                yield piece


def _written(tokens: Tokens, index: int, done: int, taken: Container[int]) -> Piece:
    words, gaps = tokens.words, tokens.gaps

    def joined(right: int) -> bool:
        pair = words[right - 1], words[right]
        if pair[0].isdigit() and pair[1].isdigit():
            return gaps[right] in _FIGURE_JOINS
        if pair[0] in MONTHS or pair[1] in MONTHS:
            return gaps[right] in ("", "-", "/")
        plain = all(word.isascii() and word not in VALUES and word != "'s" for word in pair)
        return plain and gaps[right] in _LETTER_JOINS and right not in taken and right - 1 not in taken

    first = last = index
    while first - 1 > done and joined(first):
        first -= 1
    while last + 1 < len(words) and joined(last + 1):
        last += 1
    if first == last:
        return Piece(first, last, Form.DIGITS, words[first])
    letters = [word for word in words[first : last + 1] if not word.isdigit()]
    digits = "".join(word for word in words[first : last + 1] if word.isdigit())
    if len(digits) <= 32 and (
        match := _WRITTEN.fullmatch(tokens.lower, tokens.start(first), tokens.end(last))
    ):
        return Piece(first, last, Form[str(match.lastgroup)], digits)
    if set("".join(letters)) == {"o"}:
        # The letter O, typed for zero.
        return Piece(first, last, Form.DIGITS, "".join(words[first : last + 1]).replace("o", "0"))
    if not letters or (letters in (["x"], ["ext"]) and len(digits) > 7 and words[first].isdigit()):
        return Piece(first, last, Form.DIGITS, digits)
    unit_after = words[first].isdigit() and letters[0] in GLUED_UNITS and len(digits) < 6
    priced = len(letters) == 1 and letters[0] in CURRENCIES and len(digits) < 10
    measured = priced or (unit_after and not words[last].isdigit() and len(letters[0]) > 1)
    return Piece(first, last, Form.MEASURE if measured else Form.CODE, digits)


def _spoken(tokens: Tokens, index: int) -> Piece | None:
    word, before, after = tokens.words[index], tokens.word(index - 1), tokens.word(index + 1)
    if word in REPEATS:
        digit = VALUES.get(after, SOUND_ALIKES.get(after, int(after[0]) if after.isdigit() else None))
        if digit is None:
            return None
        return Piece(index, index + 1, Form.DIGITS, str(digit) * REPEATS[word] + after[1:] * after.isdigit())
    if word in _TYPED_ZEROS:
        return None if _is_glued(tokens, index) else Piece(index, index, Form.SOUND_ALIKE, "0" * len(word))
    if word in SOUND_ALIKES or word in PLURALS:
        if _is_glued(tokens, index):
            return None
        return Piece(index, index, Form.SOUND_ALIKE, str(SOUND_ALIKES.get(word, PLURALS.get(word))))
    if word in MONTHS:
        if (word in ("may", "mar") and after in _NOT_A_MONTH_BEFORE) or _is_glued(tokens, index):
            return None
        if word == "november" and _is_code_word(tokens, index):
            return None
        return Piece(index, index, Form.DATE_WORD, "")
    if word in ORDINALS:
        return Piece(index, index, Form.DATE_WORD, str(ORDINALS[word]))
    if word in ("twenty", "thirty") and ORDINALS.get(after, 10) < 10:
        return Piece(index, index + 1, Form.DATE_WORD, str(VALUES[word] + ORDINALS[after]))
    if word == "one" and before in _PRONOUN_ONE_AFTER and not tokens.opens_clause(index):
        return None
    if word == "once" and not (after == "de" or before in SPANISH or after in SPANISH):
        return None
    if after in PLURALS and 1 < VALUES.get(word, 0) < 16:
        return Piece(index, index + 1, Form.DIGITS, str(PLURALS[after]) * VALUES[word])
    repeated = tokens.word(index + 2)
    if (
        after == "times"
        and VALUES.get(word, 0) > 1
        and (repeated == "zero" or (before in VALUES and VALUES.get(repeated, 10) < 10))
    ):
        return Piece(index, index + 2, Form.DIGITS, str(VALUES[repeated]) * min(VALUES[word], 16))
    value, last = _cardinal(tokens, index)
    return Piece(index, last, Form.DIGITS, str(value))


def _is_code_word(tokens: Tokens, index: int) -> bool:
    """Whether "november" spells the letter N."""
    lead = tokens.words[max(0, index - 3) : index]
    spelling = not CODE_WORDS.isdisjoint((tokens.word(index - 1), tokens.word(index + 1)))
    return spelling or ("n" in lead and lead[-1] in ("in", "for", "like", "n"))


def _is_glued(tokens: Tokens, index: int) -> bool:
    return tokens.word(index + 1).isdigit() and tokens.gaps[index + 1] in ("", "-", "/")


def _cardinal(tokens: Tokens, index: int) -> tuple[int, int]:
    """The longest well-formed number that starts here, and its last word: "two hundred and six"."""
    total = group = 0
    room, ceiling, last = 1000, 10**9, index
    while index == last or not tokens.opens_clause(index):
        word = tokens.word(index)
        value, scale = VALUES.get(word), SCALES.get(word, ceiling)
        if value is not None and value < room and (value or index == last):
            group += value
            room = 100 if value >= 100 else 10 if value >= 20 and value % 10 == 0 else 0
        elif scale == 100 and group < 100:
            group, room = (group or 1) * 100, 100
        elif 100 < scale < ceiling:
            total, group, room, ceiling = total + (group or 1) * scale, 0, 1000, scale
        elif (word == "y" and room == 10) or (word == "and" and room >= 100):
            if not 0 < VALUES.get(tokens.word(index + 1), 0) < room:
                break
        else:
            break
        last, index = index, index + 1
    return total + group, last
