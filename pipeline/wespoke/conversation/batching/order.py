"""The order of a conversation's entries: by `seq`, else by time, else by arrival."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from wespoke_schemas.entry import Entry

LATEST_FIRST_SEQ = 1
"""Conversations count from 0 or from 1."""


class Position(NamedTuple):
    topic: str
    partition: int
    offset: int


class Arrival(NamedTuple):
    entry: Entry
    at: float
    """When it arrived, on the driver's clock."""
    position: Position


def in_order(arrivals: Iterable[Arrival], idle: timedelta) -> list[Arrival]:
    """Sorts by `seq` within each sitting, and sittings by time.

    A new sitting starts after a silence, or where `seq` starts again because the id was reused.
    An entry without `seq` stays behind the one that precedes it in time.
    """
    by_time = sorted(arrivals, key=lambda arrival: arrival.entry.timestamp)
    ranks: list[tuple[int, int]] = []
    sitting, seq, first = 0, -1, None
    for index, (entry, _, _) in enumerate(by_time):
        silence = index > 0 and entry.timestamp - by_time[index - 1].entry.timestamp > idle
        restart = first is not None and entry.seq == first.seq and entry.timestamp > first.timestamp
        if silence or restart:
            sitting, seq, first = sitting + 1, -1, None
        if entry.seq is not None:
            seq = entry.seq
            if first is None and seq <= LATEST_FIRST_SEQ:
                first = entry
        ranks.append((sitting, seq))
    return [by_time[index] for index in sorted(range(len(by_time)), key=ranks.__getitem__)]
