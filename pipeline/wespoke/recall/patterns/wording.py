"""Describes other callers' conversations in words that are no one caller's."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from wespoke.extraction.episode import topics
from wespoke_connectors.qdrant.points import terms_of

CROWD = 3
"""A word is shown only if this many different callers' conversations have it."""
MOST_WORDS = 6

_TOKEN = re.compile(r"<[A-Z_]+>|[\w@'’./:-]*\w")
_PLAIN = str.maketrans("", "", "-'’")
_APOSTROPHE = re.compile("['’]")
_NARRATION = frozenset(
    terms_of(
        "customer caller agent company said says asked asking tell told wants wanted complaining reporting "
        "gave personal details whether would could cannot also still get got keeps since"
    )
)

Said = Iterable[tuple[str, str]]
"""Texts, each after the individual whose conversation it is from."""


def fixed_topics(named: Iterable[str]) -> tuple[str, ...]:
    """The commonest first. An LLM may name topics freely, so only those of the fixed set pass."""
    known = topics.names()
    return tuple(topic for topic, _ in Counter(named).most_common() if topic in known)[: topics.MAX_TOPICS]


def words_of(text: str) -> list[str]:
    """Plain words only: no number, address, link or placeholder."""
    return [token.lower() for token in _TOKEN.findall(text) if token.translate(_PLAIN).isalpha()]


def _public(words: Iterable[str], private: Collection[str]) -> list[str]:
    """Those with no private word in them: "Okafor's" tells as much as "Okafor"."""
    parts = (part for word in private for part in _APOSTROPHE.split(word) if len(part) > 1)
    hidden = {*parts, *(word.replace("’", "'") for word in private)}
    return [
        word
        for word in words
        if hidden.isdisjoint([word.replace("’", "'"), *_APOSTROPHE.split(word), *re.split("['’-]", word)])
    ]


def common_words(said: Said, private: Collection[str]) -> tuple[str, ...]:
    """The words that most of the callers share, besides the `private` ones."""
    users: dict[str, set[str]] = defaultdict(set)
    for individual_id, text in said:
        for word in words_of(text):
            users[word].add(individual_id)
    crowded = (word for word, callers in users.items() if len(callers) >= CROWD)
    # A contraction or a possessive says nothing of an issue.
    shared = _public((word for word in crowded if not _APOSTROPHE.search(word)), private)
    by_stem: dict[int, str] = {}
    for word in sorted(shared, key=lambda word: (-len(users[word]), word)):
        if (stems := terms_of(word)) and stems[0] not in _NARRATION:
            by_stem.setdefault(stems[0], word)
    return tuple(by_stem.values())[:MOST_WORDS]


def common_phrases(said: Said, private: Collection[str]) -> set[str]:
    """The texts of plain words that a crowd has word for word."""
    users: dict[str, set[str]] = defaultdict(set)
    for individual_id, text in said:
        users[text].add(individual_id)
    return {
        text
        for text, callers in users.items()
        if len(callers) >= CROWD and len(_public(words_of(text), private)) == len(_TOKEN.findall(text))
    }
