"""Writes the memories topic to a Qdrant server. An outage there stops no other stage."""

from collections.abc import Callable, Sequence

from wespoke.stage import Output
from wespoke.worker.transport import Fetch
from wespoke.worker.work.base import MOST_WAITING, Work
from wespoke_connectors.tables import Row, Tables


class IndexWork(Work):
    def __init__(self, write: Callable[[Sequence[Row]], None]) -> None:
        super().__init__()
        self._write = write
        self._rows: dict[str, bytes | None] = {}

    def accept(self, fetch: Fetch, now: float) -> None:
        self._rows |= {record.key.decode(): record.value for record in fetch.records if record.key}

    @property
    def full(self) -> bool:
        return len(self._rows) >= MOST_WAITING

    def due(self, now: float) -> float:
        return now if self._rows else super().due(now)

    def perform(self, tables: Tables, now: float) -> list[Output]:
        if self._rows:
            self._write(list(self._rows.items()))
            self._rows = {}
        return []
