"""Reading vendors' payloads, in which any field can be absent or of the wrong type."""

import hashlib
from datetime import datetime, timedelta
from typing import Any

import orjson

from wespoke_connectors.formats.base import BadInput, Draft, Payload
from wespoke_connectors.formats.drafts import name
from wespoke_schemas.entry import EntryType


def child(parent: Payload, *path: str) -> Payload:
    """The object at the path; an empty one if it is absent."""
    for key in path:
        value = parent.get(key)
        if value is None:
            return {}
        if not isinstance(value, dict):
            raise BadInput(f"{key} must be an object")
        parent = value
    return parent


def children(parent: Payload, key: str) -> list[Payload]:
    """The list of objects under the key; an empty one if it is absent."""
    value = parent.get(key)
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise BadInput(f"{key} must be a list of objects")
    return value


def word(parent: Payload, key: str) -> str:
    """The id, name or keyword under the key; empty if it is absent."""
    return name(parent.get(key), key) or ""


def required(parent: Payload, key: str) -> str:
    """The id, name or keyword under the key, which must be there."""
    if value := word(parent, key):
        return value
    raise BadInput(f"{key} is missing")


def prose(parent: Payload, key: str) -> str:
    """The text under the key; empty if it is absent."""
    value = parent.get(key)
    if value is None:
        return ""
    if type(value) not in (str, int, float):
        raise BadInput(f"{key} must be a string")
    return str(value)


def offset(parent: Payload, key: str, unit_ms: int = 1) -> timedelta:
    """The offset into a call under the key; zero if it is absent."""
    try:
        milliseconds = float(parent.get(key) or 0) * unit_ms
    except (TypeError, ValueError, OverflowError):
        milliseconds = -1
    if not 0 <= milliseconds <= 7 * 86_400_000:
        raise BadInput(f"{key} must be a number, for an offset of up to a week")
    return timedelta(milliseconds=milliseconds)


def later(start: datetime, elapsed: timedelta) -> datetime:
    """The sum, which the year 9999 as a start would otherwise overflow."""
    try:
        return start + elapsed
    except OverflowError:
        raise BadInput("timestamp is more than 24 hours in the future") from None


def event(kind: EntryType, conversation_id: str | None, timestamp: object, **fields: object) -> Draft:
    """An `identify` or `end` draft."""
    return {"type": kind, "conversation_id": conversation_id, "timestamp": timestamp, **fields}


def is_false(value: object) -> bool:
    """Whether a flag is explicitly off. Forms carry flags as strings."""
    return value is False or (isinstance(value, str) and value.strip().lower() == "false")


def parse_json(document: bytes | str, what: str) -> Any:
    """The JSON value, or `BadInput` with the parser's reason, which holds a position and no content."""
    try:
        return orjson.loads(document)
    except orjson.JSONDecodeError as error:
        raise BadInput(f"{what} is not valid JSON: {error.msg} at character {error.pos + 1}") from None


def opaque_id(prefix: str, *parts: str) -> str:
    """A short, stable id that does not show the handles it is made of. Never give it callers' text."""
    return f"{prefix}-{hashlib.blake2b(orjson.dumps(parts), digest_size=12).hexdigest()}"
