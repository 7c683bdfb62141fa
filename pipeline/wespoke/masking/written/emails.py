"""Finds e-mail addresses: typed, mistyped, disguised, spoken or spelled."""

import re
from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.text.everyday_words import COPULAS, FILLERS, FUNCTION_WORDS, TALK
from wespoke.masking.text.letters import SEPARATORS, SPELLING, is_letter
from wespoke.masking.text.number_words import SCALES, SOUND_ALIKES, VALUES
from wespoke.masking.text.tokens import Found, Tokens, word_set

_AT = word_set("at arroba")
_DOTS = word_set("dot punto period point")
_PROVIDERS = word_set("""
    gmail googlemail hotmail yahoo ymail outlook icloud aol protonmail rediffmail btinternet gmx fastmail
    zoho proton
""")
_ENDINGS = word_set("com net org edu gov co uk es mx io de fr ca au ie info biz nz me")
_FUSED = re.compile(r"[a-z]*(?:gmail|hotmail|yahoo|outlook|icloud)(?:com|couk|coin)?")
_ADDRESSING = COPULAS | word_set("to on use try email mail address correo a al cc or")
_AMONG_LETTERS = SPELLING | word_set("number all with an word")
_LOCAL_JOINS = frozenset({"", ".", "_", "-", "+", "%", "'", "..", "__", "._"})
_DOMAIN_JOINS = ("", "-", ".")
_NEVER_IN_A_DOMAIN = FUNCTION_WORDS - _AMONG_LETTERS - word_set("one my")
_NEVER_IN_A_NAME = _ADDRESSING | word_set("send sent write contact reach at spelled spelt")
_BEFORE_AN_ADDRESS = _ADDRESSING | FILLERS
_BEFORE_A_BARE_DOMAIN = FUNCTION_WORDS - {"us"} | {""}
_MOST_EVERYDAY_WORDS = 3
_MOST_WORDS = 48


def may_hold_email(tokens: Tokens) -> bool:
    """A cheap test."""
    return _has_hint(tokens.lower) or not _AT.isdisjoint(tokens.distinct)


def _has_hint(text: str) -> bool:
    has_provider = "gmail" in text or "hotmail" in text or "yahoo" in text or "outlook" in text
    return has_provider or "icloud" in text or "@" in text


def find_emails(tokens: Tokens, expected: bool) -> Iterator[Found]:
    """`expected` says that an address was asked for, so that "sam at acme dot com" is not a web site."""
    words, has_hint = tokens.words, _has_hint(tokens.lower)
    expected = expected or not {"email", "mail", "correo"}.isdisjoint(words)
    done = -1
    for index, word in enumerate(words):
        if index <= done or not (has_hint or word in _AT):
            continue
        if "@" in tokens.gaps[index]:
            extent = _around_sign(tokens, index, expected)
        elif word in _AT:
            extent = _around_word(tokens, index, expected)
            extent = extent and (_with_everyday_words(tokens, extent[0]), extent[1])
        elif has_hint and len(word) < 80 and _FUSED.fullmatch(word):
            extent = _without_sign(tokens, index, expected)
        else:
            continue
        if extent:
            first, done, expected = max(extent[0], done + 1), extent[1], True
            yield tokens.found(first, done, kinds.EMAIL)


def _around_sign(tokens: Tokens, index: int, expected: bool) -> tuple[int, int] | None:
    gap, last = tokens.gaps[index], _domain_end(tokens, index)
    if gap.lstrip("*_.-") == "@" and index and not (tokens.words[index].isdigit() and last is None):
        last = index if last is None else last
        while tokens.word(last + 1) and tokens.gaps[last + 1] in (*_DOMAIN_JOINS, "_"):
            last += 1
        first = index - 1
        while first and _is_joined(tokens, first) and index - first < 2 * _MOST_WORDS:
            first -= 1
        # A speech recogniser may join only the end of the address.
        spoken = tokens.word(first - 1) in SEPARATORS or tokens.words[first].isdigit()
        spoken = tokens.gaps[first] == " " and (spoken or is_letter(tokens, first - 1))
        return _local_start(tokens, first) if spoken else first, last
    if last is None or (not index and not expected):
        return None
    return _local_start(tokens, index), last


def _is_joined(tokens: Tokens, index: int) -> bool:
    """Also by the stars of a half-hidden address, and by a comma typed for a dot."""
    gap, before = tokens.gaps[index], tokens.words[index - 1]
    return (
        gap in _LOCAL_JOINS or not gap.strip("*") or (gap == "," and before.isalpha() and before not in TALK)
    )


