"""Finds the names and addresses that a model trained on prose misses: bare answers, streets and postcodes."""

import re
from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.cues import Cue
from wespoke.masking.number import Number
from wespoke.masking.runs import find_runs
from wespoke.masking.state import MaskState, Weight
from wespoke.masking.talk import COPULAS, LEAD_INS, TALK
from wespoke.masking.tokens import Found, Tokens

_POSTCODE = re.compile(r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d[abd-hjlnp-uw-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)\b")
_STATE_AND_ZIP = re.compile(r"\b[A-Z]{2},? \d{5}(?:-\d{4})?\b")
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
    for run in find_runs(tokens, ()):
        if last := Number(tokens, run).street_end():
            yield tokens.found(run.first, last, kinds.ADDRESS)
    for match in (*_POSTCODE.finditer(tokens.lower), *_STATE_AND_ZIP.finditer(tokens.text)):
        yield Found(*match.span(), kinds.ADDRESS)
