"""Records of the control topic that say which of a store and its copies is the live one."""

import os
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct, json

from wespoke_connectors.tables import StoreRefused, Tables
from wespoke_schemas.status import Copy
from wespoke_schemas.topics import Topic

PREFIX = "replay/"
"""A replay copies every other record of the topic."""
STANDBY_KEY = f"{PREFIX}standby"
INHERITED_KEY = f"{PREFIX}inherited"
DISCARDED_KEY = f"{PREFIX}discarded"
"""In a namespace that once held a live store. It outlasts a replay that is made there."""
DISCARDED_FILE = "replaced-by"
"""The same for a folder. It names the live store."""
_COPIES = f"{PREFIX}copy/"

SCRATCH = ".replay"
"""Within the data folder, where a copy on Kafka is loaded while it is in use."""


class Replaced(StoreRefused):
    def __init__(self, live: str) -> None:
        super().__init__(f"This store has been replaced by {live}. Point the settings there.")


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
    raise Replaced(found.live)


def refuse_discarded(folder: Path) -> None:
    """For a folder with no store. A new one there would be a second live store, which erasures miss."""
    if (marker := folder / DISCARDED_FILE).exists():
        raise Replaced(os.fsdecode(marker.read_bytes()).strip())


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
