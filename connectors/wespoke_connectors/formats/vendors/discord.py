"""Discord: Gateway events, and bare message objects."""

import re
from collections.abc import Iterator

from wespoke_connectors.formats.base import Delivery, Draft, Format, Payload
from wespoke_connectors.formats.fields import child, children, prose, required, word
from wespoke_connectors.formats.vendors.team_chat import EDIT, Post, Room, chat_drafts, chat_role

# Default, reply, and the answers to commands. The other message types are notices.
_SPOKEN = ("", "0", "19", "20", "23")
_DIRECT_MESSAGE = "1"
_APPLICATION_COMMAND = "2"
# These names of options say nothing of a value, and would only mislead the extractor.
_FREE_TEXT = ("", "message", "text", "content", "prompt", "question", "query", "input")
_MENTION = re.compile(r"<@!?(\w+)>")


def _recognises(payload: Payload) -> bool:
    keys = payload.keys()
    return keys >= {"op", "d"} or keys >= {"t", "d"} or keys >= {"channel_id", "author"}


def _drafts(payload: Payload, delivery: Delivery) -> Iterator[Draft]:
    from_gateway = "d" in payload
    kind = word(payload, "t") if from_gateway else "MESSAGE_CREATE"
    if kind not in ("MESSAGE_CREATE", "MESSAGE_UPDATE", "MESSAGE_REACTION_ADD", "INTERACTION_CREATE"):
        return
    data = child(payload, "d") if from_gateway else payload
    if kind == "MESSAGE_REACTION_ADD":
        post = _reaction(data, delivery)
    elif kind == "INTERACTION_CREATE":
        post = _command(data, delivery)
    else:
        post = _message(data, kind == "MESSAGE_UPDATE", delivery)
    if post and post.text:
        channel_type = word(data, "channel_type") or word(child(data, "channel"), "type")
        # Messages from the REST API lack guild_id in any channel, so its absence counts only on the Gateway.
        direct = (
            channel_type == _DIRECT_MESSAGE if channel_type else from_gateway and not data.get("guild_id")
        )
        # Who can see a channel lies in its permissions, which no message event carries.
        room = Room(platform="discord", id=required(data, "channel_id"), direct=direct, public=False)
        yield from chat_drafts(room, post, delivery.settings)


def _message(message: Payload, updated: bool, delivery: Delivery) -> Post | None:
    edited = word(message, "edited_timestamp") if updated else ""
    if word(message, "type") not in _SPOKEN or (updated and not edited) or not prose(message, "content"):
        return None
    author, mentions = child(message, "author"), children(message, "mentions")
    user, message_id = required(author, "id"), required(message, "id")
    is_bot = bool(author.get("bot") or author.get("system") or message.get("webhook_id"))
    role = chat_role(delivery.settings, user, is_bot=is_bot)
    # A bot streams its answer by editing it, and no edit is marked as the last.
    if edited and is_bot:
        return None
    others = [child(message, "referenced_message", "author"), child(message, "interaction_metadata", "user")]
    answered = next((word(one, "id") for one in (*others, *mentions) if one and not one.get("bot")), "")
    names = {word(one, "id"): "" if one.get("bot") else f"@{word(one, 'username')}" for one in mentions}
    return Post(
        id=f"{message_id}{EDIT}{edited}" if edited else message_id,
        time=edited or message.get("timestamp"),
        text=_MENTION.sub(lambda found: names.get(found[1], ""), prose(message, "content")).strip(),
        role=role,
        person=user if role == "customer" else answered,
        external_id=user,
        invokes=any(one.get("bot") for one in mentions),
    )


def _reaction(reaction: Payload, delivery: Delivery) -> Post | None:
    if child(reaction, "member", "user").get("bot"):
        return None
    user, emoji = required(reaction, "user_id"), word(child(reaction, "emoji"), "name")
    return _invocation(f"{required(reaction, 'message_id')}-{emoji}", emoji, user, delivery)


def _command(interaction: Payload, delivery: Delivery) -> Post | None:
    if word(interaction, "type") != _APPLICATION_COMMAND:
        return None
    user = required(child(interaction, "member", "user") or child(interaction, "user"), "id")
    # The names of the command and of its options may be all that says a value is a secret.
    options, names, values = [child(interaction, "data")], [], []
    while options:
        for option in options:
            if "value" not in option:
                names.append(word(option, "name"))
            elif isinstance(option["value"], str):
                label = word(option, "name")
                values.append(option["value"] if label in _FREE_TEXT else f"{label}: {option['value']}")
        options = [inner for option in options for inner in children(option, "options")]
    text = f"/{' '.join(names)} " + "\n".join(values) if values else ""
    return _invocation(required(interaction, "id"), text, user, delivery)


def _invocation(post_id: str, text: str, user: str, delivery: Delivery) -> Post:
    role = chat_role(delivery.settings, user, is_bot=False)
    return Post(
        id=post_id,
        time=delivery.time,
        text=text,
        role=role,
        person=user if role == "customer" else "",
        external_id=user,
        invokes=True,
    )


FORMAT = Format(_recognises, _drafts)
