"""The embedded store: one SQLite file with a table for each compacted topic."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import json

from wespoke.conversation.timers import PREFIX, due_until
from wespoke.deployment import DEPLOYMENT_KEY, Deployment
from wespoke.replay.standing import refuse_discarded, require_live
from wespoke.replay.upkeep import prune_folders
from wespoke.settings import Settings
from wespoke.store import Store
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused, Tables
from wespoke_schemas.commands import Command
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.embedded.driver import Driver

FILE = "store.sqlite"

logger = logging.getLogger(__name__)


class EmbeddedStore(Store):
    def __init__(self, settings: Settings, *, create: bool) -> None:
        path = Path(settings.data) / FILE
        if not path.exists():
            refuse_discarded(path.parent)
        if not create and not path.exists():
            raise StoreRefused(f"There is no store in {settings.data}. Run `wespoke ingest`, or set --data.")
        super().__init__(settings, Tables(path))
        self._adopt(self.tables.get(Topic.CONTROL, DEPLOYMENT_KEY) or self._settle())

    def _settle(self) -> bytes:
        refuse_discarded(self.tables.path.parent)
        with self.tables.transaction():
            record = self.tables.get(Topic.CONTROL, DEPLOYMENT_KEY)
            record = record or json.encode(Deployment.new(self.settings))
            self.tables.write(Topic.CONTROL, [(DEPLOYMENT_KEY, record)])
        return record

    @cached_property
    def driver(self) -> "Driver":
        from wespoke.embedded.driver import Driver

        return Driver(self)

    def drop_overdue(self) -> None:
        """Carries out the deletions that fell due while no process was running the stages."""
        if not (self.settings.secret or self.deployment.secret):
            return  # A reader may lack the hash key, without which no stage runs.
        until = due_until(datetime.now(UTC))
        overdue = False
        while next(self.tables.scan(Topic.CONVERSATIONS, PREFIX, until=until), None):
            self.driver.step([])
            overdue = True
        if overdue:
            self.tables.scrub_if_due()

    def catch_up(self, *topics: Topic) -> None:
        """The tables are the record, so they are never behind."""

    def ingest(self, entries: Iterable[Entry]) -> None:
        self.index.deployment.check_model(self.settings)
        self.driver.ingest(entries)
        try:
            self.index.update()
        except Outage as outage:
            logger.warning("%s The entries are stored, and will be indexed once it is back.", outage)

    def send(self, *commands: Command) -> bool:
        self.driver.step([], commands)
        return True

    def scrub(self) -> None:
        super().scrub()
        prune_folders(self)

    def put(self, topic: Topic, key: str, value: object | None) -> None:
        with self.tables.transaction():
            if topic is Topic.CONTROL:
                require_live(self.tables)
            self.tables.write(topic, [(key, None if value is None else json.encode(value))])
