"""Whether two values under one key tell of the same thing.

When in doubt they do not: a repeat costs a line of the profile, but a wrong match loses a fact.
"""

import re
from functools import lru_cache

from wespoke.memory.references import for_another, split_reference
from wespoke.memory.terms import stems, subject
from wespoke_schemas.claim import Claim
from wespoke_schemas.profile import Item

# More words under these keys make another value: "Unlimited Max" is not "Unlimited", nor "pine nuts" "nuts".
_EXACT_KEYS = frozenset(("plan", "role", "age", "general", "allergy", "diet", "note"))
_DENYING = frozenset(stems("no not non never longer anymore"))
_ALTERING = _DENYING | frozenset(stems("ex former step half law"))
_HYPHEN = re.compile(r"(?<=[^\W\d_])-(?=[^\W\d_])")
_LETTER = re.compile(r"\b([ai])\b(?! [^\W\d_]|['’])", re.I)


@lru_cache(8192)
def _wording(value: str) -> tuple[str, ...]:
    """Its stems, with "Smith-Jones" as one word, and with the A of "flat A", which is no article."""
    return stems(_LETTER.sub(r"\1\1", _HYPHEN.sub("", value)))


def adds_detail(full: Claim | Item, short: Claim | Item) -> bool:
    """As "Ann Marie Lee" does to "Ann Lee": it has the same words in the same order, and more."""
    if full.kind == "open_item":
        task, _, number = split_reference(full.value)
        return bool(number) and stems(task) == stems(short.value)
    theirs, ours = _wording(full.value), _wording(short.value)
    if full.key in _EXACT_KEYS or not set() < set(ours) < set(theirs) or _ALTERING & set(theirs) - set(ours):
        return False
    if full.key == "location":
        # York is not New York, but Leeds is "Headingley, Leeds".
        return any(_wording(part)[: len(ours)] == ours for part in re.split(",| in ", full.value))
    if full.key == "address":
        return any(theirs[start : start + len(ours)] == ours for start in range(len(theirs)))
    rest = iter(theirs)
    return all(word in rest for word in ours)


def repeats(promise: Claim, item: Item) -> bool:
    """The same task about the same matter, which the caller now puts in other words."""
    (task, _, matter), (theirs, _, their_matter) = (
        one.value.partition(' about "') for one in (promise, item)
    )
    alike = stems(task) == stems(theirs) and subject(matter) & subject(their_matter)
    return bool(alike) and not for_another(promise.value, item.value)


def denies(one: Claim, other: Item) -> bool:
    """They differ only in words such as "not"."""
    return set() < set(_wording(one.value)) ^ set(_wording(other.value)) <= _DENYING