def _around_word(tokens: Tokens, index: int, expected: bool) -> tuple[int, int] | None:
    domain = index + 1
    for phrase in (["the", "rate", "of"], ["the", "rate"], ["sign"], ["symbol"]):
        if tokens.words[domain : domain + len(phrase)] == phrase:
            domain += len(phrase)
    last = _domain_end(tokens, domain)
    if last is None or tokens.word(domain) in ("http", "https", "www"):
        return None
    first = _local_start(tokens, index)
    introduced = tokens.opens_clause(first) or tokens.word(first - 1) in _ADDRESSING
    if not _PROVIDERS.isdisjoint(tokens.words[domain : last + 1]) and (first < index or last > domain):
        return (first, last) if expected or last > domain or introduced else None
    if first == index:
        return (first, last) if expected and tokens.word(index - 1) in _BEFORE_A_BARE_DOMAIN else None
    local = tokens.words[first:index]
    marked = tokens.words[index] == "arroba" or tokens.gaps[index].strip() in ("(", "[", "{", "_", "-")
    built = any(word in SEPARATORS or word.isdigit() or len(word) == 1 for word in local)
    built = built or any(gap in (".", "_") for gap in tokens.gaps[first + 1 : index])
    addressed = introduced or tokens.words[max(0, first - 2) : first] == ["me", "at"]
    return (first, last) if expected or marked or built or (addressed and local[-1] not in TALK) else None


def _without_sign(tokens: Tokens, index: int, expected: bool) -> tuple[int, int] | None:
    """An address whose "at" was left out: "samgmail.com", "sam gmail dot com"."""
    word, last = tokens.words[index], _domain_end(tokens, index) or index
    has_ending = last > index or word.endswith(("com", "couk", "coin"))
    joined = word not in _PROVIDERS and (word[:-3] not in _PROVIDERS or tokens.word(index - 1).isdigit())
    return (_local_start(tokens, index), last) if has_ending and (expected or joined) else None


def _domain_end(tokens: Tokens, first: int) -> int | None:
    """The last word of the domain that starts here: one with an ending, or a known provider."""
    last = None
    for index in range(first, min(first + _MOST_WORDS // 2, len(tokens.words))):
        word = tokens.words[index]
        is_provider = word in _PROVIDERS or (word == "mail" and tokens.word(index - 1) in ("g", "hot", "gee"))
        if is_provider or (index > first and _is_ending(tokens, index, index - first, last == index - 1)):
            last = index
        elif word in _DOTS or (index > first and tokens.gaps[index] in _DOMAIN_JOINS):
            continue
        elif last is not None or (index > first and tokens.opens_sentence(index)):
            break
        elif word == "and" and "@" not in tokens.gaps[first]:
            continue
        elif len(word) > 1 and word in _NEVER_IN_A_DOMAIN:
            is_joined = tokens.word(index + 1) in _DOTS or tokens.gaps[index + 1] in _DOMAIN_JOINS
            if not is_joined:
                break
    return last


def _is_ending(tokens: Tokens, index: int, place: int, after_an_ending: bool) -> bool:
    word, before, gap = tokens.words[index], tokens.words[index - 1], tokens.gaps[index]
    if before == "dot" and len(word) == len(tokens.word(index + 1)) == 1:
        return True
    if before in _DOTS:
        return word in _ENDINGS or (before in SEPARATORS and (word == "in" or word not in FUNCTION_WORDS))
    if gap == ".":
        return word.isalpha() and len(word) > 1
    if word in _ENDINGS:
        is_also_a_word = word in ("es", "de")
        parted = gap.strip() in (".", ",") or after_an_ending or (word == "com" and place <= 3)
        return gap in (" . ", ",") if is_also_a_word else parted
    is_spelled = after_an_ending and len(word) == len(before) == 1 and word not in "ai"
    return is_spelled or word == "dotcom"


def _local_start(tokens: Tokens, end: int) -> int:
    """The first word of the part that comes before `end`, or `end` if there is none."""
    first = end
    for index in range(end - 1, max(-1, end - _MOST_WORDS), -1):
        before, word, after = tokens.word(index - 1), tokens.words[index], tokens.words[index + 1]
        is_nearest = index == end - 1
        spelled = (
            is_letter(tokens, index)
            or word in VALUES
            or word in SEPARATORS
            or word == "plus"
            or (word == "and" and before in SCALES)
        )
        paused = tokens.opens_sentence(index + 1) if is_nearest else tokens.opens_clause(index + 1)
        if paused and not (spelled or after in SEPARATORS):
            break
        joined = tokens.gaps[index + 1] in _LOCAL_JOINS and "'s" not in (word, after)
        bound = (after in SEPARATORS or before in SEPARATORS) and word not in COPULAS
        misheard = word in SOUND_ALIKES and before in VALUES
        if spelled or joined or bound or misheard or word not in (FUNCTION_WORDS if is_nearest else TALK):
            first = index
        elif word not in _AMONG_LETTERS or first - index > 2:
            break
    return first


def _with_everyday_words(tokens: Tokens, first: int) -> int:
    """A spoken address starts where it is introduced: "it's happy days one at", "send it to the real"."""
    for index in range(first - 1, first - 1 - _MOST_EVERYDAY_WORDS, -1):
        word = tokens.word(index)
        if tokens.opens_clause(index + 1) or word in _NEVER_IN_A_NAME:
            break
        is_introduced = tokens.opens_clause(index) or tokens.word(index - 1) in _BEFORE_AN_ADDRESS
        if is_introduced and (word not in FUNCTION_WORDS or word == "the"):
            first = index
    return first
