"""Compares wordings in any language, whatever their case, punctuation and word endings."""

import re
import unicodedata

from wespoke.extraction.episode.english import FUNCTION_WORDS

_STEM = 4
_LONGEST_ENDING = 2
_VOWELS = "aeiouyаеиоуыэюяіїєйьαάεέηήιίοόυύωώ"
# Scripts that put no spaces between words, or before particles, are taken a character at a time.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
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


def stems_in(text: str, wanted: set[str]) -> set[str]:
    """Those that the text has. Outside English, the ending of a short word falls within its stem."""
    inflected = [word for word in words(text) if not word.isascii()]

    def has_root(stem: str) -> bool:
        root = stem[:-1] if stem[-1] in _VOWELS else stem
        return len(root) > 1 and any(
            word.startswith(root) and len(word) <= len(root) + _LONGEST_ENDING for word in inflected
        )

    return (wanted & stems(text)) | {stem for stem in wanted if stem.isalpha() and has_root(stem)}


def quotes(text: str, quote: str) -> bool:
    """Whether the quote's words stand in the text, whole and in a row."""
    quoted = words(quote)
    return bool(quoted) and f" {' '.join(quoted)} " in f" {' '.join(words(text))} "
