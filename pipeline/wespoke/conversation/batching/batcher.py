"""Holds each conversation's entries until its batch closes. The clock is the caller's."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from wespoke.conversation.batching.order import Arrival, in_order
from wespoke.conversation.settings import CadenceSettings
from wespoke_schemas.entry import Entry

ExpectedSeq = Callable[[str, str], int]
"""Given a space and a conversation id, one past the highest `seq` that the stage has taken."""

ENTRIES_A_STEP = 1000
BEAT_SECONDS = 0.5
"""Batches that close by age do so on the beat before, so that one step and one commit serve many."""


@dataclass(slots=True)
class _Buffer:
    since: float
    due: float = math.inf
    arrivals: list[Arrival] = field(default_factory=list)


class Batcher:
    def __init__(self, cadence: CadenceSettings) -> None:
        self._cadence = cadence
        self._idle = timedelta(minutes=cadence.idle_minutes)
        self._buffers: dict[tuple[str, str], _Buffer] = {}
        self.weight = 0
        """The number of entries held, a long one counting as several."""

    def add(self, arrival: Arrival) -> None:
        entry, cadence = arrival.entry, self._cadence
        buffer = self._buffers.get((entry.space, entry.conversation_id))
        if buffer is None:
            buffer = self._buffers[entry.space, entry.conversation_id] = _Buffer(arrival.at)
        buffer.arrivals.append(arrival)
        self.weight += _weight(entry)
        closes = entry.type == "end" or len(buffer.arrivals) >= cadence.max_entries
        due = arrival.at if closes else self._beat_before(buffer.since + cadence.max_age_seconds)
        if _unnumbered(entry):
            due = max(due, buffer.since + cadence.reorder_wait_seconds)
        buffer.due = min(buffer.due, due)

    def _beat_before(self, time: float) -> float:
        beat = min(BEAT_SECONDS, self._cadence.max_age_seconds / 10)
        return time - time % beat if beat else time

    def held(self) -> Iterator[Arrival]:
        return (arrival for buffer in self._buffers.values() for arrival in buffer.arrivals)

    def next_due(self) -> float:
        return min((buffer.due for buffer in self._buffers.values()), default=math.inf)

    def take(
        self, now: float, expected: ExpectedSeq, *, early: bool = False, patience: float = 1
    ) -> list[list[Arrival]]:
        """Closed batches, oldest conversation first, with no more entries than one step takes.

        `early` closes every batch now. `patience` scales the wait for a missing entry; 0 takes everything.
        """
        limit, wait = ENTRIES_A_STEP, self._cadence.reorder_wait_seconds
        overdue, early = now - wait * patience, early or not patience
        batches: list[list[Arrival]] = []
        for key, buffer in list(self._buffers.items()):
            if limit <= 0:
                break
            if buffer.due > now and not early:
                continue
            ordered = in_order(buffer.arrivals, self._idle)
            ready = _ready(ordered, expected(*key), overdue)
            # A stub of a resent history would pass for a new chat.
            if batches and ready > limit:
                break
            taken = min(ready, limit)
            if taken:
                batches.append(ordered[:taken])
                self.weight -= sum(_weight(arrival.entry) for arrival in batches[-1])
                limit -= taken
            buffer.arrivals = ordered[taken:]
            if not buffer.arrivals:
                del self._buffers[key]
                continue
            buffer.since = min(arrival.at for arrival in buffer.arrivals)
            retry = buffer.since + wait if buffer.since + wait > now else now + wait
            buffer.due = now if taken < ready else retry
        return batches


def _weight(entry: Entry) -> int:
    return 1 + len(entry.text) // 512


def _unnumbered(entry: Entry) -> bool:
    return entry.seq is None and entry.type == "message"


def _ready(ordered: list[Arrival], expected: int, overdue: float) -> int:
    """How many may go: all up to the last that has waited long enough, and then those that follow on."""
    last_overdue = max((index for index, arrival in enumerate(ordered) if arrival.at <= overdue), default=-1)
    for index, (entry, _, _) in enumerate(ordered):
        unsure = _unnumbered(entry) or (entry.seq is not None and entry.seq > expected)
        if unsure and index > last_overdue:
            return index
        if entry.seq is not None:
            expected = max(expected, entry.seq + 1)
    return len(ordered)
