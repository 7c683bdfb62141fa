"""Keeps a store's Qdrant index in step with its memories table."""

import logging
import secrets
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from msgspec import json
from msgspec.structs import replace

from wespoke.deployment import DEPLOYMENT_KEY, Deployment
from wespoke.settings import Settings
from wespoke_connectors.qdrant.base import Index, collection_name, collection_prefix
from wespoke_connectors.qdrant.folder import EdgeFolder, Progress
from wespoke_connectors.qdrant.handover import Handover
from wespoke_connectors.tables import Row, Tables
from wespoke_schemas.topics import Topic

FOLDER = "index"
ROWS_A_WRITE = 5000
QUIET_SECONDS = 60
_NOTE = "index"
_WHOLE_QUEUE = sys.maxsize

logger = logging.getLogger(__name__)

Report = Callable[[int], None]
"""Told how many more memories are done."""


def _after(progress: Progress) -> Progress:
    return replace(progress, writes=progress.writes + 1)


class StoreIndex(ABC):
    """Safe to call from threads, but not inside a transaction of the tables. Any call may raise `Outage`."""

    def __init__(self, settings: Settings, deployment: Deployment, tables: Tables) -> None:
        self._settings, self._deployment, self._tables = settings, deployment, tables
        self._folder = EdgeFolder(tables.path.parent / FOLDER)
        self._handover = Handover(tables.path.parent / FOLDER, self._folder.put_away)
        self._applied = Progress(), 0
        self._kept_up = False

    @property
    def deployment(self) -> Deployment:
        """As it stands now: a reindex in another process may have changed the model."""
        record = self._tables.get(Topic.CONTROL, DEPLOYMENT_KEY)
        return json.decode(record, type=Deployment) if record else self._deployment

    @property
    def collection(self) -> str:
        deployment = self.deployment
        return collection_name(deployment.id, deployment.embedding_model)

    @abstractmethod
    def reading(self) -> AbstractContextManager[Index]:
        """The index as of the latest `update`. Keep it briefly: other threads and processes may wait."""

    def update(self, report: Report | None = None) -> None:
        """Returns once the index has every change that the table had. It costs little if there is none."""
        self._drain(report)
        with self._handover.use():
            self._folder.settle()

    def keep_up(self) -> None:
        """`update` for a server to repeat. Flushing stops the whole process, so it waits for a lull."""
        # With nothing to do, it does not take the folder back from a command that is using it.
        if not self._kept_up or self._tables.newest_unindexed():
            self._drain(None)
            self._kept_up = True
        if self._folder.quiet_seconds > QUIET_SECONDS:
            self.update()

    def freshen(self) -> None:
        """Lets the next search see every change that the table has. It waits for no disk and no writer."""
        while True:
            progress, _, whole = self._apply_some()
            if whole and self._progress() == progress:
                return

    def _drain(self, report: Report | None) -> None:
        whole = False
        while not whole:
            progress, mark, whole = self._apply_some(report)
            if mark:
                # Searches need not wait for the tables' writer. Another update may have been first.
                with self._tables.transaction():
                    if self._progress() == progress:
                        self._tables.indexed(mark)
                        self._tables.set_note(_NOTE, json.encode(_after(progress)))
                    else:
                        whole = False

    def _apply_some(self, report: Report | None = None) -> tuple[Progress, int, bool]:
        """The queue's progress, how far into it the index now is, and whether that was its end."""
        with self._handover.use():
            self._check()
            progress = self._progress()
            # The queue's marks start again once it has been cut, and each cut changes the progress.
            applied = self._applied[1] if self._applied[0] == progress else 0
            newest = self._tables.newest_unindexed()
            mark, rows = self._tables.unindexed(ROWS_A_WRITE, after=applied)
            if rows:
                self._write(rows, _after(progress))
                self._applied, applied = (progress, mark), mark
        if report and rows:
            report(len(rows))
        return progress, applied, not rows or applied >= newest

    def scrub(self) -> None:
        """Updates, and then leaves no byte of any deleted point in this process's data folder."""
        self.update()

    def rebuild(self, report: Report | None = None) -> None:
        """Discards the index and builds it from the table."""
        with self._handover.use():
            self._begin()
            self.update(report)

    def close(self) -> None:
        self._handover.release()

    @abstractmethod
    def _check(self) -> bool:
        """Begins anew unless the index is the one that the queue has been feeding. True if it is."""

    @abstractmethod
    def _begin(self) -> None: ...

    @abstractmethod
    def _write(self, rows: list[Row], progress: Progress) -> None: ...

    def _progress(self) -> Progress:
        note = self._tables.note(_NOTE)
        return json.decode(note, type=Progress) if note else Progress()

    def _queue_everything(self, collection: str) -> Progress:
        progress = Progress(collection, secrets.token_hex(8))
        with self._tables.transaction():
            self._tables.indexed(_WHOLE_QUEUE)
            self._tables.index_anew()
            self._tables.set_note(_NOTE, json.encode(progress))
        return progress


