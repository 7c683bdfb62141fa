"""The way in for commands and libraries: one interface to the embedded store and to a Kafka cluster."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

from wespoke.deployment import Deployment
from wespoke.settings import Settings
from wespoke_connectors.tables import Tables
from wespoke_schemas.commands import Command
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.recall.index import StoreIndex


class Store(Protocol):
    settings: Settings
    tables: Tables
    """The compacted topics. With Kafka, as of the latest `catch_up`."""
    deployment: Deployment

    @property
    def index(self) -> "StoreIndex":
        """The search index of `tables`' memories."""
        ...

    def catch_up(self, *topics: Topic) -> None:
        """Returns once `tables` holds all that was committed to these topics before the call."""
        ...

    def ingest(self, entries: Iterable[Entry]) -> None:
        """Returns once the entries are durable. Embedded, they are then readable too."""
        ...

    def send(self, *commands: Command) -> None:
        """Returns once the commands are durable. Embedded, they have then taken effect."""
        ...

    def close(self) -> None: ...


def open_store(settings: Settings, *, create: bool = False) -> Store:
    """Without `create`, a store that does not exist is refused: a mistyped name must not read as empty."""
    if settings.kafka:
        from wespoke.cluster.store import ClusterStore

        return ClusterStore(settings, create=create)
    from wespoke.embedded.store import EmbeddedStore

    return EmbeddedStore(settings, create=create)
