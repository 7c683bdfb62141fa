"""The LLM stage on one partition."""

from collections.abc import Iterator

from wespoke.conversation.batching.order import Position
from wespoke.extraction.llm.stage import KNOWN_WAIT, LlmStage
from wespoke.stage import Output, Step
from wespoke.worker.transport import Fetch
from wespoke.worker.work.base import StageWork
from wespoke_connectors.tables import Tables

TICK_SECONDS = 1.0


class LlmWork(StageWork):
    def __init__(self, stage: LlmStage, draining: bool) -> None:
        super().__init__(stage)
        self._llm, self._draining = stage, draining
        self._accepted_at = 0.0
        self._latest: Position | None = None
        self._waiting = False

    def accept(self, fetch: Fetch, now: float) -> None:
        super().accept(fetch, now)
        if fetch.records:
            self._latest = Position(*fetch.partition, fetch.records[-1].offset)
            self._accepted_at = now

    def due(self, now: float) -> float:
        if self._llm.stirred.is_set():
            return now
        return min(super().due(now), self._stepped_at + TICK_SECONDS) if self._waiting else super().due(now)

    def _continue(self, step: Step, now: float) -> None:
        self._waiting = self._llm.waiting(step)

    def perform(self, tables: Tables, now: float) -> list[Output]:
        # A drain closes batches early, but only once their other turns and the callers' items have come.
        self._llm.hurried = self._draining and now > self._accepted_at + KNOWN_WAIT.total_seconds()
        return super().perform(tables, now)

    def held(self) -> Iterator[Position]:
        """Waiting turns are safe in the state. One record is held all the same, so that they show as lag."""
        if self._waiting and self._latest:
            yield self._latest
