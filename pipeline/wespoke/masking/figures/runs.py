"""Joins pieces into the numbers and dates of a turn, and tells from their form what they could be."""

import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import pairwise, product

from wespoke.masking.figures.measures import MONEY_OR_CLOCK, is_measure
from wespoke.masking.figures.pieces import DIGIT_LIKE, Form, Piece, read_pieces
from wespoke.masking.text.everyday_words import FILLERS
from wespoke.masking.text.number_words import (
    DATE_JOINERS,
    MONTHS,
    ORDINALS,
    REPEATS,
    SCALES,
    SOUND_ALIKES,
    SPOKEN_SEPARATORS,
    STARTERS,
    VALUES,
)
from wespoke.masking.text.tokens import Tokens

_PLAIN_GAP = re.compile(r"[ \t()_*|/\\~+-]{0,5}| \. |\.")
_JOINABLE = (Form.DIGITS, Form.SOUND_ALIKE, Form.DATE_WORD)
_DIGIT_PAIRS = frozenset(product(DIGIT_LIKE, DIGIT_LIKE | SPOKEN_SEPARATORS))
_MINUTES_AND_CENTS = ("15", "30", "45", "95", "99")
LONGEST_PAUSE = 8
"""How many words may part two runs of one number."""
PHONE_AND_ANOTHER = [{phone, other} for phone in (10, 11) for other in (5, 7, 8)]


@dataclass(slots=True)
class Run:
    """One number or date as it was said, without a pause."""

    first: int
    last: int
    form: Form
    digits: str
    pieces: list[Piece]
    """With the sound-alikes at either end, which `first`, `last` and `digits` leave out."""
    follows: bool = False
    """Only fillers, letters or punctuation part it from the run before."""
    chain: str = ""
    """The digits of all the runs that follow one another with it."""

    def is_spoken(self, tokens: Tokens) -> bool:
        """Whether it has words or lone figures, among which a speech recogniser may mishear a digit."""
        return any(len(piece.digits) == 1 or not tokens.words[piece.last].isdigit() for piece in self.pieces)

    def is_dictated(self, tokens: Tokens) -> bool:
        """Whether it has three digits or more, said one by one."""
        return self.form is Form.DIGITS and len(self.digits) >= 3 and _is_digit_by_digit(tokens, self.pieces)


def is_year(digits: str) -> bool:
    return len(digits) == 4 and "1900" < digits < "2050"


def may_hold_spoken_number(tokens: Tokens, *, expected: bool) -> bool:
    """A cheap test. Sound-alikes with no true number word count only where a value is `expected`."""
    if not STARTERS.isdisjoint(tokens.distinct):
        return True
    if not expected or not (alikes := DIGIT_LIKE & tokens.distinct) or SOUND_ALIKES.keys().isdisjoint(alikes):
        return False
    words = tokens.words
    may_pair = (
        len(alikes) > 1 or words.count(*alikes) > 1 or not SPOKEN_SEPARATORS.isdisjoint(tokens.distinct)
    )
    return len(words) == 1 or (may_pair and not _DIGIT_PAIRS.isdisjoint(pairwise(words)))


def has_only_small_numbers(tokens: Tokens, most: int) -> bool:
    """A cheap test that no number has more digits, even with all that it may be dictated with."""
    words, last, digits = tokens.words, 0, 0
    for index in [index for index, word in enumerate(words) if word in STARTERS or word.isdigit()]:
        word = words[index]
        if index - last > LONGEST_PAUSE:
            digits = 0
        digits += len(word) if word.isdigit() else 1 if VALUES.get(word, 10) < 10 else 2
        for near in words[max(0, index - 2) : index + 3]:
            if near in DIGIT_LIKE:
                digits += 1 if near in SOUND_ALIKES else most
        if digits > most or word in SCALES or word in REPEATS:
            return False
        last = index
    return digits > 0


def find_runs(tokens: Tokens, taken: Container[int]) -> list[Run]:
    """The runs in order, leaving out the words whose indexes are `taken`."""
    groups: list[list[Piece]] = []
    for piece in read_pieces(tokens, taken):
        group = groups[-1] if groups else []
        joins = bool(group) and piece.first - group[-1].last <= 3 and _joins(tokens, group, piece)
        if is_measure(tokens, piece, group if joins else []):
            piece.form = Form.MEASURE
            price = tokens.word(piece.last + 1) in MONEY_OR_CLOCK
            # "nineteen | ninety nine pounds" and "two | to | three days" are one measure each.
            joins = joins and len(group) <= 2 and (price or group[-1].form is Form.SOUND_ALIKE)
            joins = joins and sum(len(part.digits) for part in group) <= 3
        if joins:
            group.append(piece)
        else:
            groups.append([piece])
    # Most groups of one sound-alike are the words "to" and "for".
    if len(tokens.words) > 1:
        groups = [group for group in groups if len(group) > 1 or group[0].form is not Form.SOUND_ALIKE]
    return [run for group in groups if (run := _run_of(tokens, group))]


