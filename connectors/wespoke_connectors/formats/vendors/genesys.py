"""Genesys Cloud notifications: transcription, and the conversation events that name the caller."""

from collections.abc import Iterator

from wespoke_connectors.formats.base import Delivery, Draft, Format, Payload
from wespoke_connectors.formats.fields import (
    child,
    children,
    event,
    is_false,
    later,
    offset,
    prose,
    required,
    word,
)
from wespoke_connectors.formats.times import parse_time

_SOURCE = "genesys"


def _recognises(payload: Payload) -> bool:
    bare = "conversationId" in payload and ("transcripts" in payload or "communicationId" in payload)
    detail = payload.get("detail")
    return bare or "eventBody" in (detail if isinstance(detail, dict) else payload)


def _drafts(payload: Payload, delivery: Delivery) -> Iterator[Draft]:
    payload = child(payload, "detail") or payload
    body = child(payload, "eventBody") or payload
    time = body.get("eventTime") or delivery.time
    if ".customer." in word(payload, "topicName"):
        number = body.get("dnis" if word(body, "direction").upper() == "OUTBOUND" else "ani")
        yield from _identify(required(body, "conversationId"), time, [number])
    elif "participants" in body:
        callers = [one for one in children(body, "participants") if word(one, "purpose") == "customer"]
        yield from _identify(
            required(body, "id"), time, [one.get("address") or one.get("ani") for one in callers]
        )
    elif "transcripts" in body or "status" in body:
        yield from _transcription(body, time, delivery)


def _identify(conversation: str, time: object, numbers: list[object]) -> Iterator[Draft]:
    # With several callers on the line, the transcript does not say which one spoke.
    if numbers and numbers[0] and all(number == numbers[0] for number in numbers):
        yield event("identify", conversation, time, customer={"phone": numbers[0]}, source=_SOURCE)


def _transcription(body: Payload, time: object, delivery: Delivery) -> Iterator[Draft]:
    conversation = required(body, "conversationId")
    started = body.get("sessionStartTimeMs") or body.get("transcriptionStartTimeMs")
    start = parse_time(started, delivery.settings, "sessionStartTimeMs") if started else None
    finals = [
        (transcript, alternatives[0])
        for transcript in children(body, "transcripts")
        if not is_false(transcript.get("isFinal")) and (alternatives := children(transcript, "alternatives"))
    ]
    for transcript, best in sorted(finals, key=lambda final: offset(final[1], "offsetMs")):
        if text := prose(best, "decoratedTranscript") or prose(best, "transcript"):
            yield {
                "conversation_id": conversation,
                "entry_id": word(transcript, "utteranceId"),
                "timestamp": later(start, offset(best, "offsetMs")) if start else time,
                # EXTERNAL and INTERNAL are known words for roles; BOTH and UNKNOWN need `input.roles`.
                "role": word(transcript, "channel"),
                "text": text,
                "channel": "voice",
                "source": _SOURCE,
            }
    if word(child(body, "status"), "status") == "SESSION_ENDED":
        yield event(
            "end", conversation, time, entry_id=f"end-{word(body, 'communicationId')}", source=_SOURCE
        )


FORMAT = Format(_recognises, _drafts)
