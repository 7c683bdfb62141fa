"""Which open items a report of something done closes."""

import re
from collections.abc import Sequence

from wespoke.memory.references import for_another, split_reference
from wespoke.memory.terms import CHANNELS, subject, terms
from wespoke_schemas.profile import Item

_ANOTHER = re.compile(r"\b(?:other|another|second|third|last)\b")
_SEVERAL = re.compile(r"\b(?:both|all)\b|[^s]s$")


def closed_by(report: str, open_items: list[Item], just_closed: Sequence[Item]) -> list[Item]:
    """The item that shares most with the report, and any repeats of it.

    Both sides often tell of one thing, so it closes none that it fits no better than one `just_closed`.
    """
    said, named = terms(report), subject(report) - CHANNELS
    open_items = [item for item in open_items if not _differ(item.value, report)]

    def closeness(item: Item) -> float:
        theirs = terms(item.value) | terms(item.key.replace("customer_task", ""))
        if named & theirs:
            return len(named & theirs) + 0.1 * len(said & theirs) - 0.01 * len(theirs)
        # "Your call" names no subject, and "call back" has none to compare.
        vague = not named or not subject(item.value) - CHANNELS
        return 0.1 * len(said & theirs) * vague

    def repeats(item: Item, best: Item) -> bool:
        ours, theirs = subject(item.value), subject(best.value)
        alike = named & ours and (ours <= theirs or theirs <= ours or named <= ours)
        return bool(alike and (_SEVERAL.search(report) or not _differ(item.value, best.value)))

    close, number = [item for item in open_items if closeness(item) > 0], split_reference(report).number
    if not close:
        return []
    best = max(close, key=lambda item: (closeness(item), split_reference(item.value).number == number))
    if not _ANOTHER.search(report) and any(
        round(closeness(done) - closeness(best), 1) >= 0 and not _differ(done.value, report)
        for done in just_closed
    ):
        return []
    return [best, *(item for item in open_items if item is not best and repeats(item, best))]


def _differ(value: str, other: str) -> bool:
    """They are for two orders, or of two amounts."""
    ours, theirs = (set(filter(str.isdigit, terms(one.partition(' about "')[0]))) for one in (value, other))
    return for_another(value, other) or bool(ours and theirs and ours.isdisjoint(theirs))
