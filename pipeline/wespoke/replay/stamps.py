"""What a replayed episode was made from, so that a later run redoes only what has changed."""

from hashlib import blake2b
from typing import Literal

from msgspec import Struct, json

from wespoke_connectors.tables import Tables
from wespoke_schemas.memory import episode_key
from wespoke_schemas.topics import Topic

Treatment = Literal["input", "messages", "outside", "corrected", "unavailable"]
"""Read again from the input or the messages; or else why it was copied as it is."""


class Stamp(Struct, frozen=True):
    version: str
    basis: str
    """Stands for the plan and the settings."""
    treatment: Treatment

    @property
    def reread(self) -> bool:
        return self.treatment in ("input", "messages")


def stamp_key(episode: str) -> str:
    """Among the episode's own rows, so that it is deleted with them."""
    return f"{episode}/replayed"


def stamp_of(tables: Tables, episode: str) -> Stamp | None:
    record = tables.get(Topic.CONVERSATIONS, stamp_key(episode))
    return json.decode(record, type=Stamp) if record else None


def version_of(tables: Tables, episode: str) -> str:
    """Whatever is added to an episode changes its row. A deletion may change only the counts."""
    row = blake2b(tables.get(Topic.CONVERSATIONS, episode_key(episode)) or b"", digest_size=12).hexdigest()
    claims = tables.count(Topic.CONVERSATIONS, f"{episode}/c/")
    return f"{row}/{claims}/{tables.count(Topic.MEMORIES, f'{episode}/m/')}"
