"""Finds an item's value in free text, so that deleting or hiding the item can take those words out too."""

import re
from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from wespoke.memory.terms import all_terms, stems, telling, terms
from wespoke_schemas.api import NOTE
from wespoke_schemas.claim import Claim
from wespoke_schemas.profile import Item

T = TypeVar("T", bound=Claim | Item)

BLANK = "…"
QUOTING = ("open_item", "do_not")
_MEDICAL = ("health", "allergy", "accessibility")
_WORD = re.compile(r"[^\W_]+")
_BLANKS = re.compile(f"{BLANK}(?:[ ,-]*{BLANK})+")


def mentions(text: str, value: str, *, wholly: bool = False) -> bool:
    """The text has at least half of the value's telling words, or all of them. It errs towards yes."""
    wanted, found = terms(value), all_terms(text)
    if not wanted:
        wanted, found = frozenset(stems(value)), frozenset(stems(text))
    return bool(wanted) and (1 if wholly else 2) * len(wanted & found) >= len(wanted)


def unquoted(item: T, withheld: Iterable[Claim]) -> T:
    """Blanks the words in which it quotes a fact or an entity: "send a plumber to 4 Mill Lane"."""
    if item.kind not in QUOTING:
        return item
    found = telling(item.value)
    quoted = {word for claim in withheld if _is_quoted(claim, found) for word in telling(claim.value)}
    if not quoted:
        return item
    value = _WORD.sub(lambda word: BLANK if telling(word[0]) & quoted else word[0], item.value)
    return replace(item, value=_BLANKS.sub(BLANK, value))


def _is_quoted(claim: Claim, found: frozenset[str]) -> bool:
    """One word in common is chance, unless it is a whole name or number, or names an illness."""
    words = telling(claim.value)
    if claim.kind not in ("fact", "entity") or claim.key == NOTE or words.isdisjoint(found):
        return False
    if claim.key in _MEDICAL and max(sorted(words), key=len) in found:
        return True
    return len(words & found) > 1 or (words <= found and not claim.value.replace(" ", "").islower())
