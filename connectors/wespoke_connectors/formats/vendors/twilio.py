"""Twilio: SMS and WhatsApp, Conversations, real-time transcription, and the voice webhook for identity."""

import re
from collections.abc import Iterator
from functools import lru_cache

from wespoke_connectors.formats.base import MAX_NAME, BadInput, Delivery, Draft, Format, Payload
from wespoke_connectors.formats.fields import (
    children,
    event,
    is_false,
    opaque_id,
    parse_json,
    prose,
    required,
    word,
)
from wespoke_connectors.formats.handles import address_handles, normal_phone
from wespoke_connectors.formats.roles import ROLES, role_named, role_of_author
from wespoke_schemas.entry import Role

_SIDS = ("MessageSid", "SmsSid", "ConversationSid", "CallSid", "AccountSid")
_TRACKS = {"inbound_track": "customer", "outbound_track": "agent"}
_SOURCES: dict[str, Role] = {"API": "agent", "SMS": "customer", "WHATSAPP": "customer"}


def _fields(payload: Payload) -> Payload:
    return {_webhook_name(key): value for key, value in payload.items() if len(key) <= MAX_NAME}


@lru_cache(maxsize=512)
def _webhook_name(key: str) -> str:
    """Webhooks write `MessageSid`, Event Streams `messageSid`, and the REST API `message_sid`."""
    return "".join(part[:1].upper() + part[1:] for part in re.split(r"[_.]", key))


def _recognises(payload: Payload) -> bool:
    return _is_page(payload) or not _fields(payload).keys().isdisjoint(_SIDS)


def _is_page(payload: Payload) -> bool:
    """Whether it is one of the REST API's lists of messages, the last of which may be empty."""
    if not isinstance(messages := payload.get("messages"), list):
        return False
    if not messages:
        return "page" in payload or "meta" in payload
    return isinstance(messages[0], dict) and "sid" in messages[0] and "role" not in messages[0]


def _drafts(payload: Payload, delivery: Delivery) -> Iterator[Draft | BadInput]:
    for one in children(payload, "messages") if _is_page(payload) else [payload]:
        try:
            yield from _event(_fields(one), delivery)
        except BadInput as error:
            yield error


def _event(fields: Payload, delivery: Delivery) -> Iterator[Draft]:
    if "TranscriptionEvent" in fields:
        drafts = _transcription(fields, delivery)
    elif "ConversationSid" in fields:
        drafts = _conversation(fields, delivery)
    elif "CallSid" in fields:
        drafts = _call(fields, delivery)
    else:
        drafts = _text_message(fields, delivery)
    for draft in drafts:
        yield draft | {"source": "twilio"}


def _text_message(fields: Payload, delivery: Delivery) -> Iterator[Draft]:
    # Delivery receipts and pictures have no body.
    if not (text := prose(fields, "Body")):
        return
    sender, recipient = required(fields, "From"), required(fields, "To")
    inbound = _is_inbound(fields, delivery)
    caller, business = (sender, recipient) if inbound else (recipient, sender)
    message_id = word(fields, "MessageSid") or word(fields, "SmsSid") or required(fields, "Sid")
    yield {
        "conversation_id": opaque_id("twilio", _bare(caller, delivery), _bare(business, delivery)),
        "entry_id": message_id,
        "timestamp": fields.get("Timestamp")
        or fields.get("DateSent")
        or fields.get("DateCreated")
        or delivery.time,
        "role": "customer" if inbound else "agent",
        "text": text,
        "customer": address_handles(caller) if ":" in caller else {"phone": caller},
        "channel": _network(caller) or "sms",
    }


def _is_inbound(fields: Payload, delivery: Delivery) -> bool:
    direction = word(fields, "Direction").lower()
    status = (word(fields, "MessageStatus") or word(fields, "SmsStatus") or word(fields, "Status")).lower()
    if direction.startswith("outbound") or (not direction and status not in ("", "receiving", "received")):
        return False
    stated: Role | None = "customer" if direction or status else None
    return role_of_author(delivery.settings, fields.get("From"), stated=stated) in (None, "customer")


