"""Our own entries, and exports that hold the same fields under other names."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import get_args

from wespoke_connectors.formats.base import Delivery, Draft, Format, Payload
from wespoke_connectors.formats.drafts import HANDLES
from wespoke_connectors.formats.settings import Column, FormatSettings
from wespoke_schemas.entry import Entry

REQUIRED = ("conversation_id", "timestamp", "role", "text")

_FIELDS = frozenset(Entry.__struct_fields__)
_HANDLES = frozenset(HANDLES)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# Tried in order, after the field's own name.
_OTHER_NAMES = {
    "conversation_id": ("conversation", "conv_id", "session_id", "call_id", "chat_id"),
    "timestamp": ("date_time", "created_at", "sent_at", "time", "date"),
    "role": ("speaker_role", "sender_role", "speaker"),
    "text": ("message", "content", "body", "utterance"),
    "external_id": ("customer_external_id", "customer_id"),
    "phone": ("customer_phone", "phone_number"),
    "email": ("customer_email", "email_address"),
}


def find_fields(names: Iterable[object], settings: FormatSettings) -> dict[str, int]:
    """Our field name -> its position among the names, whatever their case, spaces and punctuation."""
    return _positions(tuple(map(str, names)), tuple(settings.columns.items()))


def plain_name(name: str) -> str:
    """A column name without case, spaces or punctuation."""
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=64)
def _positions(names: tuple[str, ...], columns: tuple[tuple[str, str], ...]) -> dict[str, int]:
    free: dict[str, int] = {}
    for position, name in enumerate(names):
        plain = plain_name(name)
        if plain and (plain not in free or name in _FIELDS):
            free[plain] = position
    mapped = {field: plain_name(column) for field, column in columns}
    found = {field: free[column] for field, column in mapped.items() if column in free}
    for field in (*get_args(Column), "customer"):
        # A mapping describes one source. Others, read under the same settings, keep our names.
        if field in found or mapped.get(field) == "":
            continue
        for plain in map(plain_name, (field, *_OTHER_NAMES.get(field, ()))):
            if plain in free and plain not in mapped.values():
                found[field] = free.pop(plain)
                break
    return found


def _renamed(payload: Payload, settings: FormatSettings) -> Draft:
    values = list(payload.values())
    return {field: values[position] for field, position in find_fields(payload, settings).items()}


def _recognises(payload: Payload) -> bool:
    return "conversation_id" in payload and ("text" in payload or "type" in payload)


def _drafts(payload: Payload, delivery: Delivery) -> Iterable[Draft]:
    settings, draft = delivery.settings, payload
    if settings.columns or not _FIELDS.issuperset(payload):
        draft = _renamed(payload, settings)
        if draft.get("customer") is None:
            # A mapping may have taken the name for a source in which it is a plain column.
            own = payload.get("customer")
            draft["customer"] = own if isinstance(own, dict) else {name: draft.get(name) for name in HANDLES}
    customer = draft.get("customer")
    if isinstance(customer, dict) and not _HANDLES.issuperset(customer):
        draft = {**draft, "customer": _renamed(customer, settings)}
    if delivery.sent_at and draft.get("timestamp") is None:
        draft = {**draft, "timestamp": delivery.sent_at}
    if delivery.event_id and draft.get("entry_id") is None:
        draft = {**draft, "entry_id": delivery.event_id}
    return (draft,)


FORMAT = Format(_recognises, _drafts)
