"""A store's copies, which are its replays and the store that it replaced: to read, prune and discard."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from wespoke.embedded.store import FILE
from wespoke.recall.indexing.index import FOLDER
from wespoke.replay.standing import STANDBY_KEY, copies, copy_key, inherited_topics, pruning_key, standby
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


def discard(live: Store, name: str) -> None:
    """Deletes a copy. On Kafka its entries topic stays if the live workers read it."""
    name = registered(live, name)
    # A copy that was deleted by hand, or by a run that was cut short, is only struck off.
    if _exists(live, name):
        with open_copy(live, name) as copy:
            require_copy(live, name, copy.tables)
            _drop_collections(copy)
    if live.settings.kafka:
        cluster = cast("ClusterStore", live).cluster
        topics = {f"{name}.{topic}" for topic in Topic} - {*inherited_topics(live.tables)}
        cluster.delete_topics(topics - {f"{name}.{Topic.CONTROL}"})
        cluster.delete_topics([f"{name}.{Topic.CONTROL}"])
    else:
        shutil.rmtree(Path(name) / FOLDER, ignore_errors=True)
        for file in Path(name).glob(f"{FILE}*"):
            file.unlink()
    waiting = standby(live.tables)
    unfinished_switch = {STANDBY_KEY: None} if waiting and waiting.live == name else {}
    write_control(live, {copy_key(name): None, pruning_key(name): None, **unfinished_switch})


def _exists(live: Store, name: str) -> bool:
    if live.settings.kafka:
        return bool(cast("ClusterStore", live).cluster.describe([f"{name}.{Topic.CONTROL}"]))
    return (Path(name) / FILE).exists()


def _drop_collections(copy: Store) -> None:
    if copy.settings.qdrant.url:
        from wespoke_connectors.qdrant.server import ServerIndex

        with closing(ServerIndex(copy.settings.qdrant, "")) as server:
            server.drop(collection_prefix(copy.deployment.id))
