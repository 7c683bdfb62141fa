"""Finds an item's value in free text, so that deleting the item can take those words out too."""

from wespoke.memory.terms import stems, terms


def mentions(text: str, value: str, *, wholly: bool = False) -> bool:
    """The text has at least half of the value's telling words, or all of them. It errs towards yes."""
    wanted, found = terms(value), terms(text)
    if not wanted:
        wanted, found = frozenset(stems(value)), frozenset(stems(text))
    return bool(wanted) and (1 if wholly else 2) * len(wanted & found) >= len(wanted)
