"""Widens a secret number over the misheard digits, spelled letters and signs at its ends."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise

from wespoke.masking import kinds
from wespoke.masking.figures.pieces import Form
from wespoke.masking.figures.runs import Run
from wespoke.masking.text.everyday_words import FILLERS, FUNCTION_WORDS, TALK
from wespoke.masking.text.letters import SPELLING, is_letter
from wespoke.masking.text.tokens import Found, Tokens, word_set

_AMONG_LETTERS = SPELLING | word_set("and dash hyphen letra la")
_AFTER_A_PREPOSITION = word_set("the a my your you me that this it now us be")
_IN_A_DATE = word_set("the el end of next this")
_KEYS = word_set("hash star")
_LONE_FIGURE = re.compile(r" [$£]?\d{1,4}(?:st|nd|rd|th|[ap]m|%) | [$£][\d.]{1,5} ")
_MOST_LETTERS = 40


def with_edges(tokens: Tokens, run: Run, kind: str, taken: Container[int]) -> Found:
    first, last = _with_sound_alikes(tokens, run, kind) if run.is_spoken(tokens) else (run.first, run.last)
    before = tokens.word(first - 1)
    if run.form is Form.DATE:
        for _ in range(3):
            # "The end of next March".
            first -= tokens.word(first - 1) in _IN_A_DATE and not tokens.opens_clause(first)
        first += tokens.words[first] == "of" and first > 0
        is_relative = tokens.word(last + 1) in ("this", "next", "last") and tokens.word(last + 2) == "year"
        return tokens.found(first, last + 2 * is_relative, kind)
    if before in ("plus", "mas") and (kind == kinds.PHONE or len(run.chain) >= 7):
        first -= 1
    if kind == kinds.PIN:
        first, last = first - (before in _KEYS), last + (tokens.word(last + 1) in _KEYS)
    if kind == kinds.PHONE and (tokens.word(first - 2), before) == ("area", "code"):
        first -= 2
    if kind in kinds.LETTERED or kind in (kinds.SSN, kinds.CARD):
        first, last = _over_letters(tokens, first, -1, taken), _over_letters(tokens, last, 1, taken)
    if kind in (kinds.GOVERNMENT_ID, kinds.IBAN, kinds.BANK_CODE) and _is_prefix(tokens, first - 1, taken):
        first -= 1
    if kind == kinds.GOVERNMENT_ID and _is_check_letter(tokens, run, last + 1, taken):
        last += 1
    start, end, sign = tokens.start(first), tokens.end(last), tokens.gaps[first][-1:]
    if sign == "+" or (sign == "(" and ")" in tokens.text[start:end]):
        start -= 1
    return Found(start, end, kind)


def between_groups(tokens: Tokens, values: list[Found]) -> Iterator[Found]:
    """A lone figure between two groups of a card is one of its digits, however written: "5901 2nd 234"."""
    for before, after in pairwise(values):
        if before.kind == after.kind == kinds.CARD and _LONE_FIGURE.fullmatch(
            tokens.lower, before.end, after.start
        ):
            yield Found(before.end + 1, after.start - 1, kinds.CARD)


def _with_sound_alikes(tokens: Tokens, run: Run, kind: str) -> tuple[int, int]:
    """Takes in a "to" or "for" at either end, unless it plainly is the word: "change it to", "for my"."""
    head, tail = run.pieces[0].first, run.pieces[-1].last
    is_whole = len(run.chain) in kinds.USUAL_DIGITS.get(kind, ())[:1]
    may_be_a_word = tokens.words[tail] in ("to", "for")
    after_a_verb = not tokens.opens_clause(head) and tokens.word(head - 1) not in FILLERS
    before_a_noun = (
        may_be_a_word and not tokens.opens_clause(tail + 1) and tokens.word(tail + 1) in _AFTER_A_PREPOSITION
    )
    leads = is_whole and after_a_verb and tokens.words[head] in ("to", "for")
    return run.first if leads else head, run.last if before_a_noun else tail


def _is_check_letter(tokens: Tokens, run: Run, index: int, taken: Container[int]) -> bool:
    """Whether a last letter is written as a word: "a", "bee", "te"."""
    word = tokens.word(index)
    if not word.isalpha() or index in taken or tokens.opens_clause(index):
        return False
    ends = run.form is Form.DIGITS and (
        tokens.opens_clause(index + 1) or tokens.word(index + 1) in ("and", "y")
    )
    is_short = len(word) <= 2 or (len(word) <= 5 and word not in TALK)
    return (word == "a" and len(run.chain) == 6) or (ends and is_short and run.is_spoken(tokens))


def _is_prefix(tokens: Tokens, index: int, taken: Container[int]) -> bool:
    """Whether the word is letters typed in lower case, or run together by a speech recogniser."""
    word, before = tokens.word(index), tokens.word(index - 1)
    if not word.isalpha() or len(word) > 4 or word in TALK or index in taken:
        return False
    return len(word) == 2 or not before or before in FUNCTION_WORDS or index - 1 in taken


def _over_letters(tokens: Tokens, edge: int, step: int, taken: Container[int]) -> int:
    for index in range(edge + step, edge + step * _MOST_LETTERS, step):
        word = tokens.word(index)
        if not word or index in taken or abs(index - edge) > 3 or tokens.opens_sentence(index + (step < 0)):
            break
        if tokens.touches(index + (step > 0)) and tokens.word(index + step).isdigit():
            break
        if is_letter(tokens, index):
            edge = index
        elif word not in _AMONG_LETTERS:
            break
    return edge
