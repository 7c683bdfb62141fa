"""Microsoft Teams: Bot Framework activities, received and sent."""

import html
import re
from collections.abc import Iterator

from wespoke_connectors.formats.base import Delivery, Draft, Format, Payload
from wespoke_connectors.formats.drafts import without_memory
from wespoke_connectors.formats.fields import child, children, prose, required, word
from wespoke_connectors.formats.vendors.team_chat import EDIT, Post, Room, chat_drafts, chat_role

_AT = re.compile(r"<at\b[^<>]*>([^<>]*)</at>")
_BREAK = re.compile(r"<(?:br|/p|/div|/li)\b[^<>]*>", re.IGNORECASE)
_BLOCKQUOTE = re.compile(r"<(/?)blockquote\b[^<>]*>", re.IGNORECASE)
_QUOTE_MARK = re.compile(r"<quoted\b[^<>]*/>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def _recognises(payload: Payload) -> bool:
    return "type" in payload and "from" in payload and isinstance(payload.get("conversation"), dict)


def _drafts(activity: Payload, delivery: Delivery) -> Iterator[Draft]:
    kind, data = word(activity, "type"), child(activity, "channelData")
    if kind not in ("message", "messageUpdate", "messageReaction") or word(data, "streamType") not in (
        "",
        "final",
    ):
        return
    sender, recipient = child(activity, "from"), child(activity, "recipient")
    sender_id, user = required(sender, "id"), word(sender, "aadObjectId")
    is_bot = "bot" in (word(sender, "type"), word(sender, "role")) or sender_id.startswith("28:")
    role = chat_role(delivery.settings, sender_id, user, is_bot=is_bot)
    mentions = [one for one in children(activity, "entities") if word(one, "type") == "mention"]
    to_bot = [one for one in mentions if word(child(one, "mentioned"), "id") == word(recipient, "id")]
    if kind == "messageReaction":
        text = " ".join(f":{word(one, 'type')}:" for one in children(activity, "reactionsAdded"))
        quoted = ""
    else:
        text, quoted = _plain(activity, to_bot)
    if not text:
        return
    conversation = child(activity, "conversation")
    tenant = word(conversation, "tenantId") or word(child(data, "tenant"), "id")
    time, activity_id = activity.get("timestamp") or delivery.time, word(activity, "id")
    post = Post(
        # An edit keeps the id of its message.
        id=f"{activity_id}{EDIT}{word(activity, 'timestamp')}" if kind == "messageUpdate" else activity_id,
        time=time,
        text=text,
        role=role,
        person=sender_id if role == "customer" else word(recipient, "id"),
        external_id=":".join(filter(None, (tenant, user or sender_id))),
        invokes=bool(to_bot) or kind == "messageReaction",
        quoted=quoted,
    )
    yield from chat_drafts(_room(conversation, data), post, delivery.settings)


def _room(conversation: Payload, data: Payload) -> Room:
    room, kind = (
        required(conversation, "id").partition(";messageid=")[0],
        word(conversation, "conversationType"),
    )
    # Teams' own "shared" channels have a closed membership, like private ones.
    public = kind == "channel" and word(child(data, "channel"), "type").lower() == "standard"
    direct = kind == "personal" or (not kind and room.startswith("a:"))
    return Room(platform="teams", id=room, direct=direct, public=public)


def _plain(activity: Payload, to_bot: list[Payload]) -> tuple[str, str]:
    """The author's own words, and those that they quote."""
    # The block goes first: once its tags were stripped, it could not be found.
    text = without_memory(prose(activity, "text"))
    for mention in to_bot:
        if (tag := prose(mention, "text")).startswith("<at"):
            text = text.replace(tag, "")
    text, quoted = _apart(_QUOTE_MARK.sub("", _AT.sub(r"\1", text)))
    if quoted or word(activity, "textFormat") in ("xml", "html"):
        text, quoted = _untagged(text), quoted and _untagged(quoted)
    return text.replace("&nbsp;", " ").strip(), quoted


def _apart(text: str) -> tuple[str, str]:
    """What is outside any blockquote, and what is inside one."""
    own, *rest = _BLOCKQUOTE.split(text)
    quoted, depth = "", 0
    for closes, part in zip(rest[::2], rest[1::2], strict=True):
        depth = max(depth - 1, 0) if closes else depth + 1
        if depth:
            quoted += f"\n{part}"
        else:
            own += f"\n{part}"
    return own, quoted


def _untagged(text: str) -> str:
    return html.unescape(_TAG.sub("", _BREAK.sub("\n", text)))


FORMAT = Format(_recognises, _drafts)
