"""Makes a replay agree with the live store.

The live store says what exists and whose it is: identities, erasure marks, edits, keys and switches are
copied. Only what was learned from the planned episodes is made anew. So whatever was erased or deleted stays
out, and running it again catches up with all that has happened since.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

from msgspec import json

from wespoke.conversation.batching.batcher import ENTRIES_A_STEP
from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.deployment import DEPLOYMENT_KEY
from wespoke.recall.reader import Reader
from wespoke.replay.corrections import corrected_episodes
from wespoke.replay.plan import Origin, digest
from wespoke.replay.reading.rereading import Rereading, from_messages
from wespoke.replay.stamps import Stamp, Treatment, stamp_of, version_of
from wespoke.replay.standing import PREFIX, copy_key
from wespoke.replay.targets.target import Target, write_control
from wespoke.replay.writing.copying import copy_conversations, copy_table, prune
from wespoke.replay.writing.episodes import EPISODES_A_STEP, EpisodeWriter
from wespoke.replay.writing.rows import episode_rows
from wespoke.store import Store
from wespoke_connectors.paging import pages
from wespoke_schemas.commands import OPERATOR, SHARED
from wespoke_schemas.memory import episode_key
from wespoke_schemas.status import Copy
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.cluster.store import ClusterStore
    from wespoke.replay.reading.input import Input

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
        self._basis = digest((origin.plan, origin.settings))
        self._writer = EpisodeWriter(live.tables, target.store)
        self._done = self._total = 0

    def catch_up(self) -> Counter[Treatment]:
        """Returns what has been done with the replay's episodes, in this run or an earlier one."""
        target, as_of = self._target, datetime.now(UTC)
        self._live.catch_up(*_READ)
        copy_table(target, Topic.CONTROL, lambda key: key != DEPLOYMENT_KEY and not key.startswith(PREFIX))
        copy_table(target, Topic.AUDIT)
        prune(target)
        write_control(self._live, {copy_key(target.name): Copy(target.name, as_of)})
        due = self._due()
        self._done, self._total = 0, len(due)
        self._copy({key: found for key, found in due.items() if found.copied_as})
        self._reread(
            {
                key: due[key]
                for key in sorted(due, key=lambda key: due[key].started_at)
                if not due[key].copied_as
            }
        )
        if due:
            copy_conversations(target)  # Extraction has set timers of its own.
        target.settle()
        tables = target.tables
        return Counter(
            stamp.treatment
            for key, row in episode_rows(tables)
            if (stamp := stamp_of(tables, key.partition("/")[0])) and not _is_edit(_decoded(row))
        )

    def _due(self) -> dict[str, _Due]:
        """The episodes that the replay lacks, or that it must make anew."""
        live, corrected, due = self._live.tables, self._corrected(), {}
        for _, row in episode_rows(live):
            state = _decoded(row)
            version, stamp = version_of(live, state.key), stamp_of(self._target.tables, state.key)
            pinned = state.redacted or state.key in corrected
            current = stamp and (stamp.version, stamp.basis) == (version, self._basis)
            if stamp and current and not (pinned and stamp.reread):
                continue
            copied_as: Treatment | None = "corrected" if pinned else None
            if _is_edit(state) or not self._planned(state):
                copied_as = "outside"
            due[state.key] = _Due(state.episode.started_at.timestamp(), version, copied_as)
        return due

    def _corrected(self) -> set[str]:
        live = self._live
        edits = (_decoded(row) for _, row in episode_rows(live.tables) if OPERATOR.encode() in row)
        holders = {(edit.space, edit.owner or SHARED) for edit in edits if _is_edit(edit)}
        ledgers = (Reader(live.tables, live.settings).ledger(*holder) for holder in holders)
        return {key for ledger in ledgers for key in corrected_episodes(ledger, live.settings.memory)}

    def _planned(self, state: EpisodeState) -> bool:
        at_offsets = not self._plan.offsets or state.key.partition(".")[0] in self._at_offsets
        return at_offsets and self._plan.covers(state.episode)

    @cached_property
    def _input(self) -> "Input":
        from wespoke.replay.reading.input import Input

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


def _decoded(row: bytes) -> EpisodeState:
    return json.decode(row, type=EpisodeState)


def _is_edit(state: EpisodeState) -> bool:
    return state.episode.agent_id.startswith(OPERATOR)
