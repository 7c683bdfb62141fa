"""Makes a replay agree with the live store.

The live store says what exists and whose it is: identities, erasure marks, edits, keys and switches are
copied. Only what was learned from the planned episodes is made anew. So whatever was erased or deleted stays
out, and running it again catches up with all that has happened since.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, cast

from msgspec import json

from wespoke.conversation.batcher import ENTRIES_A_STEP
from wespoke.conversation.episodes import EpisodeState
from wespoke.deployment import DEPLOYMENT_KEY
from wespoke.memory.ledger import HANDLES
from wespoke.recall.reader import Reader
from wespoke.replay.corrections import corrected_episodes
from wespoke.replay.plan import Origin, digest
from wespoke.replay.rereading import Rereading, from_messages
from wespoke.replay.rows import is_episode_row, pages, paired
from wespoke.replay.stamps import Stamp, Treatment, stamp_of, version_of
from wespoke.replay.standing import PREFIX, copy_key
from wespoke.replay.target import Target, write_control
from wespoke.replay.writing import EpisodeWriter
from wespoke.stage import Step
from wespoke.store import Store
from wespoke_connectors.tables import Tables
from wespoke_schemas.commands import OPERATOR, SHARED, Handles
from wespoke_schemas.memory import episode_key
from wespoke_schemas.status import Copy
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.cluster.store import ClusterStore
    from wespoke.replay.input import Input

ROWS_A_STEP = 2000
EPISODES_A_STEP = 200
_READ = (
    Topic.CONTROL, Topic.AUDIT, Topic.IDENTITIES, Topic.HANDLES, Topic.CONVERSATIONS, Topic.LEDGER,
    Topic.MEMORIES,
)  # fmt: skip

Report = Callable[[int, int], None]
"""Told how many episodes are done, and of how many."""


class _Due(NamedTuple):
    started_at: float
    version: str
    copied_as: Treatment | None
    """None if it is to be read again."""


class Replayer:
    def __init__(self, live: Store, target: Target, origin: Origin, report: Report) -> None:
        self._live, self._target, self._plan, self._report = live, target, origin.plan, report
        self._basis = digest(origin)
        self._writer = EpisodeWriter(live.tables, target.store)
        self._done = self._total = 0

    def catch_up(self) -> Counter[Treatment]:
        """Returns what has been done with the replay's episodes, in this run or an earlier one."""
        as_of = datetime.now(UTC)
        self._live.catch_up(*_READ)
        self.copy_table(Topic.CONTROL, lambda key: key != DEPLOYMENT_KEY and not key.startswith(PREFIX))
        for topic in (Topic.AUDIT, Topic.IDENTITIES, Topic.HANDLES):
            self.copy_table(topic)
        self._copy_handles()
        copy_conversations = partial(
            self.copy_table, Topic.CONVERSATIONS, lambda key: not is_episode_row(key)
        )
        copy_conversations()
        due = self._compare_episodes()
        self._done, self._total = 0, len(due)
        self._copy({key: found for key, found in due.items() if found.copied_as})
        self._reread(dict(sorted(((k, d) for k, d in due.items() if not d.copied_as), key=lambda p: p[1][0])))
        if due:
            copy_conversations()  # Extraction has set timers of its own.
        self._target.settle()
        write_control(self._live, {copy_key(self._target.name): Copy(self._target.name, as_of)})
        tables = self._target.store.tables
        return Counter(
            stamp.treatment
            for key, row in _episodes(tables)
            if (stamp := stamp_of(tables, key.partition("/")[0])) and not _is_edit(_decoded(row))
        )

    def copy_table(
        self, topic: Topic, shared: Callable[[str], bool] = bool, wanted: Callable[[str], bool] = bool
    ) -> None:
        """Makes the replay's `shared` rows equal to those of the live store that are also `wanted`."""
        tables = self._target.store.tables
        theirs = (row for row in self._live.tables.scan(topic) if shared(row[0]) and wanted(row[0]))
        pairs = paired(theirs, (row for row in tables.scan(topic) if shared(row[0])))
        for page in pages(((key, live) for key, live, own in pairs if live != own), ROWS_A_STEP):
            with tables.transaction():
                tables.write(topic, page)
            self._target.commit()

    def _copy_handles(self) -> None:
        def rows(tables: Tables) -> Iterator[tuple[str, bytes]]:
            return (row for row in tables.scan(Topic.LEDGER) if row[0].split("/")[2:] == [HANDLES])

        def send(changed: list[tuple[str, bytes | None]], step: Step) -> None:
            for key, record in changed:
                space, individual_id, _ = key.split("/")
                step.send(Handles(space, individual_id, json.decode(record or b"[]", type=tuple[str, ...])))

        pairs = paired(rows(self._live.tables), rows(self._target.store.tables))
        for page in pages(((key, live) for key, live, own in pairs if live != own), ROWS_A_STEP):
            self._target.store.driver.run(partial(send, page))
            self._target.commit()

    def _compare_episodes(self) -> dict[str, _Due]:
        """Removes those that the live store has lost. Returns those that are to be made, or made anew."""
        live, own = self._live.tables, self._target.store.tables
        corrected, due, gone = self._corrected(), {}, []
        for row_key, row, _ in paired(_episodes(live), _episodes(own)):
            key = row_key.partition("/")[0]
            if row is None:
                gone.append(key)
                continue
            state, version, stamp = _decoded(row), version_of(live, key), stamp_of(own, key)
            pinned = state.redacted or key in corrected
            if (
                stamp
                and (stamp.version, stamp.basis) == (version, self._basis)
                and not (pinned and stamp.reread)
            ):
                continue
            copied_as: Treatment | None = "corrected" if pinned else None
            if _is_edit(state) or not self._planned(state):
                copied_as = "outside"
            due[key] = _Due(state.episode.started_at.timestamp(), version, copied_as)
        for page in pages(gone, EPISODES_A_STEP):
            self._writer.remove(page)
            self._target.commit()
        return due

    def _corrected(self) -> set[str]:
        live = self._live
        edits = (_decoded(row) for _, row in _episodes(live.tables) if OPERATOR.encode() in row)
        holders = {(edit.space, edit.owner or SHARED) for edit in edits if _is_edit(edit)}
        ledgers = (Reader(live.tables, live.settings).ledger(*holder) for holder in holders)
        return {key for ledger in ledgers for key in corrected_episodes(ledger, live.settings.memory)}

    def _planned(self, state: EpisodeState) -> bool:
        at_offsets = not self._plan.offsets or state.key.partition(".")[0] in self._at_offsets
        return at_offsets and self._plan.covers(state.episode)

    @cached_property
    def _input(self) -> "Input":
        from wespoke.replay.input import Input

        return Input(cast("ClusterStore", self._live))

    @cached_property
    def _at_offsets(self) -> set[str]:
        return self._input.conversations_at(self._plan.offsets)

    def _copy(self, due: dict[str, _Due]) -> None:
        for page in pages(due, EPISODES_A_STEP):
            self._writer.copy(
                {
                    key: Stamp(due[key].version, self._basis, due[key].copied_as or "unavailable")
                    for key in page
                }
            )
            self._advance(len(page))

    def _reread(self, due: dict[str, _Due]) -> None:
        """Oldest first, so that an LLM is shown what earlier calls gave."""
        if due and self._live.settings.kafka and self._plan.source != "messages":
            earliest = min(found.started_at for found in due.values())
            self._extract(self._input.rereadings(list(due), earliest), due)
        if self._plan.source != "input":
            live = self._live
            rows = (live.tables.get(Topic.CONVERSATIONS, episode_key(key)) for key in list(due))
            found = (from_messages(live.tables, _decoded(row), live.models.masker) for row in rows if row)
            self._extract(filter(None, found), due)
        self._copy(due)

    def _extract(self, rereadings: Iterator[Rereading], due: dict[str, _Due]) -> None:
        """Takes them out of `due`."""
        for page in _steps(rereadings):
            stamps = {
                r.original.key: Stamp(due.pop(r.original.key).version, self._basis, r.source) for r in page
            }
            self._writer.extract(page, stamps)
            self._advance(len(page))

    def _advance(self, episodes: int) -> None:
        self._target.commit()
        self._done += episodes
        self._report(self._done, self._total)


def _steps(rereadings: Iterator[Rereading]) -> Iterator[list[Rereading]]:
    page, turns = [], 0
    for rereading in rereadings:
        page.append(rereading)
        turns += rereading.turns + 1
        if turns >= 2 * ENTRIES_A_STEP:
            yield page
            page, turns = [], 0
    if page:
        yield page


def _episodes(tables: Tables) -> Iterator[tuple[str, bytes]]:
    return (row for row in tables.scan(Topic.CONVERSATIONS) if row[0].endswith("/e"))


def _decoded(row: bytes) -> EpisodeState:
    return json.decode(row, type=EpisodeState)


def _is_edit(state: EpisodeState) -> bool:
    return state.episode.agent_id.startswith(OPERATOR)
