"""Where a replay goes: another folder for an embedded store, or another namespace on Kafka."""

import secrets
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast

from filelock import FileLock, Timeout
from msgspec import json
from msgspec.structs import replace

from wespoke.deployment import DEPLOYMENT_KEY, Deployment
from wespoke.embedded.store import FILE, EmbeddedStore
from wespoke.replay.plan import ORIGIN_KEY, Origin, origin
from wespoke.replay.standing import SCRATCH, STANDBY_KEY, Standby, standby
from wespoke.settings import Settings
from wespoke.store import Store
from wespoke_connectors.tables import Row, StoreRefused, Tables
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.cluster.store import ClusterStore

LOCK_SECONDS = 5

Check = Callable[[Store, str, Tables], None]
"""Given the live store, and another's name and control table, refuses one that must not be written to."""


class _Opened(EmbeddedStore):
    def __init__(self, settings: Settings, tables: Tables) -> None:
        Store.__init__(self, settings, tables)
        self._adopt(tables.get(Topic.CONTROL, DEPLOYMENT_KEY) or b"")


class Target(ABC):
    """A replay is always built in an embedded store, and by the embedded driver."""

    store: EmbeddedStore

    def __init__(self, live: Store, name: str, tables: Tables) -> None:
        self.live, self.name, self.tables = live, name, tables

    def begin(self, made: Origin) -> None:
        """The hash key carries over, since erasure marks are made with it. The index is its own."""
        record = self.tables.get(Topic.CONTROL, DEPLOYMENT_KEY)
        own_id = json.decode(record, type=Deployment).id if record else secrets.token_hex(8)
        deployment = replace(self.live.deployment, id=own_id)
        waiting = Standby("replay", own_name(self.live.settings), datetime.now(UTC))
        with self.tables.transaction():
            records = {DEPLOYMENT_KEY: deployment, ORIGIN_KEY: made, STANDBY_KEY: waiting}
            self.tables.write(Topic.CONTROL, encoded(records))
        self.commit()
        self.open()

    def open(self) -> None:
        settings = replace(self.live.settings, kafka=None, data=str(self.tables.path.parent))
        if made := origin(self.tables):
            settings = replace(settings, memory=made.memory, scope=made.scope)
        self.store = _Opened(settings, self.tables)
        self.store.models = self.live.models

    @abstractmethod
    def commit(self) -> None:
        """Makes all that has been written to `store` durable where the replay lives."""

    @abstractmethod
    def settle(self) -> None:
        """Ends a run."""


class Folder(Target):
    def __init__(self, live: Store, name: str) -> None:
        super().__init__(live, name, Tables(Path(name) / FILE))

    def commit(self) -> None:
        """The store is the replay itself."""

    def settle(self) -> None:
        self.store.scrub()

    def close(self) -> None:
        if "store" in vars(self) and "index" in vars(self.store):
            self.store.index.close()
        self.tables.close()


def own_name(settings: Settings) -> str:
    return settings.broker.namespace if settings.kafka else str(Path(settings.data).resolve())


def settings_of(settings: Settings, name: str) -> Settings:
    """For the store of that name, which is a namespace on Kafka and else a folder."""
    if not settings.kafka:
        return replace(settings, data=name)
    if not (name.isascii() and name.translate(str.maketrans("._-", "aaa")).isalnum() and len(name) <= 200):
        raise StoreRefused("A namespace has only letters, digits, dots, dashes and underscores.")
    return replace(settings, broker=replace(settings.broker, namespace=name))


def encoded(records: Mapping[str, object]) -> list[Row]:
    return [(key, None if value is None else json.encode(value)) for key, value in records.items()]


def write_control(store: Store, records: Mapping[str, object]) -> None:
    """Unlike `Store.put`, also in a store that is standing by. None deletes a key."""
    if not store.settings.kafka:
        with store.tables.transaction():
            store.tables.write(Topic.CONTROL, encoded(records))
        return

    from wespoke_connectors.kafka.producers import Record

    cluster = cast("ClusterStore", store)
    cluster.publisher.publish(Record(cluster.cluster.name(Topic.CONTROL), *row) for row in encoded(records))
    cluster.mirror.catch_up([Topic.CONTROL])


@contextmanager
def scratch(settings: Settings) -> Iterator[Path]:
    """A folder for a copy that no erasure would reach. What a killed run left there goes too."""
    folder = Path(settings.data) / (SCRATCH if settings.kafka else f"{SCRATCH}-embedded")
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(timeout=LOCK_SECONDS)
    except Timeout:
        raise StoreRefused(f"Another replay or diff is using {settings.data}.") from None
    try:
        shutil.rmtree(folder, ignore_errors=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def require_replay(live: Store, name: str, tables: Tables) -> None:
    """Refuses a store that is anything but new or a replay of the live one, since it would be overwritten."""
    if tables.get(Topic.CONTROL, DEPLOYMENT_KEY) is None:
        return
    made, waiting = origin(tables), standby(tables)
    if waiting is None and (replaced := standby(live.tables)) and replaced.live == name:
        raise StoreRefused(f"{name} is live already.")
    if not (made and waiting and waiting.reason == "replay" and made.deployment_id == live.deployment.id):
        raise StoreRefused(f"{name} is in use, and is not a replay of this store. Choose another name.")


def require_copy(live: Store, name: str, tables: Tables) -> None:
    """A copy's name may since have been given to another store."""
    record = tables.get(Topic.CONTROL, DEPLOYMENT_KEY)
    related = record and json.decode(record, type=Deployment).fingerprint == live.deployment.fingerprint
    if not (related and standby(tables)):
        raise StoreRefused(f"{name} is live, or is no longer a copy of this store. It is left as it is.")


@contextmanager
def open_target(
    live: Store, name: str, check: Check, *, create: bool = False, partitions: int | None = None
) -> Iterator[Target]:
    """With `create`, a new namespace gets `partitions`, or else as many as the live one has."""
    name = own_name(settings_of(live.settings, name))
    if name == own_name(live.settings):
        raise StoreRefused("A replay goes into a separate store. Choose another name.")
    with scratch(live.settings) as folder:
        if live.settings.kafka:
            from wespoke.replay.targets.namespace import create_namespace, open_namespace

            on_kafka = cast("ClusterStore", live)
            if create:
                create_namespace(on_kafka, name, partitions)
            with open_namespace(on_kafka, name, folder, check) as namespace:
                yield namespace
        else:
            with closing(Folder(live, name)) as target:
                check(live, name, target.tables)
                yield target
