"""Finds the passwords, keys and security answers that a turn gives together with their cue."""

import re
from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.cues import Cue
from wespoke.masking.emails import SEPARATORS
from wespoke.masking.number_words import ORDINALS, VALUES, word_set
from wespoke.masking.phrases import INTRODUCERS, Phrases
from wespoke.masking.talk import COPULAS, FILLERS, FUNCTION_WORDS, LEAD_INS, TALK, TROUBLE
from wespoke.masking.tokens import Found

_HEDGES = COPULAS | word_set("""
    um uh er erm eh just like either probably maybe actually still now definitely currently always simply i
    think believe guess should must would might could will been has set called named all lowercase lower
    case capital the word it something name answer to de del la el los nueva actual
""")
_TRYING = word_set("put typed typing entered entering tried trying chose picked gave wrote puse")
_CHANGES = word_set("changed change set reset updated update switched made make cambie")
_QUALIFYING = word_set("for on to of i that which you we from at as de del para que")
_OWNERS = word_set("my the mi mother mothers 's new old")
_NOT_A_VALUE = (TROUBLE | FUNCTION_WORDS | {*ORDINALS, *VALUES}) - {"correct"}
_NOT_A_PASSWORD = re.compile(
    r"[A-Za-z_]+(?:\.\d+)?|\d+-?[a-z]+|https?:.*|www\..*|[A-Z\d-]+|\d\d?-[A-Za-z]{3}-\d+|(?:req|cus|evt|ch|pi|sub)_.*|v\d.*|i[A-Z][a-z]+\d+"
)
_SHORTEST_KEY = 14
_LONGEST_LINK = 14


def find_offered(phrases: Phrases, cues: list[Cue], caller: bool) -> Iterator[Found]:
    """As in "my password is X, or Y" and "X is my password"."""
    for cue in cues:
        if cue.kind not in kinds.WORDED or cue.fragment:
            continue
        first = _value_after(phrases, cue, caller)
        if first is None and cue.names and caller and cue.kind != kinds.EMAIL:
            first = _value_before(phrases, cue)
        if first is None and cue.names and caller and cue.kind in (kinds.PASSWORD, kinds.SECURITY_ANSWER):
            first = _value_tried(phrases, cue)
        if first is not None:
            cue.answered = True
            last = phrases.end_of(first)
            yield phrases.claim(first, last, cue.kind)
            for other in _alternatives(phrases, last):
                yield phrases.claim(other, phrases.end_of(other), cue.kind)


def find_written_secrets(phrases: Phrases, cues: list[Cue], kind: str) -> Iterator[Found]:
    """Whatever is written like a password or a key, and is not named as something else."""
    least = _SHORTEST_KEY if kind == kinds.API_KEY else 0
    others = [cue.last for cue in cues if cue.kind not in kinds.WORDED]
    named = {last + step for last in others for step in (0, 1, 1 + (phrases.tokens.word(last + 1) in TALK))}
    index = 0
    while index < len(phrases.tokens.words):
        last = phrases.chunk_end(index)
        is_shaped = last > index and index not in named and phrases.is_shaped(index)
        if is_shaped and len(chunk := phrases.chunk(index)) >= least and not _NOT_A_PASSWORD.fullmatch(chunk):
            yield phrases.claim(index, last, kind)
        index = last + 1


def _starts_value(phrases: Phrases, index: int) -> bool:
    if not phrases.is_free(index):
        return False
    tokens, word = phrases.tokens, phrases.tokens.words[index]
    ends = tokens.opens_clause(index + 1)
    if phrases.is_content(index):
        # "Is getting flagged by the app" describes the password.
        describes = len(word) > 5 and word.endswith(("ing", "ed", "ly")) and tokens.word(index + 1) in TALK
        return ends or not describes or tokens.written(index).istitle()
    if phrases.chunk_end(index) > index and tokens.gaps[index + 1] in (".", "-", "_"):
        parts = range(index, min(phrases.chunk_end(index), index + 5) + 1)
        return len(parts) > 2 or any(map(phrases.is_content, parts))
    if tokens.gaps[index].endswith('"') or phrases.is_shaped(index) or word == "password":
        return True
    return word not in _NOT_A_VALUE and not word.isdigit() and not ends and phrases.is_content(index + 1)


def _alternatives(phrases: Phrases, last: int) -> Iterator[int]:
    """Where a second value starts: "or Y", "sorry, Y", "and I changed it to Y"."""
    tokens = phrases.tokens
    for index in range(last + 1, min(last + 12, len(tokens.words))):
        before = tokens.words[index - 1]
        renewed = before == "to" and not _CHANGES.isdisjoint(tokens.words[max(last, index - 4) : index])
        corrected = before in INTRODUCERS and (
            tokens.word(index - 2) in FILLERS or tokens.word(index - 2) == "one"
        )
        if (before in ("or", "sorry", "mean") or renewed or corrected) and _starts_value(phrases, index):
            yield index


