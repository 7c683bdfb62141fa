"""Weighs what the spotter finds in a turn against what the rules have found. It uncovers nothing."""

import re
from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.learned.inputs import PASSES, Scene
from wespoke.masking.learned.spotter import Spotted
from wespoke.masking.text.everyday_words import FUNCTION_WORDS, QUESTION_WORDS
from wespoke.masking.text.tokens import Found, Tokens
from wespoke.masking.worded.phrases import Phrases

_AROUND_A_CUE = FUNCTION_WORDS | {"provide", "tell", "give", "need", "take"}
_LONGEST_REQUEST = 12
_UNLIKELY, _SURE, _CERTAIN = -2.0, 4.0, 6.0
"""Log odds."""
_LONGEST_REMARK = 9
_OF_TODAY = re.compile(r"(?<!did )\byou (?:live|work|want|prefer)\b|\bwould you like\b|\bcurrently\b")
"""A security question is about what does not change."""
_YES_OR_NO = re.compile(r"\b(?:are you(?! able)|have you(?! got)|is there)\b")


def is_only_a_cue(tokens: Tokens, cues: list[Cue]) -> bool:
    """Whether the spotter would have no word left to judge: "could you give me your PIN"."""
    words = tokens.words
    if len(cues) != 1 or not cues[0].names or len(words) > _LONGEST_REQUEST:
        return False
    return _AROUND_A_CUE.issuperset(words[: cues[0].first] + words[cues[0].last + 1 :])


def trusted_act(tokens: Tokens, spotted: Spotted, scene: Scene, *, is_named: bool) -> str:
    """What an agent's turn does. `is_named` says that it names a secret.

    The spotter must be surer of a turn that is unlike a request for one.
    """
    if spotted.act == PASSES or spotted.act_odds > _CERTAIN:
        return spotted.act
    if spotted.act == kinds.SECURITY_ANSWER and _OF_TODAY.search(tokens.lower):
        return ""
    if is_named or not QUESTION_WORDS.isdisjoint(tokens.distinct):
        return spotted.act
    is_statement = "?" not in tokens.text and tokens.text.rstrip().endswith((".", "!"))
    is_doubtful = is_statement and scene <= Scene.LOGIN and spotted.act_odds < _SURE
    return "" if is_doubtful or _YES_OR_NO.search(tokens.lower) else spotted.act


def is_passing_talk(tokens: Tokens, spotted: Spotted) -> bool:
    """Where nothing speaks of a secret, a long turn holds many words that could be mistaken for one."""
    is_worded = all(tokens.words[last].isalpha() for _, last, _ in spotted.values)
    return is_worded and spotted.odds < _SURE and len(tokens.words) > _LONGEST_REMARK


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
