"""Compares the tables of two stores, in key order and in constant memory."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from wespoke_connectors.tables import Tables
from wespoke_schemas.topics import Topic

Rows = Iterable[tuple[str, bytes]]


def paired(ours: Rows, theirs: Rows) -> Iterator[tuple[str, bytes | None, bytes | None]]:
    """Each key of either side, with its value on both."""
    sides = ((key, 0, value) for key, value in ours), ((key, 1, value) for key, value in theirs)
    for key, found in groupby(heapq.merge(*sides), key=itemgetter(0)):
        values = {side: value for _, side, value in found}
        yield key, values.get(0), values.get(1)


def episode_rows(tables: Tables) -> Iterator[tuple[str, bytes]]:
    return (row for row in tables.scan(Topic.CONVERSATIONS) if row[0].endswith("/e"))


def is_episode_row(key: str) -> bool:
    """In the conversation stage's state: a row of an episode, not of its conversation or of a timer."""
    return "." in key.partition("/")[0]
