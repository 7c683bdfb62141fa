"""Knows an entry again when it is resent, redelivered or replayed."""

from wespoke.conversation.admission.legs import Conversation
from wespoke.deployment import Keyring
from wespoke_schemas.entry import Entry

Sightings = list[tuple[int, float]]
"""The leg and the timestamp of each entry taken under one entry id. Only a reused id has more than one.

It is empty for a message that was erased: a vendor may resend that with the time of receipt.
"""


def sighting_key(keyring: Keyring, key: str, entry: Entry) -> str:
    """The row of an entry's sightings, named for what a repeat of the entry has in common with it."""
    if entry.entry_id:
        return f"{key}/seen/{keyring.hash(entry.type, entry.entry_id)}"
    # A chat history is resent with new times, but with the same numbers.
    place = str(entry.timestamp.timestamp()) if entry.seq is None else f"#{entry.seq}"
    handles = entry.customer.handles() if entry.customer and entry.type != "message" else []
    return f"{key}/seen/{keyring.hash(entry.type, place, entry.role or '', entry.text, *handles)}"


def is_repeat(
    entry: Entry, sightings: Sightings, leg: int | None, conversation: Conversation, handles: list[str]
) -> bool:
    """An anonymous entry's leg is a guess, so more than the leg counts for it."""
    if any(where == leg for where, _ in sightings):
        return True
    at = entry.timestamp.timestamp()
    if handles or not sightings:
        # A caller who came back under the same id may have several legs.
        return any(when == at and conversation.legs[where].is_of(handles) for where, when in sightings)
    if entry.entry_id and entry.source:
        return True  # A vendor never uses an id twice, but may resend it with the time of receipt.
    resent = entry.entry_id is None and entry.seq is not None
    return any(when == at or (resent and where == conversation.current) for where, when in sightings)
