"""Runs the stages one after another, inside one SQLite transaction a step."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

from wespoke.conversation.batching.files import file_batches
from wespoke.conversation.stage import ConversationStage
from wespoke.extraction.llm.stage import LlmStage
from wespoke.identity.stage import IdentityStage
from wespoke.memory.stage import MemoryStage
from wespoke.monitoring.totals import TOTALS, Totals
from wespoke.replay.standing import require_live
from wespoke.stage import Stage, Step, addressed
from wespoke.store import Store
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import Row
from wespoke_schemas.commands import Command
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import TOPICS, Topic

LLM_POLL_SECONDS = 0.5


class EntriesRefused(BadInput):
    def __init__(self, causes: Counter[str], refused: Sequence[tuple[Entry, str]] = ()) -> None:
        reasons = "; ".join(f"{count:,} because {cause}" for cause, count in causes.items())
        super().__init__(f"Some entries were refused, and the others kept: {reasons}.")
        self.causes = causes
        self.refused = refused
        """From one step: each entry, with its cause."""


class Driver:
    def __init__(self, store: Store, totals: Totals = TOTALS) -> None:
        self._totals = totals
        settings, keyring = store.settings, store.keyring
        self._store, self._settings, self._tables = store, settings, store.tables
        self._conversation = ConversationStage(settings, keyring, store.models, store.agents)
        self.llm = LlmStage(settings, store.models.llm)
        # Memory comes late, so that it folds each individual once a step. The LLM comes after it, so that
        # no call starts before the caller's items, or an erasure, have reached that stage.
        self._stages: list[Stage] = [
            IdentityStage(keyring),
            self._conversation,
            MemoryStage(settings),
            self.llm,
        ]

    def ingest(self, entries: Iterable[Entry]) -> None:
        """Takes entries to their end. If it is cut short, the same entries can simply be given again."""
        causes = Counter[str]()
        for batches in file_batches(entries, self.expected_seq, self._settings.cadence):
            try:
                self.step([[arrival.entry for arrival in batch] for batch in batches])
            except EntriesRefused as refusal:
                causes += refusal.causes
        self.finish()
        if causes:
            raise EntriesRefused(causes)

    def expected_seq(self, space: str, conversation_id: str) -> int:
        reading = Step(self._tables, self._conversation.state, datetime.now(UTC))
        return self._conversation.expected_seq(reading, space, conversation_id)

    def finish(self) -> None:
        """Waits for the LLM's results. In an outage its turns stay in the store, for the next run to take."""
        reading = Step(self._tables, self.llm.state, datetime.now(UTC))
        self.llm.hurried = True
        try:
            while self.llm.waiting(reading):
                if outage := self.llm.give_up(reading):
                    raise Outage(
                        f"{outage} The entries are stored, and the next `ingest` extracts from them."
                    )
                self.step([])
                self.llm.stirred.wait(LLM_POLL_SECONDS)
        finally:
            self.llm.hurried = False

    def step(
        self,
        batches: list[list[Entry]],
        commands: Sequence[Command] = (),
        now: datetime | None = None,
        arrived: dict[str, float] | None = None,
    ) -> None:
        """Takes batches and commands through every stage until none has work left: all of it, or none.

        Entries that the conversation stage refuses raise `EntriesRefused`, once the others are committed.
        """
        refused: list[tuple[Entry, str]] = []

        def take_in(step: Step) -> None:
            if batches or commands:
                require_live(self._tables)
            if batches:
                # Another process may have reindexed the store since this one opened it.
                self._store.index.deployment.check_model(self._settings)
            step.arrived = arrived or {}
            self._conversation.apply([], step)
            refused.extend(self._conversation.take_in(batches, step))
            step.outputs += map(addressed, commands)

        self.run(take_in, now)
        if refused:
            raise EntriesRefused(Counter(cause for _, cause in refused), refused)

    def run(self, begin: Callable[[Step], None], now: datetime | None = None) -> None:
        """One transaction: a step on the conversation stage's state, and then all that its outputs cause."""
        now = now or datetime.now(UTC)
        inboxes: dict[Topic, list[bytes]] = defaultdict(list)
        with self._tables.transaction():
            begin(step := Step(self._tables, self._conversation.state, now))
            tallies = [step.tally]
            self._deliver(step, inboxes)
            # The LLM stage has work without commands too: batches fall due, and calls finish.
            inboxes.setdefault(self.llm.inbox, [])
            while stage := next((stage for stage in self._stages if stage.inbox in inboxes), None):
                step = Step(self._tables, stage.state, now)
                taken = [stage.decoder.decode(value) for value in inboxes.pop(stage.inbox)]
                step.trace(taken)
                stage.apply(taken, step)
                self._deliver(step, inboxes)
                tallies.append(step.tally)
        for tally in tallies:
            self._totals.add(tally)

    def _deliver(self, step: Step, inboxes: dict[Topic, list[bytes]]) -> None:
        step.write_state()
        rows: dict[Topic, list[Row]] = defaultdict(list)
        for topic, key, value in step.outputs:
            if TOPICS[topic].compacted:
                rows[topic].append((key, value))
            elif value is not None:
                inboxes[topic].append(value)
        for topic, written in rows.items():
            self._tables.write(topic, written)
