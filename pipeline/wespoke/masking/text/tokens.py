"""Cuts a turn into words and runs of figures, in one alphabet, keeping the way back to the original."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

_TOKEN = re.compile(
    r"([a-z0-9'\x80-\U0010ffff](?:(?<=[a-z])[a-z]*+(?:'(?:t|m|re|ve|ll|d|clock)\b|)|(?<=[0-9])[0-9]*"
    r"|(?<=[a-z]')s\b|(?<=[^\W\x00-\x7f])[^\W\x00-\x7f]*))"
)
"""A word, figures, "'s" or a word of another script. It starts with one class, since that is fastest."""
_CLAUSE_BREAK = re.compile(r"[,;:!?\n()\[\]]|\.\s|\.\.|\s-")
_SENTENCE_BREAK = re.compile(r"[;!?\n]|\.\s")
_LOOK_ALIKES = dict(
    zip("〇零一二三四五六七八九’‘`´“”•●×٫٬ßøØłŁ", "00123456789''''\"\"***.,sooll", strict=True)
)


class Found(NamedTuple):
    """A value, by its offsets in `Tokens.text`."""

    start: int
    end: int
    kind: str


class _Folding(dict[int, str]):
    """Maps a character to at most one: digits of any script to ASCII, and no accents or invisible marks."""

    def __missing__(self, point: int) -> str:
        char = chr(point)
        category = unicodedata.category(char)
        if char in _LOOK_ALIKES and not char.isascii():
            plain = _LOOK_ALIKES[char]
        elif category in ("Cf", "Mn", "Me"):
            plain = ""
        elif (digit := unicodedata.digit(char, None)) is not None:
            plain = str(digit)
        elif category == "Pd" or char == "−":
            plain = "-"
        else:
            plain = unicodedata.normalize("NFKD", char)[0]
        if point < 0x20000:
            self[point] = plain
        return plain


_FOLDING = _Folding()


class Tokens:
    """`words[i]` is in lower case, and `gaps[i]` is what stands before it. A last gap ends the turn."""

    __slots__ = ("_offsets", "_original", "_parts", "_places", "distinct", "gaps", "lower", "text", "words")

    def __init__(self, original: str) -> None:
        self._original = original
        self.text = original if original.isascii() else original.translate(_FOLDING)
        self.lower = self.text.lower()
        self._parts = _TOKEN.split(self.lower)
        self.words: list[str] = self._parts[1::2]
        self.distinct = set(self.words)
        self.gaps: list[str] = self._parts[::2]
        self._offsets: list[int] = []
        self._places: list[int] = []

    def word(self, index: int) -> str:
        """The word there, or "" beyond either end."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    def start(self, index: int) -> int:
        return self._offset(2 * index)

    def end(self, index: int) -> int:
        return self._offset(2 * index + 1)

    def _offset(self, part: int) -> int:
        if not self._offsets:
            self._offsets = list(accumulate(map(len, self._parts)))
        return self._offsets[part]

    def within(self, start: int, end: int) -> range:
        """The indexes of the words that overlap these offsets."""
        self._offset(0)
        return range(bisect_right(self._offsets, start) // 2, (bisect_left(self._offsets, end) + 1) // 2)

    def written(self, index: int) -> str:
        """The word with its capitals."""
        return self.text[self.start(index) : self.end(index)]

    def with_capitals(self, start: int, end: int) -> list[int]:
        """Which of `words[start:end]` begin with a capital."""
        self._offset(0)
        text, offsets = self.text, self._offsets[2 * start : min(2 * end, len(self._parts) - 1) : 2]
        return [index for index, offset in enumerate(offsets, start) if text[offset].isupper()]

    def found(self, first: int, last: int, kind: str) -> Found:
        return Found(self.start(first), self.end(last), kind)

    def opens_clause(self, index: int) -> bool:
        """Whether punctuation or an end of the turn lies just before this word."""
        if not 0 < index < len(self.words):
            return True
        return self.gaps[index] != " " and bool(_CLAUSE_BREAK.search(self.gaps[index]))

    def opens_sentence(self, index: int) -> bool:
        if not 0 < index < len(self.words):
            return True
        return self.gaps[index] != " " and bool(_SENTENCE_BREAK.search(self.gaps[index]))

    def touches(self, index: int) -> bool:
        """Whether no white space parts this word from the one before."""
        if not 0 < index < len(self.words):
            return False
        return self.gaps[index] != " " and not any(map(str.isspace, self.gaps[index]))

    def in_original(self, start: int, end: int) -> tuple[int, int]:
        """Offsets in `text` as offsets in the original, taking in the invisible marks that follow."""
        if len(self.text) == len(self._original):
            return start, end
        if not self._places:
            self._places = [place for place, char in enumerate(self._original) if _FOLDING[ord(char)]]
            self._places.append(len(self._original))
        return self._places[start], self._places[end]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
