"""A store's copies, which are its replays and the store that it replaced: to read, prune and discard."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from wespoke.deployment import DEPLOYMENT_KEY
from wespoke.embedded.store import FILE
from wespoke.recall.indexing.index import FOLDER
from wespoke.replay.standing import (
    DISCARDED_FILE,
    DISCARDED_KEY,
    STANDBY_KEY,
    Replaced,
    Standby,
    copies,
    copy_key,
    inherited_topics,
    pruning_key,
    standby,
)
from wespoke.replay.targets.target import (
    open_target,
    own_name,
    require_copy,
    scratch,
    settings_of,
    write_control,
)
from wespoke.replay.writing.copying import prune
from wespoke.store import Store, open_store
from wespoke_connectors.qdrant.base import collection_prefix
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.cluster.store import ClusterStore


def registered(live: Store, name: str) -> str:
    """The name under which the live store lists that copy."""
    name = own_name(settings_of(live.settings, name))
    if name not in (known := [copy.name for copy in copies(live.tables)]):
        raise StoreRefused(f"{name} is not a copy of this store. Its copies: {', '.join(known) or 'none'}.")
    return name


@contextmanager
def open_copy(live: Store, name: str) -> Iterator[Store]:
    """To be read."""
    settings = settings_of(live.settings, registered(live, name))
    with (
        scratch(live.settings) as folder,
        open_store(replace(settings, data=str(folder)) if settings.kafka else settings) as store,
    ):
        yield store


def prune_copy(live: Store, name: str) -> None:
    """Takes what the live store has erased or deleted out of a copy. It takes a pass over both."""
    if not _exists(live, name):
        raise StoreRefused("It has been moved or deleted. `wespoke replay --discard` strikes it off.")
    with open_target(live, name, require_copy) as target:
        live.catch_up(Topic.IDENTITIES, Topic.HANDLES, Topic.CONVERSATIONS, Topic.LEDGER, Topic.MEMORIES)
        target.open()
        # No turn may go to the LLM from here. A switch has passed them on, and a replay reads them again.
        with target.tables.transaction():
            target.tables.clear(Topic.LLM)
        prune(target)
        target.settle()


def discard(live: Store, name: str) -> list[str]:
    """Deletes a copy. Returns the topics that stay, since the live workers read them.

    A store that was once live leaves the live one's name, so that forgotten settings start no second store.
    """
    name, marked = registered(live, name), False
    # A copy that was deleted by hand, or by a run that was cut short, is only struck off.
    if _exists(live, name):
        try:
            with open_copy(live, name) as copy:
                require_copy(live, name, copy.tables)
                _drop_collections(copy)
                if marked := _was_live(copy):
                    _mark(copy, own_name(live.settings))
        except Replaced:
            marked = True
    kept = []
    if live.settings.kafka:
        kept = _delete_topics(cast("ClusterStore", live), name, but_control=marked)
    else:
        shutil.rmtree(Path(name) / FOLDER, ignore_errors=True)
        for file in Path(name).glob(f"{FILE}*"):
            file.unlink()
    waiting = standby(live.tables)
    unfinished_switch = {STANDBY_KEY: None} if waiting and waiting.live == name else {}
    write_control(live, {copy_key(name): None, pruning_key(name): None, **unfinished_switch})
    return kept


def _delete_topics(live: "ClusterStore", name: str, *, but_control: bool) -> list[str]:
    """Returns those that the live workers read, which stay."""
    control, inherited = f"{name}.{Topic.CONTROL}", {*inherited_topics(live.tables)}
    topics = {f"{name}.{topic}" for topic in Topic}
    live.cluster.delete_topics(topics - inherited - {control})
    if not but_control:
        live.cluster.delete_topics([control])
    return sorted(live.cluster.describe(topics).keys() & inherited)


def _was_live(copy: Store) -> bool:
    waiting, earlier = standby(copy.tables), copy.tables.get(Topic.CONTROL, DISCARDED_KEY)
    return bool(earlier or (waiting and waiting.reason == "replaced"))


def _mark(copy: Store, live: str) -> None:
    """On Kafka the control topic is emptied, not made anew: in between, a worker could begin a store."""
    if not copy.settings.kafka:
        (Path(copy.settings.data) / DISCARDED_FILE).write_bytes(os.fsencode(f"{live}\n"))
        return
    marker = {STANDBY_KEY: Standby("replaced", live, datetime.now(UTC)), DISCARDED_KEY: True}
    rest = [key for key, _ in copy.tables.scan(Topic.CONTROL) if key not in (*marker, DEPLOYMENT_KEY)]
    write_control(copy, {**marker, **dict.fromkeys(rest), DEPLOYMENT_KEY: None})


def _exists(live: Store, name: str) -> bool:
    if live.settings.kafka:
        return bool(cast("ClusterStore", live).cluster.describe([f"{name}.{Topic.CONTROL}"]))
    return (Path(name) / FILE).exists()


def _drop_collections(copy: Store) -> None:
    if copy.settings.qdrant.url:
        from wespoke_connectors.qdrant.server import ServerIndex

        with closing(ServerIndex(copy.settings.qdrant, "")) as server:
            server.drop(collection_prefix(copy.deployment.id))
