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
_EXACT_KEYS = frozenset(("plan", "role", "age", "general", "allergy", "note"))
_DENYING = frozenset(stems("no not non never longer anymore"))
_ALTERING = _DENYING | frozenset(stems("ex former step half law"))
"""With one of these, "sister-in-law" is no sister, and "no red meat" less than "no meat" is."""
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
    if full.key == "name" and len(ours) == 1 and stems(full.value)[1:]:
        return ours[0] in (*theirs, stems(full.value)[0])
    if full.key in _EXACT_KEYS or not set() < set(ours) < set(theirs) or not _ALTERING.isdisjoint(theirs):
        return False
    if full.key == "location":
        return ("new" in theirs) == ("new" in ours)
    if full.key == "address":
        return all(
            f" {' '.join(_wording(part))} " in f" {' '.join(theirs)} " for part in short.value.split(",")
        )
    rest = iter(theirs)
    return all(word in rest for word in ours)


def repeats(promise: Claim, item: Item) -> bool:
    """The same task about the same matter, which the caller now puts in other words."""
    (task, _, matter), (theirs, _, their_matter) = (
        one.value.partition(' about "') for one in (promise, item)
    )
    fewer, more = sorted((subject(matter), subject(their_matter)), key=len)
    return (
        frozenset() < fewer <= more
        and stems(task) == stems(theirs)
        and not for_another(promise.value, item.value)
    )


def denies(one: Claim, other: Item) -> bool:
    """They differ only in words such as "not"."""
    return set() < set(_wording(one.value)) ^ set(_wording(other.value)) <= _DENYING
