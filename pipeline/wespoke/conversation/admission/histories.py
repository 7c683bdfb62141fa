"""Chats whose every request brings the whole history again, all of it under the request's time."""

from collections.abc import Callable
from datetime import datetime

from wespoke_schemas.entry import Entry


def place_in_history(entry: Entry) -> int | None:
    """None unless the entry is from such a chat."""
    return entry.seq if entry.source == "openai" and entry.entry_id is None else None


def is_fresh(batch: list[Entry], at: datetime, is_held: Callable[[Entry], bool]) -> bool:
    """Whether the request of that time opens a chat, or goes on from an opening that memory holds.

    No trace of an erased text is kept, so any other request may be bringing that text back.
    """
    request = [entry for entry in batch if entry.timestamp == at]
    said = list({entry.seq: entry for entry in request if entry.role == "customer"}.values())
    if any(entry.seq == 0 for entry in request):
        return len(said) <= 1 or is_held(said[0])
    # Its messages have times of their own, or it began in an earlier batch.
    return any(map(is_held, [entry for entry in batch if entry.seq == 0] + said[:1]))
