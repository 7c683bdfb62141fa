"""IETF vCon, from syntax 0.0.1 to 0.4.0. Nothing that a vCon links to is fetched."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wespoke_connectors.formats.base import MAX_TEXT, BadInput, Delivery, Draft, Format, Payload
from wespoke_connectors.formats.drafts import name
from wespoke_connectors.formats.envelopes import from_base64
from wespoke_connectors.formats.fields import (
    child,
    children,
    event,
    later,
    offset,
    parse_json,
    prose,
    required,
    word,
)
from wespoke_connectors.formats.roles import role_named, role_of_author
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_connectors.formats.times import parse_time
from wespoke_schemas.entry import Role

_TRANSCRIPT_TYPES = ("transcript", "transcription", "wtf_transcription")


class _Turn(Struct, frozen=True):
    id: str
    time: datetime
    party: int | None
    role: Role | None
    text: str | BadInput
    """A turn that cannot be read still shows whom the agent answers next."""
    channel: str


def _recognises(payload: Payload) -> bool:
    keys = payload.keys()
    wrapped = "ciphertext" in keys or ("payload" in keys and bool(keys & {"signatures", "signature"}))
    return wrapped or "vcon" in keys or ("parties" in keys and bool(keys & {"dialog", "uuid"}))


def _drafts(payload: Payload, delivery: Delivery) -> Iterator[Draft | BadInput]:
    vcon = _opened(payload)
    uuid, parties = required(vcon, "uuid"), children(vcon, "parties")
    roles = _roles(parties, delivery.settings)
    parts = list(_turns(vcon, roles, delivery))
    yield from (part for part in parts if isinstance(part, BadInput))
    turns = sorted((part for part in parts if isinstance(part, _Turn)), key=lambda turn: turn.time)
    callers = [index for index, role in enumerate(roles) if role == "customer"]
    # Each caller has a conversation of their own, so that nobody is credited with another's words.
    caller = callers[0] if len(callers) == 1 else None
    conversations = {}
    for turn in turns:
        if turn.role is None:
            raise BadInput("a party has no role: give it one, or a pattern in input.authors")
        if turn.party in callers:
            caller = turn.party
        if isinstance(turn.text, BadInput):
            yield turn.text
            continue
        conversation = uuid if len(callers) < 2 or caller is None else f"{uuid}-{caller}"
        conversations[conversation] = turn.time
        yield {
            "conversation_id": conversation,
            "entry_id": turn.id,
            "timestamp": turn.time,
            "role": turn.role,
            "text": turn.text,
            "customer": None if caller is None else _handles(parties[caller]),
            "channel": turn.channel,
            "source": "vcon",
        }
    for conversation, time in conversations.items():
        yield event("end", conversation, time, entry_id="end", source="vcon")


def _opened(payload: Payload) -> Payload:
    if "ciphertext" in payload:
        raise BadInput("the vCon is encrypted: decrypt it first")
    vcon = parse_json(from_base64(payload, "payload"), "payload") if "payload" in payload else payload
    if not isinstance(vcon, dict):
        raise BadInput("payload must hold a vCon")
    if vcon.get("critical") or vcon.get("must_support"):
        raise BadInput("the vCon depends on a critical extension, and none is supported")
    return vcon


def _roles(parties: list[Payload], settings: FormatSettings) -> list[Role | None]:
    roles = [
        role_of_author(
            settings,
            *(party.get(key) for key in ("tel", "mailto", "name", "id", "uuid")),
            stated=role_named(party.get("role") or child(party, "meta").get("role"), settings)
            or ("agent" if word(party, "type") in ("bot", "organization") else None),
        )
        for party in parties
    ]
    if roles.count(None) == 1 and len(roles) > 1:
        roles[roles.index(None)] = "agent" if "customer" in roles else "customer"
    return roles


def _handles(party: Payload) -> dict[str, object]:
    return {"external_id": party.get("uuid"), "phone": party.get("tel"), "email": party.get("mailto")}


def _turns(vcon: Payload, roles: list[Role | None], delivery: Delivery) -> Iterator[_Turn | BadInput]:
    analyses = reversed(children(vcon, "analysis"))
    transcripts = {
        name(_first(one.get("dialog", 0)), "dialog"): one
        for one in analyses
        if word(one, "type") in _TRANSCRIPT_TYPES
    }
    unread = None
    found = False
    for index, dialog in enumerate(children(vcon, "dialog")):
        turns: list[_Turn | BadInput] = []
        try:
            kind = word(dialog, "type")
            started = dialog.get("start") or vcon.get("created_at") or delivery.time
            start = parse_time(started, delivery.settings, "start")
            if kind == "text":
                turns += _written(dialog, index, start, roles)
                unread = "links to its text, which are not fetched" if dialog.get("url") else unread
            elif kind == "recording":
                transcript = transcripts.get(str(index), {})
                turns += _spoken(_body(transcript), index, start, roles, delivery.settings)
                unread = "a recording without a transcript by speaker"
        except BadInput as error:
            turns.append(error)
        found = found or bool(turns)
        yield from turns
    if unread and not found:
        raise BadInput(f"the vCon has only {unread}")


def _written(dialog: Payload, index: int, start: datetime, roles: list[Role | None]) -> Iterator[_Turn]:
    media = (word(dialog, "mediatype") or word(dialog, "mimetype") or "text/plain").lower()
    body = _body(dialog)
    if not (text := prose(body, "text") if isinstance(body, dict) else prose({"body": body}, "body")):
        return
    party = _party(dialog.get("originator", dialog.get("parties")), roles)
    turn = _Turn(f"dialog-{index}", start, party, roles[party], text, "chat")
    if media.startswith(("text/plain", "text/markdown", "application/json")):
        yield turn
        return
    yield replace(turn, text=BadInput("a text dialog is not plain text or Markdown"))
    if turn.role == "agent" and media.startswith("text/") and len(text) <= MAX_TEXT:
        # It may ask for the secret that follows. A system entry is masked, and then forgotten.
        yield replace(turn, role="system")


def _first(indexes: object) -> object:
    """An index can be given alone, in a list, or in nested lists."""
    while isinstance(indexes, list) and indexes:
        indexes = indexes[0]
    return indexes


def _spoken(
    body: Any, dialog: int, start: datetime, roles: list[Role | None], settings: FormatSettings
) -> Iterator[_Turn | BadInput]:
    """A transcript's shape is its vendor's. Most are a list of segments, each with a speaker and text."""
    holder = body if isinstance(body, dict) else {"segments": body}
    key = next((k for k in ("segments", "utterances", "transcript") if isinstance(holder.get(k), list)), "")
    for index, segment in enumerate(children(holder, key)):
        try:
            text = prose(segment, "text") or prose(segment, "message") or prose(segment, "transcript")
            # A numbered speaker is a voice that the recogniser told apart, which need not be that party.
            party = _party(segment["party"], roles) if "party" in segment else None
            speaker = segment.get("role", segment.get("speaker"))
            role = roles[party] if party is not None else role_named(speaker, settings)
            if text and role is None and speaker is not None:
                raise BadInput("a transcript's speaker is no known role: map it in input.roles")
            if text and role:
                time = later(start, offset(segment, "start", unit_ms=1000))
                yield _Turn(f"dialog-{dialog}-{index}", time, party, role, text, "voice")
        except BadInput as error:
            yield error


def _party(indexes: object, roles: list[Role | None]) -> int:
    index = _first(indexes)
    if type(index) is not int or not 0 <= index < len(roles):
        raise BadInput("a dialog's originator is not an index into parties")
    return index


def _body(holder: Payload) -> Any:
    body, encoding = holder.get("body"), word(holder, "encoding").lower()
    if encoding == "base64url":
        return from_base64(holder, "body").decode(errors="surrogateescape")
    # Older files hold JSON as a string; newer ones hold the value itself.
    if encoding == "json" and isinstance(body, str) and body.startswith(("{", "[", '"')):
        return parse_json(body, "body")
    return body


FORMAT = Format(_recognises, _drafts)
