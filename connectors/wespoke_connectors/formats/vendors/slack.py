"""Slack: Events API callbacks, Socket Mode envelopes and slash commands."""

import re
from collections.abc import Iterator

from wespoke_connectors.formats.base import Delivery, Draft, Format, Payload
from wespoke_connectors.formats.fields import child, children, prose, required, word
from wespoke_connectors.formats.vendors.team_chat import EDIT, Post, Room, chat_drafts, chat_role

_CALLBACKS = ("event_callback", "url_verification", "app_rate_limited")
# The other subtypes are notices: joins, topics, pins and deletions.
_SPOKEN = ("", "bot_message", "file_share", "me_message", "thread_broadcast")
_SLACKBOT = "USLACKBOT"
_MARKUP = re.compile(r"<(?P<target>[@#!][^<>|]*|[a-z]+:[^<>|\s]*)(?:\|(?P<label>[^<>]*))?>")
_MENTION = re.compile(r"<@(\w+)[|>]")


def _recognises(payload: Payload) -> bool:
    keys = payload.keys()
    return (
        payload.get("type") in _CALLBACKS
        or keys >= {"envelope_id", "payload"}
        or keys >= {"command", "user_id"}
        or keys >= {"event", "team_id"}
        or keys >= {"type", "channel", "ts"}
    )


def _drafts(payload: Payload, delivery: Delivery) -> Iterator[Draft]:
    if "envelope_id" in payload:
        payload = child(payload, "payload")
    event = child(payload, "event") or payload
    team = word(payload, "team_id") or word(event, "team")
    kind = word(event, "type")
    post: Post | None
    if "command" in payload:
        channel, post = required(payload, "channel_id"), _command(payload, team, delivery)
    elif kind == "reaction_added":
        channel, post = word(child(event, "item"), "channel"), _reaction(payload, event, team, delivery)
    elif kind in ("message", "app_mention"):
        channel, post = required(event, "channel"), _message(payload, event, team, delivery)
    else:
        return
    if channel and post:
        channel_type = word(event, "channel_type")
        direct = channel_type in ("im", "app_home") or (not channel_type and channel.startswith("D"))
        room = Room(platform="slack", id=channel, direct=direct, public=channel_type == "channel")
        yield from chat_drafts(room, post, delivery.settings)


def _message(payload: Payload, event: Payload, team: str, delivery: Delivery) -> Post | None:
    message, edit = event, ""
    if word(event, "subtype") == "message_changed":
        # A streamed answer is completed by a change, and a link's preview is added by one.
        message = child(event, "message")
        if message.get("text") != child(event, "previous_message").get("text"):
            edit = word(child(message, "edited"), "ts")
    if word(message, "subtype") not in _SPOKEN or word(message, "streaming_state") == "in_progress":
        return None
    text, user = prose(message, "text"), word(message, "user")
    bots = _own_bots(payload)
    is_bot = bool(message.get("bot_id")) or user in ("", _SLACKBOT, *bots)
    role = chat_role(delivery.settings, user, is_bot=is_bot)
    sent = _ts(message, "ts")
    return Post(
        # A mention also arrives as a message, under another event id but with the same ts.
        id=f"{sent}{EDIT}{edit}" if edit else sent,
        time=edit or sent,
        text=_plain(text, bots),
        role=role,
        person=user if role == "customer" else _addressee(message, text, {user, *bots}),
        external_id=f"{team}:{user}" if team else user,
        invokes=word(event, "type") == "app_mention" or not bots.isdisjoint(_MENTION.findall(text)),
    )


def _addressee(message: Payload, text: str, ours: set[str]) -> str:
    """A mention in the middle of a reply may only speak of somebody, so the thread's owner comes first."""
    leading = _MENTION.match(text.lstrip())
    people = (leading[1] if leading else "", word(message, "parent_user_id"), *_MENTION.findall(text))
    return next((person for person in people if person and person not in ours), "")


def _reaction(payload: Payload, event: Payload, team: str, delivery: Delivery) -> Post | None:
    user, time = required(event, "user"), _ts(event, "event_ts")
    if chat_role(delivery.settings, user, is_bot=user in (_SLACKBOT, *_own_bots(payload))) != "customer":
        return None
    text = f":{required(event, 'reaction')}:"
    return Post(
        id=time,
        time=time,
        text=text,
        role="customer",
        person=user,
        external_id=f"{team}:{user}",
        invokes=True,
    )


def _command(form: Payload, team: str, delivery: Delivery) -> Post:
    user, text = required(form, "user_id"), _plain(prose(form, "text"), set())
    role = chat_role(delivery.settings, user, is_bot=False)
    return Post(
        id=word(form, "trigger_id"),
        time=delivery.time,
        # The command's name may be all that says a secret follows.
        text=text and f"{word(form, 'command')} {text}",
        role=role,
        person=user if role == "customer" else "",
        external_id=f"{team}:{user}",
        invokes=True,
    )


def _ts(parent: Payload, key: str) -> str:
    value = parent.get(key)
    return f"{value:.6f}" if isinstance(value, float) else required(parent, key)


def _own_bots(payload: Payload) -> set[str]:
    bots = {word(one, "user_id") for one in children(payload, "authorizations") if one.get("is_bot")}
    return bots - {""}


def _plain(text: str, bots: set[str]) -> str:
    """What a reader sees, less the mention that called the bot. Slack makes links even of numbers."""

    def shown(markup: re.Match[str]) -> str:
        target, label = markup["target"], markup["label"]
        if target.startswith("@"):
            calls_bot = target[1:] in bots if bots else markup.start() == 0
            return "" if calls_bot else f"@{label or target[1:]}"
        if target.startswith("#"):
            return f"#{label or target[1:]}"
        if target.startswith(("!", "tel:", "mailto:")):
            return label or target.partition(":")[2] or f"@{target[1:]}"
        return f"{label} ({target})" if label and label not in target else label or target

    text = _MARKUP.sub(shown, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


FORMAT = Format(_recognises, _drafts)
