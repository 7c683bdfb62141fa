"""The one gate through which every format's drafts become entries."""

import re
from datetime import timedelta
from functools import lru_cache
from typing import Any, TypeVar, get_args
from uuid import UUID

from wespoke_connectors.formats.base import MAX_NAME, MAX_TEXT, BadInput, Delivery, Draft
from wespoke_connectors.formats.handles import normal_email, normal_external_id, normal_phone
from wespoke_connectors.formats.roles import ROLES, keyword, role_named
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_connectors.formats.times import parse_time
from wespoke_schemas.commands import OPERATOR
from wespoke_schemas.entry import DEFAULT, Customer, Entry, EntryType, Role, Visibility

HANDLES = ("external_id", "phone", "email")
MAX_SEQ = 1_000_000
MAX_AHEAD = timedelta(hours=24)

_TYPES: tuple[EntryType, ...] = get_args(EntryType)
_VISIBILITIES: tuple[Visibility, ...] = get_args(Visibility)
# A block that was cut short has no closing tag, and runs to the end of the text.
_MEMORY_BLOCK = re.compile(r"<caller_memory\b[^<>]*>.*?(?:</caller_memory\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")

Word = TypeVar("Word", bound=str)


def to_entry(draft: Draft, delivery: Delivery) -> Entry:
    """A valid, normalised entry, or `BadInput` that names the first field at fault."""
    settings = delivery.settings
    if settings.defaults:
        draft = _with_defaults(draft, settings)
    get = draft.get
    conversation_id = name(get("conversation_id"), "conversation_id")
    if conversation_id is None:
        raise BadInput("conversation_id is missing")
    timestamp = parse_time(get("timestamp"), settings)
    if timestamp - delivery.received_at > MAX_AHEAD:
        raise BadInput("timestamp is more than 24 hours in the future")
    space = name(get("space"), "space") or DEFAULT
    if "/" in space:
        raise BadInput('space must not contain "/"')
    agent_id = name(get("agent_id"), "agent_id")
    if agent_id and agent_id.startswith(OPERATOR):
        raise BadInput(f'agent_id must not start with "{OPERATOR}"')
    kind = _one_of(get("type"), _TYPES, "type")
    is_message = kind == "message"
    return Entry(
        conversation_id=conversation_id,
        timestamp=timestamp,
        type=kind,
        role=_role(get("role"), settings) if is_message else None,
        text=_text(get("text")) if is_message else "",
        entry_id=name(get("entry_id"), "entry_id"),
        seq=_seq(get("seq")),
        speaker=name(get("speaker"), "speaker"),
        customer=_customer(get("customer"), settings),
        agent_id=agent_id,
        channel=channel.lower()[:MAX_NAME] if (channel := name(get("channel"), "channel")) else None,
        space=space,
        visibility=_one_of(get("visibility"), _VISIBILITIES, "visibility"),
        source=name(get("source"), "source"),
    )


def name(value: object, field: str) -> str | None:
    """An id or a name as a trimmed string; None if it is absent or blank."""
    if value is None:
        return None
    if type(value) is not str:
        return _typed_name(value, field)
    if len(value) > MAX_NAME:
        raise BadInput(f"{field} is longer than {MAX_NAME} characters")
    value = value.strip()
    if not value.isprintable():
        _check_encoding(value, field)
        if _CONTROL.search(value):
            raise BadInput(f"{field} contains a control character")
    return value or None


def without_memory(text: str) -> str:
    """The text less any memory block that we gave to an agent, which must not be learned again."""
    if "<" not in text:
        return text
    rest, blocks = _MEMORY_BLOCK.subn(" ", text)
    return rest.strip() if blocks else text


def _typed_name(value: object, field: str) -> str | None:
    if type(value) in (int, UUID):
        return name(str(value), field)
    if type(value) is float:
        if value.is_integer() and abs(value) <= 2**53:
            return str(int(value))
        raise BadInput(f"{field} is a fraction or too long a number to keep its digits: write it as a string")
    raise BadInput(f"{field} must be a string")


def _check_encoding(value: str, field: str) -> None:
    if _SURROGATE.search(value):
        raise BadInput(f"{field} is not valid UTF-8: save the file as UTF-8, or set input.encoding")


def _text(value: object) -> str:
    """Characters keep their positions, because masked spans are offsets into the source's text."""
    if type(value) is not str:
        if type(value) not in (int, float):
            raise BadInput("text is missing" if value is None else "text must be a string")
        value = str(value)
    value = without_memory(value)
    if len(value) > MAX_TEXT:
        raise BadInput(f"text is longer than {MAX_TEXT:,} characters")
    if not value.isascii():
        _check_encoding(value, "text")
        value = value.replace("\xa0", " ")
    return value.replace("\0", " ")


def _role(value: object, settings: FormatSettings) -> Role:
    if type(value) is str and not settings.roles and (role := ROLES.get(value)):
        return role
    if value is None or value == "":
        raise BadInput("role is missing")
    if role := role_named(value, settings):
        return role
    raise BadInput("role is not customer, agent, system or tool: map other words in input.roles")


def _one_of(value: object, words: tuple[Word, ...], field: str) -> Word:
    """The matching word; the first if there is no value."""
    if value is None:
        return words[0]
    if isinstance(value, str):
        wanted = keyword(value) or words[0]
        for word in words:
            if word == wanted:
                return word
    raise BadInput(f"{field} must be one of: {', '.join(words)}")


def _seq(value: Any) -> int | None:
    if value is None or (type(value) is int and 0 <= value <= MAX_SEQ):
        return value
    if type(value) is str and not value.strip():
        return None
    try:
        if type(value) in (str, float) and (number := float(value)).is_integer() and 0 <= number <= MAX_SEQ:
            return int(number)
    except ValueError:
        pass
    raise BadInput(f"seq must count a conversation's entries (a whole number to {MAX_SEQ:,}), or be left out")


def _customer(value: object, settings: FormatSettings) -> Customer | None:
    if not isinstance(value, dict):
        if value is None or value == "":
            return None
        raise BadInput("customer must be an object with external_id, phone or email")
    return _normal_customer(
        name(value.get("external_id"), "external_id"),
        name(value.get("phone"), "phone"),
        name(value.get("email"), "email"),
        settings.default_region,
    )


@lru_cache(maxsize=4096)
def _normal_customer(
    external_id: str | None, phone: str | None, email: str | None, region: str | None
) -> Customer | None:
    customer = Customer(
        external_id=name(external_id and normal_external_id(external_id), "external_id"),
        phone=phone and normal_phone(phone, region),
        email=name(email and normal_email(email), "email"),
    )
    return customer if customer.external_id or customer.phone or customer.email else None


def _with_defaults(draft: Draft, settings: FormatSettings) -> Draft:
    filled = dict(draft)
    handles = {}
    for field, value in settings.defaults.items():
        if field in HANDLES:
            handles[field] = value
        elif filled.get(field) in (None, ""):
            filled[field] = value
    # Default handles beside a caller's own would link that caller to someone else.
    own = filled.get("customer")
    if handles and (not own or (isinstance(own, dict) and all(v in (None, "") for v in own.values()))):
        filled["customer"] = handles
    return filled