def _bare(address: str, delivery: Delivery) -> str:
    """One spelling of an address, so that both directions of a thread share its id."""
    number = normal_phone(address, delivery.settings.default_region)
    return f"{_network(address)}:{number}" if number else address


def _network(address: str) -> str:
    return address.partition(":")[0].lower() if ":" in address else ""


def _conversation(fields: Payload, delivery: Delivery) -> Iterator[Draft]:
    conversation, kind = required(fields, "ConversationSid"), word(fields, "EventType")
    time = fields.get("DateCreated") or delivery.time
    if kind in ("onMessageAdded", "") and (text := prose(fields, "Body")):
        author = required(fields, "Author")
        role = _author_role(author, fields, delivery)
        yield {
            "conversation_id": conversation,
            # Index can skip numbers, so it is no seq.
            "entry_id": word(fields, "MessageSid") or word(fields, "Sid") or required(fields, "Index"),
            "timestamp": time,
            "role": role,
            "text": text,
            "customer": address_handles(author)
            if role == "customer" and author.lower() not in ROLES
            else None,
            "channel": _conversation_channel(author) if role == "customer" else None,
        }
    elif kind == "onParticipantAdded":
        address, identity = word(fields, "MessagingBindingAddress"), word(fields, "Identity")
        stated: Role | None = "customer" if address else None
        if role_of_author(delivery.settings, address, identity, stated=stated) == "customer":
            yield event("identify", conversation, time, customer=address_handles(address or identity))
    elif kind == "onConversationStateUpdated" and word(fields, "StateTo") == "closed":
        yield event("end", conversation, fields.get("StateUpdated") or delivery.time, entry_id="end")


def _author_role(author: str, fields: Payload, delivery: Delivery) -> Role:
    """Conversations have no roles. A wrong guess would file one person's words under another's name."""
    # "system" is the author of whatever is sent through the REST API without one.
    named = "agent" if author == "system" else role_named(author, delivery.settings)
    stated = named or _SOURCES.get(word(fields, "Source").upper())
    if role := role_of_author(delivery.settings, author, fields.get("ParticipantSid"), stated=stated):
        return role
    if "phone" in address_handles(author):
        return "customer"
    if "@" not in author and {"agent", "assistant", "bot"} & set(re.split(r"[\W_\d]+", author.lower())):
        return "agent"
    raise BadInput("Author could be a customer or an agent: give a pattern for each in input.authors")


def _conversation_channel(author: str) -> str:
    return (_network(author) or "sms") if "phone" in address_handles(author) else "chat"


def _transcription(fields: Payload, delivery: Delivery) -> Iterator[Draft]:
    call, kind = required(fields, "CallSid"), word(fields, "TranscriptionEvent")
    session, time = word(fields, "TranscriptionSid"), fields.get("Timestamp") or delivery.time
    if kind == "transcription-stopped":
        yield event("end", call, time, entry_id=f"end-{session}")
    if kind != "transcription-content" or is_false(fields.get("Final")):
        return
    data = fields.get("TranscriptionData")
    if isinstance(data, str):
        data = parse_json(data, "TranscriptionData")
    if not isinstance(data, dict):
        raise BadInput("TranscriptionData must hold a JSON object")
    track = required(fields, "Track")
    if text := prose(data, "transcript").strip():
        yield {
            "conversation_id": call,
            # SequenceId also counts partials, so it is no seq.
            "entry_id": f"{session}-{track}-{required(fields, 'SequenceId')}",
            "timestamp": time,
            "role": role_named(track, delivery.settings) or _TRACKS.get(track, track),
            "text": text,
            "channel": "voice",
        }


def _call(fields: Payload, delivery: Delivery) -> Iterator[Draft]:
    call, time = required(fields, "CallSid"), fields.get("Timestamp") or delivery.time
    outbound = word(fields, "Direction").startswith("outbound")
    # A leg dialled from another call usually goes to an agent, who is no caller.
    if not word(fields, "ParentCallSid") and (caller := word(fields, "To" if outbound else "From")):
        yield event("identify", call, time, customer={"phone": caller}, channel="voice")
    if word(fields, "CallStatus") == "completed":
        yield event("end", call, time, entry_id="end")


FORMAT = Format(_recognises, _drafts)