def _joins(tokens: Tokens, group: list[Piece], piece: Piece) -> bool:
    before = group[-1]
    if before.form not in _JOINABLE or piece.form not in _JOINABLE:
        return False
    between = tokens.words[before.last + 1 : piece.first]
    gaps = tokens.gaps[before.last + 1 : piece.first + 1]
    dated = any(part.form is Form.DATE_WORD for part in group[-4:])
    if dated or piece.form is Form.DATE_WORD:
        if piece.form is Form.SOUND_ALIKE or before.form is Form.SOUND_ALIKE:
            alike = piece if piece.form is Form.SOUND_ALIKE else before
            return dated and not between and alike.digits == "0"
        if not dated and (len(group) > 2 or sum(len(part.digits) for part in group) > 4):
            return False
        if not dated and not between and tokens.words[piece.first] not in MONTHS:
            return False
        has_month = any(tokens.words[part.first] in MONTHS for part in (*group[-4:], piece))
        if len(piece.digits) == 3 and not has_month:
            return False
        if (
            len(piece.digits) == 4
            and tokens.words[before.first] in ORDINALS
            and len(group) == 1
            and not (has_month or "19" <= piece.digits < "21")
        ):
            # "The third 1283."
            return False
        may_be_a_year = len(piece.digits) == 4 or piece.digits in ("19", "20")
        return (
            len(piece.digits) <= 4
            and DATE_JOINERS.issuperset(between)
            and all(
                gap in (" ", "-", "/", " '") or (gap in (", ", ",", ". ") and may_be_a_year) for gap in gaps
            )
        )
    if between in (["of"], ["del"]) and len(group) <= 2 and len(piece.digits) in (2, 4):
        # An expiry: "nine of twenty nine".
        return 0 < int(before.digits[:3] or 0) <= 12 and "23" <= piece.digits[-2:] <= "39"
    if {len(before.digits), len(piece.digits)} in PHONE_AND_ANOTHER:
        # A phone number beside a postcode or an order number.
        return False
    if Form.SOUND_ALIKE in (before.form, piece.form):
        # "1500 to 2000" is a range: only words and lone figures get misheard.
        alike, other = (before, piece) if before.form is Form.SOUND_ALIKE else (piece, before)
        if len(other.digits) > 2 and tokens.words[other.first].isdigit() and alike.digits in "24":
            return False
        if gaps == [", "] and len(other.digits) == 1:
            return True
    return SPOKEN_SEPARATORS.issuperset(between) and all(
        gap == " " or _PLAIN_GAP.fullmatch(gap) for gap in gaps
    )


def _run_of(tokens: Tokens, group: list[Piece]) -> Run | None:
    solid = [index for index, piece in enumerate(group) if piece.form is not Form.SOUND_ALIKE]
    if not solid:
        # Alone in a turn, "too" or "for ate" can only be digits.
        whole = len(tokens.words) < 6 and FILLERS.issuperset(
            tokens.words[: group[0].first] + tokens.words[group[-1].last + 1 :]
        )
        whole = whole and (len(group) > 1 or len(tokens.words) == 1)
        if len(group) < 3 and not (whole and "fine" not in tokens.words):
            return None
        solid = [0, len(group) - 1]
    start, end = solid[0], solid[-1] + 1
    has_zeros = len(group) >= 3 and sum(tokens.words[piece.first] == "oh" for piece in group) >= 2
    if group[end - 1].form is Form.DIGITS and (has_zeros or _is_digit_by_digit(tokens, group[start:end])):
        # Beside spoken digits, "oh" is surely a zero.
        while start and tokens.words[group[start - 1].first] == "oh":
            start -= 1
        while end < len(group) and tokens.words[group[end].first] == "oh":
            end += 1
    core = group[start:end]
    first, last, digits = core[0].first, core[-1].last, "".join(piece.digits for piece in core)
    form = core[-1].form if core[-1].form is not Form.SOUND_ALIKE else Form.DIGITS
    if form is not Form.MEASURE and any(piece.form is Form.DATE_WORD for piece in core):
        form = Form.DATE if len(digits) <= 11 else Form.DIGITS
    elif form is Form.DIGITS and _reads_as_amount(tokens, core):
        form = Form.AMOUNT
    return Run(first, last, form, digits, group)


def _is_digit_by_digit(tokens: Tokens, pieces: list[Piece]) -> bool:
    said = [piece for piece in pieces[:3] if len(piece.digits) == 1 or tokens.words[piece.first] in REPEATS]
    return len(said) == len(pieces[:3]) and sum(len(piece.digits) for piece in said) >= 2


def _reads_as_amount(tokens: Tokens, core: list[Piece]) -> bool:
    if len(core) == 1:
        return not SCALES.keys().isdisjoint(tokens.words[core[0].first : core[0].last + 1])
    if len(core) == 2 and tokens.words[core[1].first] in SCALES:
        return True
    if len(core) in (4, 6) and all(piece.digits in _MINUTES_AND_CENTS for piece in core[1::2]):
        # A list of times or prices: "nine fifteen ten forty five".
        return not tokens.words[core[0].first].isdigit()
    link = tokens.words[core[1].first]
    if len(core) == 3 and (link == "to" or (link == "for" and len(core[2].digits) > 1)):
        return True
    ranges = [piece for piece in core if tokens.words[piece.first] in ("to", "for")]
    return (
        len(ranges) == 1 and len(core) <= 5 and sum(len(piece.digits) == 1 for piece in core) < len(core) - 1
    )
