"""Which claims speak of the same item."""

import re
from collections.abc import Collection

from wespoke_schemas.claim import Claim

Slot = tuple[str, str, str]
"""Kind, key and normalised value. Claims with the same slot are one item."""

_WORD = re.compile(r"\w+")
_EMPTY_WORDS = frozenset(
    [
        "a",
        "an",
        "and",
        "about",
        "at",
        "for",
        "in",
        "is",
        "it",
        "my",
        "of",
        "on",
        "the",
        "their",
        "to",
        "with",
        "your",
    ]
)


def _words(text: str) -> list[str]:
    words = _WORD.findall(text.casefold())
    return [word.removesuffix("s") for word in words if word not in _EMPTY_WORDS] or words


def slot_of(claim: Claim) -> Slot:
    return claim.kind, claim.key, " ".join(_words(claim.value)) or claim.value


def ended_by(ending: Claim, current: Collection[Slot]) -> list[Slot]:
    """The current items of the ending claim's kind that it ends, given in the order in which they began."""
    if slot_of(ending) in current:
        return [slot_of(ending)]
    said = set(_words(ending.value))
    if ending.kind != "open_item":
        return [slot for slot in current if said and said <= set(slot[2].split())]
    overlaps = {slot: len(said & {*slot[2].split(), slot[1]}) + (slot[1] == ending.key) for slot in current}
    best = max(overlaps.values(), default=0)
    return [slot for slot, overlap in overlaps.items() if best and overlap == best][-1:]
