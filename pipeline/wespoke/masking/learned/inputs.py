"""What the spotter reads and what it can say. Training and masking share these, so a change needs both."""

import re
from enum import IntEnum
from functools import lru_cache

from wespoke.masking import kinds
from wespoke.masking.state import ASKED, Check, MaskState
from wespoke.masking.text.tokens import Tokens

ANNOUNCES, PASSES = "announces", "passes"
"""The agent starts an identity check, or ends one."""
KINDS = ("", kinds.PASSWORD, kinds.SECURITY_ANSWER, kinds.PIN)
"""What a word can be part of."""
ACTS = (*KINDS, ANNOUNCES, PASSES)
"""What an agent's turn can ask for, or do."""

UNKNOWN, END = "<unknown>", "<end>"
_GAPS = [
    re.compile(gap) for gap in (r"\A\Z", r"\A[-._]\Z", r"\A\S+\Z", r"\?", "[.!;\n]", "[:=/]", "[,(-]", "")
]
MARKS = len(_GAPS) * 2 * 3
"""A gap, with or without a quotation mark, and then a word in one of three cases."""
_SPACE = MARKS - 6


class Scene(IntEnum):
    """What the turns before have left open."""

    PLAIN = 0
    LOGIN = 1
    """Locks, logins or security answers have just been spoken of."""
    CHECK = 2
    ANNOUNCED = 3
    GIVEN = 4
    """A password or an answer has just been given."""
    PASSWORD = 5
    ANSWER = 6


_PLAIN = Scene.PLAIN


def scene_of(state: MaskState, caller: bool) -> Scene:
    is_spoken_of = state.wary > 0
    for subject in state.subjects:
        if subject.kind in kinds.REMEMBERED:
            if caller and subject.weight is ASKED and subject.age <= 4:
                return Scene.PASSWORD if subject.kind == kinds.PASSWORD else Scene.ANSWER
            is_spoken_of = is_spoken_of or subject.age <= 2
    last = state.dictation
    if last and last.kind in kinds.REMEMBERED and last.age <= 1 and not last.finished:
        return Scene.GIVEN
    if state.check and not (caller and is_spoken_of):
        return Scene.ANNOUNCED if state.check is Check.ANNOUNCED else Scene.CHECK
    return Scene.LOGIN if is_spoken_of else _PLAIN


def read(tokens: Tokens, start: int, end: int) -> tuple[list[str], list[int]]:
    """Those words and an `END`, with figures as their shape; and for each, its case and what precedes it."""
    words = [_shape(word) if word.isdigit() else word for word in tokens.words[start:end]]
    marks = [_SPACE if gap == " " else _gap_mark(gap[:4]) for gap in tokens.gaps[start : end + 1]]
    for index in tokens.with_capitals(start, end):
        marks[index - start] += 1 if tokens.written(index).istitle() else 2
    return [*words, END], marks


def _shape(figures: str) -> str:
    return "1999" if len(figures) == 4 and figures.startswith(("19", "20")) else "0" * min(len(figures), 7)


@lru_cache(1024)
def _gap_mark(gap: str) -> int:
    return 6 * next(index for index, pattern in enumerate(_GAPS) if pattern.search(gap)) + 3 * ('"' in gap)
