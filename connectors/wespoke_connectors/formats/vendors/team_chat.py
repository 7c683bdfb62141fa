"""What Slack, Teams and Discord share: rooms in which many people talk, some of them in public."""

from msgspec import Struct

from wespoke_connectors.formats.base import Draft
from wespoke_connectors.formats.fields import opaque_id
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_schemas.entry import Role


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


def chat_draft(room: Room, post: Post, settings: FormatSettings) -> Draft:
    """A conversation has one owner, so each person in a room has their own, across the room's threads."""
    public = room.public or room.id in settings.public_channels
    shared = public or (post.invokes and settings.share_invocations)
    return {
        "conversation_id": opaque_id(room.platform, room.id, "" if room.direct else post.person),
        "entry_id": post.id,
        "timestamp": post.time,
        "role": post.role,
        "text": post.text,
        "customer": {"external_id": f"{room.platform}:{post.external_id}"}
        if post.role == "customer"
        else None,
        "channel": room.platform,
        "visibility": "shared" if shared else "personal",
        "source": room.platform,
    }
