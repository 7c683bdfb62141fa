"""Amazon Connect: Contact Lens segment streams and post-call files, and contact records for identity."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from wespoke_connectors.formats.base import BadInput, Delivery, Draft, Format, Payload
from wespoke_connectors.formats.fields import child, children, event, later, offset, prose, word
from wespoke_connectors.formats.times import parse_time

_SOURCE = "contact-lens"
_EVENT_KEYS = ("EventType", "StreamingEventType")
_RECORD_KEYS = ("CustomerEndpoint", "Attributes", "AWSContactTraceRecordFormatVersion")
_RECORDING_START = re.compile(r"_(\d{8})T(\d\d)[:_](\d\d)_UTC\.")


def _recognises(payload: Payload) -> bool:
    if "Transcript" in payload:
        return isinstance(payload["Transcript"], list)
    return "ContactId" in payload and any(key in payload for key in ("Segments", *_EVENT_KEYS, *_RECORD_KEYS))


def _drafts(payload: Payload, delivery: Delivery) -> Iterator[Draft]:
    contact = (
        word(payload, "ContactId")
        or word(child(payload, "CustomerMetadata"), "ContactId")
        or delivery.settings.defaults.get("conversation_id")
    )
    if not contact:
        raise BadInput("ContactId is missing: set input.defaults.conversation_id, or pass it with --default")
    common = {"conversation_id": contact, "channel": word(payload, "Channel"), "source": _SOURCE}
    if "Transcript" in payload:
        drafts = _post_call(payload, contact, delivery)
    elif any(key in payload for key in _RECORD_KEYS):
        drafts = _contact_record(payload, contact, delivery)
    else:
        drafts = _live(payload, contact, delivery)
    for draft in drafts:
        yield common | draft


def _live(payload: Payload, contact: str, delivery: Delivery) -> Iterator[Draft]:
    # Utterance segments are fragments, which a Transcript segment repeats whole.
    turns = [turn for segment in children(payload, "Segments") if (turn := child(segment, "Transcript"))]
    received = parse_time(delivery.time, delivery.settings)
    # Live voice does not say when the call began, so a turn takes the time of receipt. A microsecond for
    # each millisecond of offset keeps turns that were received together in the order they were spoken.
    yield from _messages(turns, {}, received, squeeze=1000)
    if any(word(payload, key) in ("COMPLETED", "FAILED") for key in _EVENT_KEYS):
        yield event("end", contact, received, entry_id="end")


def _post_call(payload: Payload, contact: str, delivery: Delivery) -> Iterator[Draft]:
    turns = [turn for turn in children(payload, "Transcript") if word(turn, "Type") in ("", "MESSAGE")]
    roles = {
        word(one, "ParticipantId"): word(one, "ParticipantRole") for one in children(payload, "Participants")
    }
    messages = list(_messages(turns, roles, _call_start(payload, turns, delivery), squeeze=1))
    yield from messages
    if messages:
        yield event("end", contact, messages[-1]["timestamp"], entry_id="end")


def _call_start(payload: Payload, turns: list[Payload], delivery: Delivery) -> datetime:
    """As given from outside; else from the recording's name; else such that the call has just ended."""
    settings = delivery.settings
    if given := payload.get("InitiationTimestamp") or settings.defaults.get("timestamp"):
        return parse_time(given, settings, "InitiationTimestamp")
    if named := _RECORDING_START.search(prose(child(payload, "CustomerMetadata"), "InputS3Uri")):
        return parse_time(f"{named[1]}T{named[2]}{named[3]}Z", settings, "the time in InputS3Uri")
    received = parse_time(delivery.time, settings)
    return received - max(offset(turn, "BeginOffsetMillis") for turn in [{}, *turns])


def _messages(turns: list[Payload], roles: dict[str, str], start: datetime, squeeze: int) -> Iterator[Draft]:
    seen: Counter[str] = Counter()
    for turn in sorted(turns, key=lambda turn: offset(turn, "BeginOffsetMillis")):
        text, elapsed = prose(turn, "Content"), offset(turn, "BeginOffsetMillis")
        if not text:
            continue
        participant = word(turn, "ParticipantId")
        turn_id = word(turn, "Id") or f"{participant}-{turn.get('AbsoluteTime') or elapsed}"
        seen[turn_id] += 1
        absolute = child(turn, "Time").get("AbsoluteTime") or turn.get("AbsoluteTime")
        yield {
            # Different turns that share an id must not be taken for redeliveries.
            "entry_id": turn_id if seen[turn_id] == 1 else f"{turn_id}-{seen[turn_id]}",
            "timestamp": absolute or later(start, elapsed / squeeze),
            "role": word(turn, "ParticipantRole") or roles.get(participant) or participant,
            "text": text,
        }


def _contact_record(payload: Payload, contact: str, delivery: Delivery) -> Iterator[Draft]:
    endpoint = child(payload, "CustomerEndpoint")
    kind = "email" if word(endpoint, "Type") == "EMAIL_ADDRESS" else "phone"
    customer = {
        "external_id": child(payload, "Attributes").get(delivery.settings.customer_attribute),
        kind: endpoint.get("Address"),
    }
    if any(customer.values()):
        yield event(
            "identify", contact, payload.get("InitiationTimestamp") or delivery.time, customer=customer
        )


FORMAT = Format(_recognises, _drafts)
