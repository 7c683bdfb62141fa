"""Finds the names and addresses that a model trained on prose misses: bare answers, streets and postcodes."""

import re
from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.figures.chains import find_numbers
from wespoke.masking.figures.number import Number
from wespoke.masking.state import MaskState, Weight
from wespoke.masking.text.everyday_words import COPULAS, LEAD_INS, TALK
from wespoke.masking.text.number_words import CURRENCY_SIGNS, MONTHS, UNITS
from wespoke.masking.text.places import STREETS, STREETS_BEFORE_NAME
from wespoke.masking.text.tokens import Found, Tokens, word_set

_POSTCODE = re.compile(r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d[abd-hjlnp-uw-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)\b")
_STATE_AND_ZIP = re.compile(r"\b[A-Z]{2},? \d{5}(?:-\d{4})?\b")
_SENTENCE_END = re.compile(r"[.!?]+\s")
_PARTICLES = word_set("de del la el du des di da van von u")
_STREET_WORDS = (STREETS | STREETS_BEFORE_NAME | word_set("apt apartment suite flat box")) - TALK
_MOST_WORDS = 24


def find_given(tokens: Tokens, cues: list[Cue], state: MaskState, caller: bool) -> Iterator[Found]:
    """A name or an address that follows its cue ("my name is"), or that answers the agent's question."""
    for cue in cues:
        if cue.kind in (kinds.NAME, kinds.ADDRESS) and cue.names and tokens.word(cue.last + 1) in COPULAS:
            yield from _phrase(tokens, cue.last + 1, cue.kind)
    asked = [
        subject.kind for subject in state.subjects if subject.weight is Weight.ASKED and subject.age <= 2
    ]
    if caller and asked[:1] in ([kinds.NAME], [kinds.ADDRESS]):
        yield from _phrase(tokens, 0, asked[0])


def _phrase(tokens: Tokens, first: int, kind: str) -> Iterator[Found]:
    while tokens.word(first) in LEAD_INS and len(tokens.words[first]) > 1:
        first += 1
    last = first - 1
    for index in range(first, min(first + _MOST_WORDS, len(tokens.words))):
        word = tokens.words[index]
        ends = tokens.opens_clause(index) if kind == kinds.NAME else tokens.opens_sentence(index)
        inside = kind == kinds.ADDRESS and word in ("in", "first", "second", "third", "new", "way", "oh")
        if (index > first and ends) or (word in TALK and not inside and (len(word) > 1 or word == "i")):
            break
        last = last if inside else index
    if last >= first:
        yield tokens.found(first, last, kind)


def find_addresses(tokens: Tokens) -> Iterator[Found]:
    for run in find_numbers(tokens, ()):
        if last := Number(tokens, run).street_end():
            yield tokens.found(run.first, last, kinds.ADDRESS)
    for match in (*_POSTCODE.finditer(tokens.lower), *_STATE_AND_ZIP.finditer(tokens.text)):
        yield Found(*match.span(), kinds.ADDRESS)


def widen_addresses(tokens: Tokens, cues: list[Cue], found: list[Found]) -> Iterator[Found]:
    """The whole of each address, from a part of it and a number among the capitalised words around it."""
    parts, others = set[int](), set[int]()
    for value in found:
        if value.kind != kinds.NAME:
            (parts if value.kind == kinds.ADDRESS else others).update(tokens.within(value.start, value.end))
    others.update(
        cue.last + 1 for cue in cues if cue.kind != kinds.ADDRESS and tokens.word(cue.last + 1).isdigit()
    )
    stretches: list[list[int]] = [[]]
    for index, word in enumerate(tokens.words):
        is_abbreviated = len(tokens.word(index - 1)) <= 3 and tokens.gaps[index].strip() == "."
        if _SENTENCE_END.match(tokens.gaps[index]) and not is_abbreviated:
            stretches.append([])
        if index in parts or (index not in others and _may_be_in_an_address(tokens, index)):
            stretches[-1].append(index)
        elif word not in _PARTICLES:
            stretches.append([])
    for stretch in stretches:
        figures = [index for index in stretch if tokens.words[index].isdigit()]
        places = [index for index in stretch if index in parts or tokens.words[index] in _STREET_WORDS]
        if figures and places:
            first = min(figures[0], places[0])
            # In much of the world the street comes before the number.
            while first - 1 in stretch[:8] and tokens.gaps[first] in (" ", ". "):
                first -= 1
            yield tokens.found(first, stretch[-1], kinds.ADDRESS)


def _may_be_in_an_address(tokens: Tokens, index: int) -> bool:
    word = tokens.words[index]
    if word.isdigit():
        return tokens.word(index + 1) not in UNITS and not tokens.gaps[index].endswith(CURRENCY_SIGNS)
    is_named = tokens.written(index)[0].isupper() and not (
        word in TALK or word in MONTHS or word.endswith("day")
    )
    return (
        is_named
        or word in _STREET_WORDS
        or (tokens.touches(index) and word != "'s" and tokens.words[index - 1].isdigit())
    )
