"""Records of the control topic that say which of a store and its copies is the live one."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, json

from wespoke_connectors.tables import StoreRefused, Tables
from wespoke_schemas.status import Copy
from wespoke_schemas.topics import Topic

PREFIX = "replay/"
"""A replay copies every other record of the topic."""
STANDBY_KEY = f"{PREFIX}standby"
INHERITED_KEY = f"{PREFIX}inherited"
_COPIES = f"{PREFIX}copy/"

SCRATCH = ".replay"
"""Within the data folder, where a copy on Kafka is loaded while it is in use."""


class Standby(Struct, frozen=True):
    """This store may be read, but not changed: the change would be lost."""

    reason: Literal["replay", "replaced"]
    live: str
    """The live store's namespace or folder."""
    since: datetime


def standby(tables: Tables) -> Standby | None:
    record = tables.get(Topic.CONTROL, STANDBY_KEY)
    return json.decode(record, type=Standby) if record else None


def require_live(tables: Tables) -> None:
    if (found := standby(tables)) is None:
        return
    if found.reason == "replay":
        raise StoreRefused(
            f"This is a replay of {found.live}, and can only be read. Make the change there, or switch over "
            "with `wespoke replay --switch`."
        )
    raise StoreRefused(f"This store has been replaced by {found.live}. Point the settings there.")


def inherited_topics(tables: Tables) -> list[str]:
    """The entries topics of the namespaces that this one replaced. Producers may still write to them."""
    record = tables.get(Topic.CONTROL, INHERITED_KEY)
    return json.decode(record, type=list[str]) if record else []


def copy_key(name: str) -> str:
    return _COPIES + name


def pruning_key(name: str) -> str:
    return f"{PREFIX}pruning/{name}"


def copies(tables: Tables) -> list[Copy]:
    return [json.decode(record, type=Copy) for _, record in tables.scan(Topic.CONTROL, _COPIES)]
