"""Spares a frequent caller's next batch the fold of their whole history."""

from collections.abc import Iterable

from cachetools import LRUCache

from wespoke.memory.fold import Folded, Folding, Said, in_event_order
from wespoke.memory.settings import MemorySettings

LEAST_CLAIMS = 30
"""A shorter history is not worth keeping."""
MOST_CLAIMS = 5000
"""In all kept folds, unless a single one has more."""


_Kept = tuple[list[Said], Folding]


class RecentFolds:
    """Gives what `fold` gives. A kept fold is used only if the claims begin with exactly those in it, so a
    late claim, a deletion or a step that was undone costs time and nothing else.
    """

    def __init__(self, settings: MemorySettings) -> None:
        self._settings = settings
        self._kept = LRUCache[str, _Kept](MOST_CLAIMS, lambda kept: min(len(kept[0]), MOST_CLAIMS))

    def fold(self, key: str, claims: Iterable[Said]) -> Folded:
        """The result holds until the next call with this key."""
        ordered = in_event_order(claims)
        applied, folding = self._kept.pop(key, ([], None))
        if folding is None or ordered[: len(applied)] != applied:
            applied, folding = [], Folding(self._settings)
        folded = folding.resume(ordered[len(applied) :])
        if len(ordered) >= LEAST_CLAIMS:
            self._kept[key] = ordered, folding
        return folded

    def forget(self, key: str) -> None:
        self._kept.pop(key, None)
