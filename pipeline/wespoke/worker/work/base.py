"""The work of any partition, and of one that applies a stage's commands."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from typing import Any

from msgspec import DecodeError, json

from wespoke.conversation.batching.order import Position
from wespoke.monitoring.metrics import Metric, Tally
from wespoke.stage import Output, Stage, Step
from wespoke.worker.transport import Fetch
from wespoke_connectors.tables import Tables
from wespoke_schemas.dead_letter import DeadLetter
from wespoke_schemas.topics import Topic

TIMER_SECONDS = 5.0
"""How often a stage is stepped when nothing arrives."""
MOST_WAITING = 2000


class Work:
    """It lives until its partition's first failure. A new one then starts from the committed offsets."""

    state: Topic | None = None

    def __init__(self) -> None:
        self._outputs: list[Output] = []
        self.tally = Tally()
        """Of all that it has done since its last commit."""

    def loading(self) -> AbstractContextManager[None]:
        """Lasts while its state is loaded, or waits to be."""
        return nullcontext()

    def accept(self, fetch: Fetch, now: float) -> None:
        raise NotImplementedError

    @property
    def full(self) -> bool:
        return len(self._outputs) >= MOST_WAITING

    def due(self, now: float) -> float:
        """When `perform` next has something to do, on the monotonic clock."""
        return now if self._outputs else math.inf

    def perform(self, tables: Tables, now: float) -> list[Output]:
        """What is to be committed, changes of state included."""
        outputs, self._outputs = self._outputs, []
        return outputs

    def held(self) -> Iterator[Position]:
        """The accepted records that the outputs so far do not account for."""
        return iter(())

    def refuse(self, position: Position, cause: str) -> None:
        self.tally.count(Metric.DEAD_LETTERS_TOTAL)
        letter = DeadLetter(*position, cause, datetime.now(UTC))
        self._outputs.append(Output(Topic.DEAD_LETTERS, letter.key, json.encode(letter)))


class StageWork(Work):
    """Applies a stage's commands as they come."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage, self.state = stage, stage.state
        self._commands: list[Any] = []
        self._stepped_at = 0.0

    def accept(self, fetch: Fetch, now: float) -> None:
        for record in fetch.records:
            try:
                self._commands.append(self._stage.decoder.decode(record.value or b""))
            except (DecodeError, UnicodeDecodeError, RecursionError):
                self.refuse(Position(*fetch.partition, record.offset), "not a command for this stage")

    @property
    def full(self) -> bool:
        return super().full or len(self._commands) >= MOST_WAITING

    def due(self, now: float) -> float:
        return now if self._commands else min(super().due(now), self._stepped_at + TIMER_SECONDS)

    def perform(self, tables: Tables, now: float) -> list[Output]:
        step = Step(tables, self._stage.state, datetime.now(UTC))
        step.tally = self.tally
        commands, self._commands, self._stepped_at = self._commands, [], now
        step.trace(commands)
        self._stage.apply(commands, step)
        self._continue(step, now)
        step.write_state()
        changes = [Output(self._stage.state, key, value) for key, value in step.changed.items()]
        return [*changes, *step.outputs, *super().perform(tables, now)]

    def _continue(self, step: Step, now: float) -> None:
        """More work in the same step."""
