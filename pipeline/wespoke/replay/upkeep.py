"""Keeps a copy from becoming a place where an erased caller lives on.

Most stores have no copy, so what it takes to change one is imported only for a store that has.
"""

import logging
import shutil
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from msgspec import Struct, json
from msgspec.structs import replace

from wespoke.control.audit import AuditEntry
from wespoke.replay.standing import SCRATCH, copies, pruning_key, standby
from wespoke.store import Store, open_store
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.status import Copy
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.cluster.store import ClusterStore

SENDING = timedelta(seconds=30)
"""How long after its audit entry a deletion may still be on its way to the broker."""
APPLYING_SECONDS = 10
REST_A_PASS = 10
"""After a pass over a copy, workers leave it alone for so many times as long."""
RETRY = timedelta(minutes=5)
_DELETIONS = ("erase", "clear", "delete")
_FAILURES = (Outage, StoreRefused, OSError, sqlite3.Error)

log = logging.getLogger(__name__)


class _Pruning(Struct, frozen=True):
    """What the workers share about one copy."""

    deletions: int
    """How many of those in the audit log have reached it."""
    not_before: datetime


def prune_folders(live: Store) -> None:
    """For an embedded store, after each deletion. A copy that cannot be reached is only warned of."""
    for copy in () if standby(live.tables) else copies(live.tables):
        from wespoke.replay.copies import prune_copy

        try:
            prune_copy(live, copy.name)
        except _FAILURES as failure:
            _warn(copy.name, failure)


def tend_namespaces(live: "ClusterStore", now: datetime, stopping: Event) -> None:
    """For each worker to repeat. With no copy it asks nothing of the broker."""
    if (Path(live.settings.data) / SCRATCH).exists():
        from wespoke.replay.targets.target import scratch

        with scratch(live.settings):
            log.info("Deleting the tables that an interrupted pass over a copy left.")
    for copy in () if standby(live.tables) else copies(live.tables):
        record = live.tables.get(Topic.CONTROL, pruning_key(copy.name))
        pruning = json.decode(record, type=_Pruning) if record else _Pruning(0, now)
        if pruning.not_before <= now:
            _tend(live, copy, pruning.deletions, now, stopping)


def _tend(live: "ClusterStore", copy: Copy, pruned: int, now: datetime, stopping: Event) -> None:
    from wespoke.cluster.lag import passed_through
    from wespoke.replay.copies import discard
    from wespoke.replay.targets.namespace import is_open

    try:
        # No retention period runs in a copy, so it may last no longer than the raw input does.
        expired = copy.as_of < now - timedelta(hours=live.settings.broker.retention_hours)
        deletions = _deletions(live, before=now - SENDING)
        # A copy is made to agree with the live store, so the deletions must have taken effect there.
        due = expired or (deletions > pruned and passed_through(live.cluster, APPLYING_SECONDS))
        if not due or is_open(live, copy.name):
            return
        # Noted first, so that a pass which takes its worker down is not begun again at each restart.
        _rest(live, copy, pruned, RETRY)
        if expired:
            discard(live, copy.name)
            log.warning("Discarded the copy %s, which was older than broker.retention_hours.", copy.name)
            return
        began = datetime.now(UTC)
        _pass_over(live, copy, stopping)
        log.info("Erasures and deletions have reached the copy %s.", copy.name)
        _rest(live, copy, deletions, REST_A_PASS * (datetime.now(UTC) - began))
    except _FAILURES as failure:
        _warn(copy.name, failure)
        _rest(live, copy, pruned, RETRY)


def _rest(live: Store, copy: Copy, deletions: int, rest: timedelta) -> None:
    from wespoke.replay.targets.target import write_control

    write_control(live, {pruning_key(copy.name): _Pruning(deletions, datetime.now(UTC) + rest)})


def _pass_over(live: Store, copy: Copy, stopping: Event) -> None:
    """Gives up once the worker is stopping, or has lent it half of the free disk."""
    from wespoke.replay.copies import prune_copy
    from wespoke.replay.targets.target import scratch

    def check() -> None:
        if stopping.is_set():
            raise Outage("the worker is stopping")
        if sum(file.stat().st_size for file in folder.rglob("*.sqlite*")) > shutil.disk_usage(folder).free:
            raise OSError(f"{live.settings.data} has too little free disk to load both stores")

    # The worker's own view would keep the whole store, and later erasures would not reach that.
    with scratch(live.settings) as folder, open_store(replace(live.settings, data=str(folder))) as view:
        view.tables.check = check
        prune_copy(view, copy.name)


def _deletions(live: "ClusterStore", before: datetime) -> int:
    live.mirror.catch_up([Topic.AUDIT])
    entries = (json.decode(value, type=AuditEntry) for _, value in live.tables.scan(Topic.AUDIT))
    return sum(entry.action in _DELETIONS and entry.at < before for entry in entries)


def _warn(name: str, failure: Exception) -> None:
    log.warning("The copy %s may still hold what was deleted: %s", name, str(failure))
