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
    found, quoted = telling(item.value), set[str]()
    for claim in withheld:
        if claim.kind in ("fact", "entity") and claim.key != NOTE:
            words = telling(claim.value)
            # A house number alone is chance.
            if words <= found or not all(map(str.isdigit, words & found)):
                quoted |= words
    if not quoted:
        return item
    value = _WORD.sub(lambda word: BLANK if telling(word[0]) & quoted else word[0], item.value)
    return replace(item, value=_BLANKS.sub(BLANK, value))
