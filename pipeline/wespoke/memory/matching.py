"""Which claims speak of the same item, and which items a claim puts an end to."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from wespoke.memory.closing import closed_by
from wespoke.memory.restating import adds_detail, denies, repeats
from wespoke.memory.terms import CHANNELS, stems, subject, terms
from wespoke_schemas.claim import Claim, ItemKind
from wespoke_schemas.profile import Item

Slot = tuple[str, str, str]
"""Kind, key and normalised value. Claims with the same slot are one item."""

Items = Callable[[ItemKind], Iterable[Item]]
"""Gives the current items of a kind, newest first."""

# Loose matches are sought among this many of a kind's newest items, which keeps a fold linear.
_NEWEST = 64
# An extractor may file one thing under any key of a group. "No cat" must not end an allergy to cats.
_RELATED_KEYS = (
    frozenset(("name", "preferred_name")),
    frozenset(("address", "location", "staying", "home")),
    frozenset(("plan", "service", "device", "phone", "computer", "technology", "vehicle", "home")),
    frozenset(("health", "allergy", "diet", "accessibility")),
    frozenset(("role", "employer", "school", "work_pattern")),
    frozenset(("family", "marital_status", "pet")),
)


def slot_of(claim: Claim | Item) -> Slot:
    return claim.kind, claim.key, " ".join(stems(claim.value)) or claim.value


def _newest(items: Items, kind: ItemKind) -> Iterator[Item]:
    return islice(items(kind), _NEWEST)


def _is_against(wish: Claim | Item) -> bool:
    return wish.kind == "do_not" or wish.polarity == "dislike"


def _wishes(items: Items, *, against: bool) -> list[Item]:
    wishes = (*_newest(items, "preference"), *_newest(items, "do_not"))
    return [item for item in wishes if _is_against(item) == against]


def _under_its_key(claim: Claim, items: Items) -> Iterator[Item]:
    return (item for item in _newest(items, claim.kind) if item.key == claim.key)


def fullest_value(claim: Claim, items: Items) -> str:
    """The claim's value, or a current one that says the same and more: "Ann Lee" for "Ann"."""
    if claim.kind in ("fact", "open_item"):
        for item in _under_its_key(claim, items):
            if (not item.expires_at and adds_detail(item, claim)) or repeats(claim, item):
                return item.value
    return claim.value


def outdated_by(claim: Claim, items: Items) -> list[Item]:
    """Items in other slots that a new value restates more fully, or contradicts."""
    if claim.source == "inferred" or claim.expires_at:
        return []
    if claim.kind == "open_item":
        return [item for item in _under_its_key(claim, items) if adds_detail(claim, item)]
    if not (about := subject(claim.value)):
        return []
    if claim.kind in ("fact", "entity"):
        return [
            item for item in _under_its_key(claim, items) if adds_detail(claim, item) or denies(claim, item)
        ]
    if claim.kind not in ("preference", "do_not"):
        return []
    opposed = _wishes(items, against=not _is_against(claim))
    # "No paper bills" ends a liking for them, but "no calls at work" leaves a liking for calls.
    return [item for item in opposed if about == subject(item.value) and slot_of(item) != slot_of(claim)]


def ended_by(ending: Claim, items: Items, just_closed: Sequence[Item]) -> list[Item]:
    """What an ending claim ends when no item has its exact slot. With no value, it ends its whole key."""
    if not ending.value:
        return list(_under_its_key(ending, items))
    if ending.kind == "open_item":
        return closed_by(ending.value, list(_newest(items, "open_item")), just_closed)
    about = subject(ending.value) or terms(ending.value)
    if ending.kind in ("preference", "do_not"):
        wishes = _wishes(items, against=_is_against(ending))
        return _closest(about, [wish for wish in wishes if not _outlasts(wish, about)], least=0.5)
    alike = [item for item in _newest(items, ending.kind) if not _outlasts(item, about)]
    if ending.kind != "fact":
        return [item for item in alike if about and about <= terms(item.value)]
    same_key = _closest(about, [item for item in alike if item.key == ending.key], least=0.6)
    return same_key or _closest(about, [item for item in alike if _related(item.key, ending.key)], least=1)


def _outlasts(item: Item, about: frozenset[str]) -> bool:
    """An allergy or a do-not is too grave to be ended by something that only resembles it."""
    theirs = subject(item.value)
    if item.key == "allergy":
        return not about - terms("allergy allergic intolerance intolerant products foods") <= theirs
    if item.kind != "do_not":
        return False
    if item.key == "marketing" and about <= CHANNELS:
        return True
    return not (about <= theirs or theirs <= about) and 2 * len(about & theirs) < len(about | theirs)


def _related(key: str, other: str) -> bool:
    groups = [group for group in _RELATED_KEYS if key in group]
    unknown = not groups or not any(other in group for group in _RELATED_KEYS)
    return key != "name" if unknown else any(other in group for group in groups)


def _closest(about: frozenset[str], items: list[Item], least: float) -> list[Item]:
    """The items whose words are most nearly those given, if one holds enough of the other."""
    scored = []
    for item in items:
        theirs = subject(item.value) or terms(item.value)
        shared, fewest = about & theirs, min(len(about), len(theirs))
        # "Call on Mondays" and "call on Sundays" share only their channel.
        if shared and (len(shared) == fewest or len(shared - CHANNELS) >= least * fewest):
            scored.append((len(shared) / len(about | theirs), item))
    best = max((score for score, _ in scored), default=0)
    return [item for score, item in scored if score == best]
