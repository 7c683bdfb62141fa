"""Replaying and switching over: the order of their steps."""

import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast

from wespoke.replay.copies import registered
from wespoke.replay.plan import ORIGIN_KEY, Origin, Plan, origin, settings_digest
from wespoke.replay.replayer import Replayer, Report
from wespoke.replay.stamps import Treatment, stamp_of
from wespoke.replay.standing import (
    DISCARDED_FILE,
    STANDBY_KEY,
    Standby,
    copies,
    copy_key,
    require_live,
    standby,
)
from wespoke.replay.targets.target import (
    Target,
    encoded,
    open_target,
    own_name,
    require_replay,
    write_control,
)
from wespoke.replay.writing.copying import copy_table, prune
from wespoke.store import Store
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.outage import Outage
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
    with open_target(live, name, require_replay, create=True, partitions=partitions) as target:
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
        scrubbed = live.tables.note("scrubbed")
        treatments = Replayer(live, target, made, report).catch_up()
        # An embedded erasure cannot open a copy that is in use. On Kafka the workers come back to it.
        while not live.settings.kafka and (latest := live.tables.note("scrubbed")) != scrubbed:
            scrubbed = latest
            prune(target)
            target.settle()
        return treatments


def switch(live: Store, name: str, report: Report) -> Counter[Treatment]:
    """Makes a replay the live store. If it fails, the old one stays live, or else it can be run again."""
    name = registered(live, name)
    if (waiting := standby(live.tables)) and (waiting.reason, waiting.live) != ("replaced", name):
        require_live(live.tables)
    live.deployment.check_model(live.settings)
    with open_target(live, name, require_replay) as target:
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
        else:
            (Path(name) / DISCARDED_FILE).unlink(missing_ok=True)
        return treatments


def _was_copied(target: Target, llm_row: str) -> bool:
    episode = _EPISODE_KEY.search(llm_row)
    stamp = stamp_of(target.tables, episode[0]) if episode else None
    return not (stamp and stamp.reread)
