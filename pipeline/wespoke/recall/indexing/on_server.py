"""A store's index on a Qdrant server."""

import logging
from contextlib import AbstractContextManager, nullcontext

from wespoke.deployment import Deployment
from wespoke.recall.indexing.index import WHOLE_QUEUE, Report, StoreIndex
from wespoke.settings import Settings
from wespoke_connectors.qdrant.base import Index, collection_prefix
from wespoke_connectors.qdrant.folder import Progress
from wespoke_connectors.qdrant.server import ServerIndex
from wespoke_connectors.tables import Row, Tables
from wespoke_schemas.topics import Topic

logger = logging.getLogger(__name__)


class OnServer(StoreIndex):
    def __init__(self, settings: Settings, deployment: Deployment, tables: Tables) -> None:
        super().__init__(settings, deployment, tables)
        self._server = ServerIndex(settings.qdrant, self.collection)
        self._written = Progress(), 0

    def reading(self) -> AbstractContextManager[Index]:
        self._server.collection = self.collection
        return nullcontext(self._server)

    @property
    def _place(self) -> str:
        return f"{self._settings.qdrant.url} {self.collection}"

    @property
    def _applied(self) -> tuple[Progress, int]:
        return self._written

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

    def _write(self, rows: list[Row], progress: Progress, mark: int) -> None:
        self._server.write(rows)
        self._written = progress, mark

    def close(self) -> None:
        super().close()
        self._server.close()


class FedByWorkers(OnServer):
    """With Kafka the index stage writes to the server, so a reader has nothing to add."""

    def update(self, report: Report | None = None) -> None:
        if self._folder.exists() or self._tables.unindexed(1)[1]:
            with self._handover.use(), self._tables.transaction():
                self._folder.remove()
                self._tables.indexed(WHOLE_QUEUE)

    def keep_up(self) -> None:
        self.update()

    def freshen(self) -> None:
        pass

    def rebuild(self, report: Report | None = None) -> None:
        with self._handover.use():
            self._begin()
            super().update(report)
