"""Replaying, switching over and discarding: the order of their steps."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from wespoke.embedded.store import FILE
from wespoke.recall.index import FOLDER
from wespoke.replay.plan import ORIGIN_KEY, Origin, Plan, origin, settings_digest
from wespoke.replay.replayer import Replayer, Report
from wespoke.replay.stamps import Treatment, stamp_of
from wespoke.replay.standing import (
    STANDBY_KEY,
    Standby,
    copies,
    copy_key,
    inherited_topics,
    require_live,
    standby,
)
from wespoke.replay.targets.target import (
    Folder,
    Target,
    encoded,
    open_target,
    own_name,
    scratch,
    settings_of,
    write_control,
)
from wespoke.replay.writing.copying import copy_table, prune
from wespoke.store import Store, open_store
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.outage import Outage
from wespoke_connectors.qdrant.base import collection_prefix
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.status import Copy
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.cluster.store import ClusterStore
    from wespoke.replay.targets.namespace import Namespace

_EPISODE_KEY = re.compile(r"[0-9a-f]{24}\.\d+\.\d+")


def replay(
    live: Store, name: str, plan: Plan | None, report: Report, partitions: int | None = None
) -> Counter[Treatment]:
    """Makes the replay, or brings it up to date. With no plan, its earlier one stands."""
    require_live(live.tables)
    live.deployment.check_model(live.settings)
    _ = live.keyring
    if plan and not live.settings.kafka and (plan.source == "input" or plan.offsets):
        raise BadInput("An embedded store keeps no raw input. Replay its masked messages, by time.")
    with open_target(live, name, partitions) as target:
        earlier = origin(target.tables)
        plan = plan or (earlier.plan if earlier else Plan())
        made = Origin(
            live.deployment.id,
            plan,
            settings_digest(live.settings),
            live.settings.memory,
            live.settings.scope,
        )
        target.begin(made)
        if earlier is None:
            write_control(live, {copy_key(target.name): Copy(target.name, datetime.now(UTC))})
        return Replayer(live, target, made, report).catch_up()


def switch(live: Store, name: str, report: Report) -> Counter[Treatment]:
    """Makes a replay the live store. If it fails, the old one stays live, or else it can be run again."""
    name = _registered(live, name)
    if (waiting := standby(live.tables)) and (waiting.reason, waiting.live) != ("replaced", name):
        require_live(live.tables)
    live.deployment.check_model(live.settings)
    with open_target(live, name) as target:
        made = origin(target.tables)
        if made is None or made.settings != settings_digest(live.settings):
            raise StoreRefused(
                f"{name} was replayed with other settings. Give the same ones, or replay again."
            )
        target.begin(made)
        Replayer(live, target, made, report).catch_up()  # The long part, while the old store still works.
        write_control(live, {STANDBY_KEY: Standby("replaced", name, datetime.now(UTC))})
        try:
            handover = None
            if live.settings.kafka:
                from wespoke.replay.targets.handover import Handover

                handover = Handover(cast("ClusterStore", live))
            treatments = Replayer(live, target, made, report).catch_up()
            live.catch_up(Topic.LLM)
            copy_table(target, Topic.LLM, wanted=lambda key: _was_copied(target, key))
        except BaseException:
            with suppress(Outage):
                write_control(live, {STANDBY_KEY: None})
            raise
        old = Copy(own_name(live.settings), datetime.now(UTC))
        others = {copy_key(copy.name): copy for copy in (*copies(live.tables), old) if copy.name != name}
        with target.tables.transaction():
            target.tables.write(Topic.CONTROL, encoded({STANDBY_KEY: None, ORIGIN_KEY: None, **others}))
        if handover:
            handover.commit(cast("Namespace", target))
        return treatments


def _was_copied(target: Target, llm_row: str) -> bool:
    episode = _EPISODE_KEY.search(llm_row)
    stamp = stamp_of(target.tables, episode[0]) if episode else None
    return not (stamp and stamp.reread)


def _registered(live: Store, name: str) -> str:
    name = own_name(settings_of(live.settings, name))
    if name not in (known := [copy.name for copy in copies(live.tables)]):
        raise StoreRefused(f"{name} is not a copy of this store. Its copies: {', '.join(known) or 'none'}.")
    return name


@contextmanager
def open_copy(live: Store, name: str) -> Iterator[Store]:
    """A replay of the live store, or the store that it replaced, to be read."""
    settings = settings_of(live.settings, _registered(live, name))
    with (
        scratch(live.settings) as folder,
        open_store(replace(settings, data=str(folder)) if settings.kafka else settings) as store,
    ):
        yield store


def prune_folder(live: Store, name: str) -> None:
    """Takes what an embedded store has erased or deleted out of one of its copies."""
    if standby(live.tables):
        return
    as_of = datetime.now(UTC)
    if not _exists(live, name):
        raise StoreRefused("It has been moved or deleted. `wespoke replay --discard` strikes it off.")
    with scratch(live.settings), closing(Folder(live, name)) as target:
        target.open()
        _require_copy(live, target.store, name)
        prune(target)
        target.settle()
    write_control(live, {copy_key(name): Copy(name, as_of)})


def discard(live: Store, name: str) -> None:
    """Deletes a copy. On Kafka its entries topic stays if the live workers read it."""
    name = _registered(live, name)
    # A copy that was deleted by hand, or by a run that was cut short, is only struck off.
    if _exists(live, name):
        with open_copy(live, name) as copy:
            _require_copy(live, copy, name)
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
    write_control(live, {copy_key(name): None, **unfinished_switch})


def _require_copy(live: Store, copy: Store, name: str) -> None:
    """A name may since have been given to another store."""
    if standby(copy.tables) is None or copy.deployment.fingerprint != live.deployment.fingerprint:
        raise StoreRefused(f"{name} is live, or is no longer a copy of this store. It is left as it is.")


def _exists(live: Store, name: str) -> bool:
    if live.settings.kafka:
        return bool(cast("ClusterStore", live).cluster.describe([f"{name}.{Topic.CONTROL}"]))
    return (Path(name) / FILE).exists()


def _drop_collections(copy: Store) -> None:
    if copy.settings.qdrant.url:
        from wespoke_connectors.qdrant.server import ServerIndex

        with closing(ServerIndex(copy.settings.qdrant, "")) as server:
            server.drop(collection_prefix(copy.deployment.id))
