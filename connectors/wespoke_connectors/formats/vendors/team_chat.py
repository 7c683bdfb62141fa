"""What Slack, Teams and Discord share: rooms in which many people talk, some of them in public."""

import re
from collections.abc import Iterator

from msgspec import Struct

from wespoke_connectors.formats.base import Draft
from wespoke_connectors.formats.fields import opaque_id
from wespoke_connectors.formats.roles import role_of_author
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_schemas.entry import Role

PLATFORMS = ("slack", "teams", "discord")
EDIT = ":edit:"
"""The id of an edit is that of its message, this, and the time of the edit."""

# Code is matched only to be passed over.
_QUOTE = re.compile(r"(```.*?```)|^>>>(.*)|^>(?![\d=])([^\n]*)\n?", re.DOTALL | re.MULTILINE)


class Room(Struct, frozen=True, kw_only=True):
    """Where a message was posted. Both flags are False unless the event says otherwise."""

    platform: str
    id: str
    direct: bool
    """One person and the bot, and nobody else."""
    public: bool


class Post(Struct, frozen=True, kw_only=True):
    """A message, reaction or slash command."""

    id: str
    time: object
    text: str
    role: Role
    person: str
    """The customer who wrote it, or whom an agent is answering; empty if that is not known."""
    external_id: str
    """The author's handle, which is used only if the author is a customer."""
    invokes: bool = False
    """Whether it is a mention of the bot, a reaction or a slash command."""
    quoted: str = ""
    """What it quotes, apart from any lines of its text that start with `>`."""


def chat_role(settings: FormatSettings, *names: str, is_bot: bool) -> Role:
    """People are customers and bots are agents, unless `input.authors` names them."""
    return role_of_author(settings, *names, stated="agent" if is_bot else None) or "customer"


def chat_drafts(room: Room, post: Post, settings: FormatSettings) -> Iterator[Draft]:
    """A post's own words, if it has any. An agent's `>` lines are among them: bots use them for emphasis."""
    text, quoted = post.text, post.quoted
    if post.role == "customer" and ">" in text:
        quoted += "\n".join(rest or line for code, rest, line in _QUOTE.findall(text) if not code)
        text = _QUOTE.sub(r"\1", text).strip()
    if not text:
        return
    draft = _draft(room, post, text, settings)
    if post.role == "customer" and quoted.strip():
        # It may ask for the secret that follows. A system entry is masked, and then forgotten.
        yield draft | {"entry_id": post.id and f"{post.id}:quote", "role": "system", "text": quoted.strip()}
    yield draft


def _draft(room: Room, post: Post, text: str, settings: FormatSettings) -> Draft:
    """A conversation has one owner, so each person in a room has their own, across the room's threads."""
    public = room.public or room.id in settings.public_channels
    shared = public or (post.invokes and settings.share_invocations)
    return {
        "conversation_id": opaque_id(room.platform, room.id, "" if room.direct else post.person),
        "entry_id": post.id,
        "timestamp": post.time,
        "role": post.role,
        "text": text,
        "customer": {"external_id": f"{room.platform}:{post.external_id}"}
        if post.role == "customer"
        else None,
        "channel": room.platform,
        "visibility": "shared" if shared else "personal",
        "source": room.platform,
    }