class _OnEdge(StoreIndex):
    @contextmanager
    def reading(self) -> Iterator[Index]:
        with self._handover.use():
            if not self._check():
                self.update()
            assert self._folder.index is not None
            yield self._folder.index

    def scrub(self) -> None:
        with self._handover.use():
            self.update()
            with self._folder.changing(self._folder.progress) as index:
                index.purge()
            self._folder.settle()

    def _check(self) -> bool:
        if not self._folder.exists():
            self._folder.close()
        if self._folder.index is None:
            self._folder.open()
        noted, stamped = self._progress(), self._folder.progress
        if self._folder.index is None:
            fault = "is missing or damaged"
        elif stamped.collection != self.collection:
            fault = "was built for another store or embedding model"
        elif stamped not in (noted, _after(noted)):
            fault = "is out of step with the store"
        else:
            return True
        if noted.build:
            logger.warning("The search index %s, so it is being rebuilt.", fault)
        self._begin()
        return False

    def _begin(self) -> None:
        if self._folder.index is None:
            self._folder.open()  # Refuses a newer release's folder.
        self._folder.begin(self._queue_everything(self.collection))

    def _write(self, rows: list[Row], progress: Progress) -> None:
        with self._folder.changing(progress) as index:
            index.write(rows)


class _OnServer(StoreIndex):
    def __init__(self, settings: Settings, deployment: Deployment, tables: Tables) -> None:
        from wespoke_connectors.qdrant.server import ServerIndex

        super().__init__(settings, deployment, tables)
        self._server = ServerIndex(settings.qdrant, self.collection)

    def reading(self) -> AbstractContextManager[Index]:
        self._server.collection = self.collection
        return nullcontext(self._server)

    @property
    def _place(self) -> str:
        return f"{self._settings.qdrant.url} {self.collection}"

    def _check(self) -> bool:
        self._server.collection, progress = self.collection, self._progress()
        if progress.collection == self._place and (
            progress.writes == 0 or self._server.exists() or self._empty()
        ):
            return True
        if progress.build:
            logger.warning("The Qdrant server lacks this store's index, so it is being rebuilt.")
        self._begin()
        return False

    def _empty(self) -> bool:
        return next(self._tables.scan(Topic.MEMORIES), None) is None

    def _begin(self) -> None:
        # No later erasure would reach an Edge index from before the move to a server.
        self._folder.remove()
        self._server.collection = self.collection
        self._server.drop(collection_prefix(self._deployment.id))
        self._queue_everything(self._place)

    def _write(self, rows: list[Row], progress: Progress) -> None:
        self._server.write(rows)

    def close(self) -> None:
        super().close()
        self._server.close()


class _FedByWorkers(_OnServer):
    """With Kafka the index stage writes to the server, so a reader has nothing to add."""

    def update(self, report: Report | None = None) -> None:
        if self._folder.exists() or self._tables.unindexed(1)[1]:
            with self._handover.use(), self._tables.transaction():
                self._folder.remove()
                self._tables.indexed(_WHOLE_QUEUE)

    def keep_up(self) -> None:
        self.update()

    def freshen(self) -> None:
        pass

    def rebuild(self, report: Report | None = None) -> None:
        with self._handover.use():
            self._begin()
            super().update(report)


def open_index(settings: Settings, deployment: Deployment, tables: Tables) -> StoreIndex:
    """A store opens one, as its `index`. Nothing is read or locked until its first use."""
    if settings.qdrant.url is None:
        return _OnEdge(settings, deployment, tables)
    return (_FedByWorkers if settings.kafka else _OnServer)(settings, deployment, tables)
