"""Batches for a file, where rows take the place of seconds."""

import math
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from wespoke.conversation.batching.batcher import ENTRIES_A_STEP, Batcher, ExpectedSeq
from wespoke.conversation.batching.order import Arrival, Position
from wespoke.conversation.settings import CadenceSettings
from wespoke_schemas.entry import Entry

AGE_ROWS = 2_000
REORDER_ROWS = 100_000
"""How far apart a conversation's entries may lie in a file and still be put in order. It bounds memory."""


def file_batches(
    entries: Iterable[Entry], expected: ExpectedSeq, cadence: CadenceSettings
) -> Iterator[list[list[Arrival]]]:
    """The batches of each step. The caller takes a step in before it asks for the next."""
    batcher = Batcher(
        replace(
            cadence, max_entries=ENTRIES_A_STEP, max_age_seconds=AGE_ROWS, reorder_wait_seconds=REORDER_ROWS
        )
    )

    def closed(now: float, patience: float) -> Iterator[list[list[Arrival]]]:
        while batches := batcher.take(now, expected, patience=patience):
            yield batches

    for row, entry in enumerate(entries, 1):
        batcher.add(Arrival(entry, row, Position("", 0, row)))
        if row % AGE_ROWS == 0:
            yield from closed(row, patience=1)
            while batcher.weight > 2 * REORDER_ROWS:
                yield batcher.take(row, expected, patience=0)
    yield from closed(math.inf, patience=0)
