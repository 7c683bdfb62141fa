"""Compares wordings in any language, whatever their case, punctuation and word endings."""

import re
import unicodedata

from wespoke.extraction.episode.english import FUNCTION_WORDS

_STEM = 4
# Scripts that put no spaces between words are taken a character at a time.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", ""))


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def stems(text: str) -> set[str]:
    """The beginnings of the words that carry meaning. A number or a code is kept whole."""
    return {
        word if has_digit(word) else word.removesuffix("s")[:_STEM]
        for word in words(text)
        if word not in FUNCTION_WORDS
    }


def quotes(text: str, quote: str) -> bool:
    """Whether the quote's words stand in the text, whole and in a row."""
    quoted = words(quote)
    return bool(quoted) and f" {' '.join(quoted)} " in f" {' '.join(words(text))} "
