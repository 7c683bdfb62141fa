"""Keeps a store's Qdrant index in step with its memories table.

The tables queue the key of each changed memory. The index applies the queue in order, and the queue is cut
only up to what the index holds durably.
"""

import secrets
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec import json
from msgspec.structs import replace

from wespoke.deployment import DEPLOYMENT_KEY, Deployment
from wespoke.settings import Settings
from wespoke_connectors.qdrant.base import Index, collection_name
from wespoke_connectors.qdrant.folder import EdgeFolder, Progress
from wespoke_connectors.qdrant.handover import Handover
from wespoke_connectors.tables import Row, Tables
from wespoke_schemas.topics import Topic

FOLDER = "index"
VIEW_FOLDER = "view-index"
"""On Kafka. An embedded store may be in the same data folder."""
ROWS_A_WRITE = 5000
WHOLE_QUEUE = sys.maxsize
_NOTE = "index"

Report = Callable[[int], None]
"""Told how many more memories are done."""


def after_cut(progress: Progress) -> Progress:
    """The progress that the tables will note at the queue's next cut. An index takes it on as it writes."""
    return replace(progress, writes=progress.writes + 1)


class StoreIndex(ABC):
    """Safe to call from threads, but not inside a transaction of the tables. Any call may raise `Outage`."""

    def __init__(self, settings: Settings, deployment: Deployment, tables: Tables) -> None:
        self._settings, self._deployment, self._tables = settings, deployment, tables
        path = tables.path.with_name(VIEW_FOLDER if settings.kafka else FOLDER)
        self._folder = EdgeFolder(path)
        self._handover = Handover(path, self._folder.put_away)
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
        """Returns once the index has, durably, every change that the table had. It costs little if none."""
        while True:
            progress, mark = self._apply(report)
            with self._handover.use():
                self._folder.settle()
            if not mark:
                return
            # Searches need not wait for the tables' writer. Another update may have been first.
            with self._tables.transaction():
                if self._progress() != progress:
                    continue
                self._tables.indexed(mark)
                self._tables.set_note(_NOTE, json.encode(after_cut(progress)))
            with self._handover.use():
                self._folder.note_cut(after_cut(progress))
            return

    def keep_up(self) -> None:
        """`update` for a server to repeat. With nothing to do, it leaves the folder to whoever has it."""
        if not self._kept_up or self._tables.newest_unindexed():
            self.update()
            self._kept_up = True

    def freshen(self) -> None:
        """Lets the next search see every change that the table has. It waits for no writer."""
        self._apply()

    def _apply(self, report: Report | None = None) -> tuple[Progress, int]:
        """Applies the queue to its end. Returns the queue's progress, and the mark that was reached."""
        while True:
            with self._handover.use():
                self._check()
                progress = self._progress()
                # The queue's marks start again once it has been cut, and each cut changes the progress.
                mark = self._applied[1] if self._applied[0] == after_cut(progress) else 0
                newest = self._tables.newest_unindexed()
                reached, rows = self._tables.unindexed(ROWS_A_WRITE, after=mark)
                if self._progress() != progress:
                    continue
                if rows:
                    self._write(rows, after_cut(progress), mark := reached)
            if report and rows:
                report(len(rows))
            if not rows or mark >= newest:
                return progress, mark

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
    def _write(self, rows: list[Row], progress: Progress, mark: int) -> None:
        """Brings the index to that progress and mark."""

    @property
    @abstractmethod
    def _applied(self) -> tuple[Progress, int]:
        """The index's own progress, and how far into the queue it is."""

    def _progress(self) -> Progress:
        note = self._tables.note(_NOTE)
        return json.decode(note, type=Progress) if note else Progress()

    def _queue_everything(self, collection: str) -> Progress:
        progress = Progress(collection, secrets.token_hex(8))
        with self._tables.transaction():
            self._tables.indexed(WHOLE_QUEUE)
            self._tables.index_anew()
            self._tables.set_note(_NOTE, json.encode(progress))
        return progress


def open_index(settings: Settings, deployment: Deployment, tables: Tables) -> StoreIndex:
    """A store opens one, as its `index`. Nothing is read or locked until its first use."""
    if settings.qdrant.url is None:
        from wespoke.recall.indexing.on_edge import OnEdge

        return OnEdge(settings, deployment, tables)

    from wespoke.recall.indexing.on_server import FedByWorkers, OnServer

    return (FedByWorkers if settings.kafka else OnServer)(settings, deployment, tables)
