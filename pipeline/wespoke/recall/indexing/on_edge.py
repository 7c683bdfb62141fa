"""A store's index on Qdrant Edge, in its data folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from wespoke.recall.indexing.index import StoreIndex, after_cut
from wespoke_connectors.qdrant.base import Index
from wespoke_connectors.qdrant.folder import Progress
from wespoke_connectors.tables import Row

QUIET_SECONDS = 60
MOST_QUEUED = 50_000
"""A busy server flushes when the queue is this long, which bounds the work after a kill."""

logger = logging.getLogger(__name__)


class OnEdge(StoreIndex):
    @contextmanager
    def reading(self) -> Iterator[Index]:
        with self._handover.use():
            if not self._check():
                self.update()
            assert self._folder.index is not None
            yield self._folder.index

    def keep_up(self) -> None:
        """A flush stops the whole process, so it waits for a lull."""
        newest, (oldest, _) = self._tables.newest_unindexed(), self._tables.unindexed(1)
        if not self._kept_up or self._folder.quiet_seconds > QUIET_SECONDS or newest - oldest > MOST_QUEUED:
            self.update()
            self._kept_up = True
        elif newest and self._applied != (after_cut(self._progress()), newest):
            self.freshen()

    def scrub(self) -> None:
        with self._handover.use():
            self.update()
            with self._folder.changing(*self._applied) as index:
                index.purge()
            self._folder.settle()

    def close(self) -> None:
        try:
            if self._folder.index and self._folder.cuts < self._folder.progress.writes:
                self.update()
        finally:
            super().close()

    @property
    def _applied(self) -> tuple[Progress, int]:
        return self._folder.progress, self._folder.mark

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
        elif stamped not in (noted, after_cut(noted)) or noted.writes < self._folder.cuts:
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

    def _write(self, rows: list[Row], progress: Progress, mark: int) -> None:
        with self._folder.changing(progress, mark) as index:
            index.write(rows)
