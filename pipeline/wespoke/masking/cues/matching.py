"""Matches the vocabulary against the words of a turn, allowing for slips of typing."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import compress, count, product

from wespoke.masking.cues.ambiguity import settle
from wespoke.masking.cues.cue import Cue
from wespoke.masking.cues.vocabulary import HINTING, NAMING, OFTEN_MISSPELT
from wespoke.masking.text.everyday_words import DETERMINERS, TALK
from wespoke.masking.text.tokens import Tokens, word_set

_OPENERS = DETERMINERS | word_set("my mi un what which best good new work personal")


@dataclass(slots=True)
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    meaning: tuple[str, bool] | None = None


def _expand(phrases: str) -> Iterator[list[str]]:
    for phrase in phrases.split(","):
        slots = [slot.rstrip("?").split("|") + [""] * slot.endswith("?") for slot in phrase.split()]
        for choice in product(*slots):
            yield " ".join(choice).replace("+", " ").split()


@cache
def _phrase_tree() -> dict[str, _Node]:
    root = _Node()
    for names, table in ((False, HINTING), (True, NAMING)):
        for kind, phrases in table.items():
            for words in _expand(phrases):
                # Field names and hurried typing run two words together: cardNumber, sortcode.
                joined = [["".join(words)]] if names and len(words) in (2, 3) and len(words[0]) > 2 else []
                for spelling in (words, *joined):
                    node = root
                    for word in spelling:
                        node = node.following.get(word) or node.following.setdefault(word, _Node())
                    node.meaning = (kind, names)
    return root.following


@cache
def _misspellings() -> dict[str, str]:
    """Each way to drop, double or swap an inner letter of the main words, or to get a vowel wrong."""
    return {
        typo: word
        for word in sorted(OFTEN_MISSPELT)
        for at in range(1, len(word) - 1)
        for typo in (
            word[:at] + word[at + 1 :],
            word[:at] + word[at] + word[at:],
            word[:at] + word[at + 1] + word[at] + word[at + 2 :],
            *(word[:at] + vowel + word[at + (word[at] in "aeiou") :] for vowel in "aeiou"),
        )
    }


def find_cues(tokens: Tokens, context: frozenset[str], taken: Container[int]) -> list[Cue]:
    """The cues in order, none overlapping. `context` holds the kinds that the last few turns spoke of."""
    tree, misspellings = _phrase_tree(), _misspellings()
    words = [*map(misspellings.get, tokens.words, tokens.words), ""]
    cues: list[Cue] = []
    done = -1
    node: _Node | None
    for first in compress(count(), map(tree.get, words)):
        node, last, match = tree[words[first]], first, None
        if not (node.meaning or words[first + 1] in node.following):
            continue
        if first in taken or (first <= done and not _may_yield(tokens, cues, first)):
            continue
        while node:
            if node.meaning and last not in taken:
                match = Cue(first, last, *node.meaning)
            last += 1
            node = node.following.get(words[last])
            if node and tokens.opens_clause(last) and not _is_abbreviation(words[last - 1]):
                break
        if match and match.last > done:
            if first <= done:
                cues.pop()
            done = match.last
            if settle(match, tokens, cues[-3:], context):
                cues.append(match)
    return cues


def _is_abbreviation(word: str) -> bool:
    return len(word) == 1 or (len(word) <= 4 and word not in TALK) or word == "ref"


def _may_yield(tokens: Tokens, cues: list[Cue], first: int) -> bool:
    """Whether a longer cue may start inside the last one: "your email" gives way to "email address"."""
    return bool(cues) and cues[-1].first == first - 1 and tokens.words[first - 1] in _OPENERS
