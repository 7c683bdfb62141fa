"""Keeps a copy from becoming a place where an erased caller lives on."""

import logging
from datetime import UTC, datetime, timedelta

from wespoke.replay.standing import copies
from wespoke.store import Store
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused

log = logging.getLogger(__name__)


def prune_copies(live: Store) -> None:
    """For an embedded store, after each deletion. A copy that cannot be reached shows by its age."""
    for copy in copies(live.tables):
        from wespoke.replay.runs import prune_folder

        try:
            prune_folder(live, copy.name)
        except (Outage, StoreRefused, OSError) as failure:
            log.warning("The copy %s still holds what was deleted: %s", copy.name, str(failure))


def discard_expired_copies(live: Store) -> None:
    """On Kafka only a replay takes erasures to a copy, so one may last no longer than raw input does."""
    oldest = datetime.now(UTC) - timedelta(hours=live.settings.broker.retention_hours)
    for copy in (copy for copy in copies(live.tables) if copy.as_of < oldest):
        from wespoke.replay.runs import discard

        try:
            discard(live, copy.name)
            log.warning("Discarded the copy %s, which was older than broker.retention_hours.", copy.name)
        except StoreRefused as refusal:
            log.warning("The expired copy %s stays: %s", copy.name, str(refusal))
