"""Weighs what the spotter finds in a turn against what the rules have found. It uncovers nothing."""

from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.text.everyday_words import FUNCTION_WORDS
from wespoke.masking.text.tokens import Found, Tokens
from wespoke.masking.worded.phrases import Phrases

_AROUND_A_CUE = FUNCTION_WORDS | {"provide", "tell", "give", "need", "take"}
_LONGEST_REQUEST = 12
_UNLIKELY = -2.0


def is_only_a_cue(tokens: Tokens, cues: list[Cue]) -> bool:
    """Whether the spotter would have no word left to judge: "could you give me your PIN"."""
    words = tokens.words
    if len(cues) != 1 or not cues[0].names or len(words) > _LONGEST_REQUEST:
        return False
    return _AROUND_A_CUE.issuperset(words[: cues[0].first] + words[cues[0].last + 1 :])


def find_spotted(
    phrases: Phrases, values: list[tuple[int, int, str]], settled: set[int], explained: set[int]
) -> Iterator[Found]:
    """The new values. `settled` words are masked or allowed, and `explained` ones are harmless numbers."""
    for first, last, kind in values:
        words = range(first, last + 1)
        # The rules know better what a number is for, and where it ends.
        is_new = settled.isdisjoint(words) if kind == kinds.PIN else not settled.issuperset(words)
        if is_new and explained.isdisjoint(words):
            yield phrases.claim(first, phrases.chunk_end(last), kind)


def is_talk(tokens: Tokens, odds: float) -> bool:
    """Whether a reply is unlikely to hold the answer: "hang on, it's in my diary"."""
    return odds < _UNLIKELY and tokens.text.count(" ") > 2
