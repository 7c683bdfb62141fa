"""The way in for commands and libraries: one interface to the embedded store and to a Kafka cluster."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Self

from msgspec import json

from wespoke.control.agents import Agents
from wespoke.deployment import Deployment, Keyring
from wespoke.models import Models
from wespoke.settings import Settings
from wespoke_connectors.tables import Tables
from wespoke_schemas.commands import Command
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.recall.indexing.index import StoreIndex


class Store(ABC):
    """Safe to use from several threads. As a context manager, it closes itself."""

    def __init__(self, settings: Settings, tables: Tables) -> None:
        self.settings = settings
        self.tables = tables
        """The compacted topics. With Kafka, as of the latest `catch_up`."""
        self.agents = Agents(settings.agent, settings.agents, tables)
        self.models = Models(settings)

    def _adopt(self, record: bytes) -> None:
        self.deployment = json.decode(record, type=Deployment)
        self.deployment.check_format()

    @cached_property
    def keyring(self) -> Keyring:
        return self.deployment.keyring(self.settings)

    @cached_property
    def index(self) -> "StoreIndex":
        """The search index of `tables`' memories."""
        from wespoke.recall.indexing.index import open_index

        return open_index(self.settings, self.deployment, self.tables)

    @abstractmethod
    def catch_up(self, *topics: Topic) -> None:
        """Returns once `tables` holds all that was committed to these topics before the call."""

    @abstractmethod
    def ingest(self, entries: Iterable[Entry]) -> None:
        """Returns once the entries are durable. Embedded, they are then readable too."""

    @abstractmethod
    def send(self, *commands: Command) -> bool:
        """Returns once the commands are durable: true if they have also taken effect.

        On Kafka that needs a worker. It waits for one that is running, but not for long.
        """

    @abstractmethod
    def put(self, topic: Topic, key: str, value: object | None) -> None:
        """Writes to the control or the audit topic, durably. None deletes the key."""

    def scrub(self) -> None:
        """Leaves no byte of anything deleted in this process's data folder."""
        if self.tables.note("index"):
            self.index.scrub()
        self.tables.scrub()

    def close(self) -> None:
        self.models.close()
        if "index" in vars(self):
            self.index.close()
        self.tables.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def open_store(settings: Settings, *, create: bool = False) -> Store:
    """Without `create`, a store that does not exist is refused: a mistyped name must not read as empty."""
    if settings.kafka:
        from wespoke.cluster.store import ClusterStore

        return ClusterStore(settings, create=create)
    from wespoke.embedded.store import EmbeddedStore

    store = EmbeddedStore(settings, create=create)
    store.drop_overdue()
    return store