def _past_qualifier(phrases: Phrases, cue: Cue) -> int | None:
    """The word that links the cue to its value, as in "the password for the wifi is"."""
    tokens, first = phrases.tokens, cue.last + 1
    if tokens.word(first) not in _QUALIFYING or tokens.opens_clause(first):
        return None
    changes = not _CHANGES.isdisjoint(tokens.words[max(0, cue.first - 4) : cue.first])
    for index in range(first, min(first + 7, len(tokens.words))):
        word = tokens.words[index]
        if ":" in tokens.gaps[index]:
            return index
        if tokens.opens_clause(index):
            break
        is_auxiliary = tokens.word(index + 1) in ("given", "sent", "told", "using", "issued")
        if (word in COPULAS and not is_auxiliary) or (word == "to" and changes):
            return index
    return None


def _value_after(phrases: Phrases, cue: Cue, caller: bool) -> int | None:
    tokens, link = phrases.tokens, _past_qualifier(phrases, cue)
    index, linked = link or cue.last + 1, link is not None
    # "Is my password still X?"
    linked = linked or (
        tokens.words[max(0, cue.first - 2) : cue.first] == ["is", "my"] and tokens.word(index) == "still"
    )
    while index - cue.last < _LONGEST_LINK and tokens.word(index) in _HEDGES:
        if phrases.is_content(index) or phrases.is_shaped(index):
            break
        linked = linked or tokens.words[index] in COPULAS or tokens.words[index] in ("called", "named")
        index += 1
    gaps = tokens.gaps[cue.last + 1 : index + 1]
    if not _starts_value(phrases, index) or ("?" in "".join(gaps) and not (linked and caller)):
        return None
    linked = (linked and not tokens.opens_sentence(index)) or any(
        g.strip(' "') in (":", "=", "-") for g in gaps
    )
    return index if _is_given(phrases, cue, index, linked, caller) else None


def _is_given(phrases: Phrases, cue: Cue, first: int, linked: bool, caller: bool) -> bool:
    tokens, last = phrases.tokens, phrases.end_of(first)
    if cue.kind == kinds.API_KEY:
        return phrases.is_shaped(first) and len(phrases.chunk(first)) >= (8 if cue.names else 12)
    if cue.kind == kinds.EMAIL:
        # Whole addresses are found elsewhere. This is the start of one that goes on in the next turn.
        breaks_off = (
            caller
            and tokens.words[cue.first] != "what"
            and last == len(tokens.words) - 1
            and tokens.words[first].isalpha()
        )
        return (
            cue.names
            and linked
            and (
                breaks_off
                or phrases.is_shaped(first)
                or not SEPARATORS.isdisjoint(tokens.words[first : last + 1])
            )
        )
    is_quoted = first == cue.last + 1 and tokens.gaps[first].endswith(' "') and cue.names
    if phrases.is_shaped(first) or is_quoted:
        return True
    if tokens.words[cue.last] in ("question", "questions"):
        return caller and linked and tokens.opens_clause(first + 1)
    if linked:
        is_field = tokens.words[cue.last] == "pass" and ":" in tokens.gaps[first]
        return cue.names or is_field or cue.kind == kinds.SECURITY_ANSWER or tokens.words[first].isdigit()
    ends = tokens.opens_clause(last + 1) or tokens.word(last + 1) in ("and", "or", "but")
    adjoins = first == cue.last + 1 and not tokens.opens_sentence(first) and caller
    is_name = tokens.written(first).istitle() and (cue.names or cue.kind == kinds.SECURITY_ANSWER)
    return adjoins and (is_name or (cue.names and ends and last - first < 4))


def _value_tried(phrases: Phrases, cue: Cue) -> int | None:
    """As in "it asks for my first pet, I put Rex and no luck"."""
    tokens = phrases.tokens
    for verb in range(max(0, cue.first - 8), min(cue.last + 10, len(tokens.words))):
        first = verb + 1 + (tokens.word(verb + 1) == "in")
        if tokens.words[verb] in _TRYING and _starts_value(phrases, first):
            after = phrases.end_of(first) + 1
            ends = tokens.opens_clause(after) or tokens.word(after) in ("and", "but", "as", "or")
            if ends and not tokens.words[first].endswith("ing"):
                return first
    return None


def _value_before(phrases: Phrases, cue: Cue) -> int | None:
    tokens, verb = phrases.tokens, cue.first - 1
    while cue.first - verb < 5 and tokens.word(verb) in _OWNERS:
        verb -= 1
    if verb == cue.first - 1 or tokens.word(verb) not in ("is", "was", "as", "es"):
        return None
    first = verb
    while verb - first < 8 and (phrases.is_content(first - 1) or (first < verb and tokens.touches(first))):
        first -= 1
        if tokens.opens_clause(first) and not tokens.touches(first):
            break
    introduced = tokens.opens_clause(first) or tokens.word(first - 1) in LEAD_INS
    return first if first < verb and introduced else None
