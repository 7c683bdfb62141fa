"""Widens a secret number over the misheard digits and the spelled letters at its ends."""

from collections.abc import Container

from wespoke.masking import kinds
from wespoke.masking.number_words import word_set
from wespoke.masking.pieces import Form
from wespoke.masking.runs import Run, is_letter
from wespoke.masking.talk import FILLERS, FUNCTION_WORDS
from wespoke.masking.tokens import Tokens

_SPELLING = word_set("as in for like de um uh er and then dash hyphen letter letra la the double")
_NOT_DIGITS_BEFORE = word_set("the a my your you me that this it now us be")
_MOST_LETTERS = 40


def extent_of(tokens: Tokens, run: Run, kind: str, taken: Container[int]) -> tuple[int, int]:
    """The first and last word to mask."""
    first, last = run.first, run.last
    if run.is_spoken(tokens):
        whole = len(run.chain) in kinds.USUAL_DIGITS.get(kind, ())[:1]
        head, tail = run.pieces[0], run.pieces[-1]
        used = tokens.words[head.first] in ("to", "for") and tokens.word(head.first - 1) not in FILLERS | {""}
        if not (whole and used) and head.first not in taken:
            first = head.first
        if tokens.word(tail.last + 1) not in _NOT_DIGITS_BEFORE or tokens.opens_clause(tail.last + 1):
            last = tail.last
    if run.form is Form.DATE and tokens.word(first - 1) in ("the", "el"):
        first -= 1
    elif kind in (kinds.PHONE, kinds.NUMBER) and tokens.word(first - 1) in ("plus", "mas"):
        first -= 1
    if kind in kinds.LETTERED and run.form is not Form.DATE:
        first, last = _over_letters(tokens, first, -1, taken), _over_letters(tokens, last, 1, taken)
    if kind in (kinds.GOVERNMENT_ID, kinds.IBAN, kinds.BANK_CODE):
        # Letters that are typed in lower case, or that a speech recogniser has run together.
        before = tokens.word(first - 1)
        if before.isalpha() and len(before) <= 5 and before not in FUNCTION_WORDS and first - 1 not in taken:
            first -= tokens.word(first - 2) in FUNCTION_WORDS | {""} or first - 2 in taken
    return first, last


def _over_letters(tokens: Tokens, edge: int, step: int, taken: Container[int]) -> int:
    index = edge + step
    for _ in range(_MOST_LETTERS):
        word = tokens.word(index)
        if not word or index in taken or abs(index - edge) > 3 or tokens.opens_sentence(index + (step < 0)):
            break
        if is_letter(tokens, index):
            edge = index
        elif word not in _SPELLING:
            break
        index += step
    return edge
