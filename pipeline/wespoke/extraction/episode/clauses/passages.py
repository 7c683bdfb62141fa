"""Finds the stretches of a turn that may be worth reporting.

A gist only points at a clause: its edges may be ragged. Reporting less than the whole clause could lose a
"not", an "if" or an "I was told", so each edge is moved out to where a clause can begin or end.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wespoke.extraction.episode import english as en

MAX_READ = 1500
"""Characters of a turn that are searched."""

_LEAST_GIST = 12
_SENTENCE_END = re.compile(
    r"(?=[.!?…;\s])"  # Spares most characters the lookbehinds.
    r"(?:(?<!\b[DM]r)(?<!\bMrs)(?<!\b[MS][st])(?<!\b[ap]\.m)[.!?…]+(?:\s+|$)|(?<=[a-z]{2})[.!?]+(?=[A-Z])"
    r"|[\n;]\s*|\s[-–—]+\s|(?<=<LINK>) (?=[A-Z]))"
)
_WORD = re.compile(r"[^\s,]+,?")
_SUBJECTS = (en.SUBJECTS - {"you", "it"}) | en.words(
    "im ive ill id its weve hes shes theyre theyve theres thats youre youll youve please"
)
_OPENS_CLAUSE = (
    _SUBJECTS | en.QUESTION_WORDS | en.AUXILIARIES | en.words("you it my our your the a this that no if")
)
_COORDINATORS = en.words("and but so then")
_BREAKS = en.words("um uh er erm yeah yes okay ok hi hiya hello hey sorry thanks right alright well oh")
_LEADS_ON = en.KNOWN - en.OBJECTS - en.PREDICATES - en.words("again now that this")
_ASKING = {
    **dict.fromkeys(("can", "could", "shall", "do"), ("you", "i")),
    "would": ("you", "i", "that"),
    "is": ("there", "that"),
    "are": ("there",),
    "does": ("that",),
}
"""The first word of a question, and what may follow it."""
_CONDITIONS = en.words("if unless once when")


class Passage(NamedTuple):
    text: str
    question: bool
    """It ends in a question mark."""
    is_gist: bool


def passages(text: str, gists: Sequence[tuple[int, int]] = ()) -> Iterator[Passage]:
    """The clauses that hold a gist, and then the turn's other sentences."""
    others = []
    for start, end, question in _sentences(text[:MAX_READ]):
        inside = [
            (max(start, first), min(end, last)) for first, last in gists if first < end and start < last
        ]
        if sum(last - first for first, last in inside) < _LEAST_GIST:
            others.append(Passage(text[start:end], question, False))
        else:
            for first, last in _whole_clauses(text, start, end, inside):
                yield Passage(text[first:last], question and last == end, True)
    yield from others


def _sentences(text: str) -> Iterator[tuple[int, int, bool]]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield start, end.start(), "?" in end[0]
        start = end.end()
    if start < len(text):
        yield start, len(text), False


def _whole_clauses(
    text: str, start: int, end: int, gists: list[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    found = list(_WORD.finditer(text, start, end))
    words = [word[0].lower().replace("'", "").replace("’", "") for word in found]
    covered = {
        at
        for first, last in gists
        for at, word in enumerate(found)
        if first < word.end() and word.start() < last
    }
    at = 0
    for inside in sorted(covered):
        if inside < at:
            continue
        first = last = inside
        while first > at and not _begins(words, first):
            first -= 1
        if words[0] in _CONDITIONS and not at:
            first = 0
        last += 1
        while last < len(words) and not (last - first >= 3 and _starts_asking(words, last)):
            if last not in covered and last - first >= 4 and _ends(words, last):
                break
            last += 1
        yield found[first].start(), found[last - 1].end()
        at = last


def _begins(words: list[str], at: int) -> bool:
    before = words[at - 1]
    if _starts_asking(words, at):
        return True
    if before.endswith(",") or before in _BREAKS:
        return words[at] in _OPENS_CLAUSE or words[at] in en.VERBS or at <= 3
    return words[at] in _OPENS_CLAUSE and (
        before in _COORDINATORS
        or not (before in _LEADS_ON or before.endswith("ing") or words[at] in en.AUXILIARIES)
    )


def _ends(words: list[str], at: int) -> bool:
    before, word = words[at - 1], words[at]
    if word in _CONDITIONS:
        return False
    if word in _COORDINATORS or word in ("because", "as", "which"):
        after = en.word_at(words, at + 1)
        return (after in _OPENS_CLAUSE and after not in ("the", "a")) or before.endswith(",")
    if before.endswith(","):
        return word in _OPENS_CLAUSE or word in _BREAKS
    return (before not in _LEADS_ON or before in en.PREPOSITIONS) and (word in _SUBJECTS or word in _BREAKS)


def _starts_asking(words: list[str], at: int) -> bool:
    """Speech runs from a statement straight into a question: "it has been sent is there anything else"."""
    if words[at] not in _ASKING or en.word_at(words, at + 1) not in _ASKING[words[at]]:
        return False
    asked_already = any(word in en.QUESTION_WORDS for word in words[max(at - 4, 0) : at])
    return not asked_already and words[0] not in _CONDITIONS
