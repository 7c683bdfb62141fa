"""Episodes' turns from the raw entries on the input topics.

The live store's sightings say which entries it took, and for which caller. An erasure removes them, so an
erased entry gives no turn. Raw text stays in memory, and only until its conversation is whole.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import get_args

from msgspec import json
from msgspec.structs import replace

from wespoke.cluster.input import InputReader
from wespoke.cluster.store import ClusterStore
from wespoke.conversation.admission.legs import Conversation, Leg, conversation_key
from wespoke.conversation.admission.repeats import Sightings, sighting_key
from wespoke.conversation.admission.transcript import Transcript
from wespoke.conversation.batching.order import Arrival, Position, in_order
from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.masking.masker import MaskingError
from wespoke.replay.plan import Offsets
from wespoke.replay.reading.matching import match_messages
from wespoke.replay.reading.rereading import Rereading, messages_of
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.kafka.cluster import Partition
from wespoke_connectors.kafka.consumers import records_in
from wespoke_schemas.entry import Entry, Role
from wespoke_schemas.memory import episode_key
from wespoke_schemas.topics import Topic
from wespoke_schemas.turn import Turn

CLOCK_SKEW = timedelta(hours=1)
"""How long before its own timestamp an entry is looked for."""
_NO_LEG = -1


class _Gathering:
    """One conversation's entries so far, each with its leg."""

    def __init__(self, store: ClusterStore, key: str) -> None:
        self._keyring, self._key = store.keyring, key
        rows = store.tables.scan(Topic.CONVERSATIONS, f"{key}/seen/")
        self.missing = {
            (row, at): leg for row, found in rows for leg, at in json.decode(found, type=Sightings)
        }
        self._taken = {row for row, _ in self.missing}
        self._rows = set(self._taken)
        self.arrivals: list[Arrival] = []

    def _row_of(self, entry: Entry) -> str:
        """Without an id an entry is known by its role too, which other settings may read otherwise."""
        row = sighting_key(self._keyring, self._key, entry)
        if row in self._taken or entry.entry_id or not entry.role:
            return row
        others = (sighting_key(self._keyring, self._key, replace(entry, role=r)) for r in get_args(Role))
        return next((other for other in others if other in self._taken), row)

    def add(self, entry: Entry) -> None:
        """An entry that the store never took, or has erased, may still ask for the next one's secret."""
        row = self._row_of(entry)
        leg = self.missing.pop((row, entry.timestamp.timestamp()), _NO_LEG)
        if leg != _NO_LEG or row not in self._rows:
            self._rows.add(row)
            self.arrivals.append(Arrival(entry, 0, Position("", leg, 0)))


class Input:
    def __init__(self, store: ClusterStore) -> None:
        self._store, self._reader = store, InputReader(store)
        self._partitions = store.cluster.partitions(self._reader.decoders)

    def _entries(self, ranges: Mapping[Partition, range]) -> Iterator[tuple[str, Entry]]:
        for record in records_in(self._store.cluster, ranges):
            with suppress(BadInput):  # The worker has made a dead letter of it.
                for entry in self._reader.entries(record):
                    yield conversation_key(self._store.keyring, entry.space, entry.conversation_id), entry

    def conversations_at(self, offsets: Sequence[Offsets]) -> set[str]:
        """The keys of those that have an entry there."""
        ends, found = self._store.cluster.end_offsets(self._partitions, settled=True), set[str]()
        for wanted in offsets:
            partition = Partition(wanted.topic, wanted.partition)
            if partition not in ends:
                raise BadInput(f"{wanted.topic}/{wanted.partition} is not a partition of an input topic.")
            end = ends[partition] if wanted.last is None else min(wanted.last + 1, ends[partition])
            found.update(key for key, _ in self._entries({partition: range(wanted.first, end)}))
        return found

    def rereadings(self, episodes: Sequence[str], earliest: float) -> Iterator[Rereading]:
        """Of those episodes whose conversation is whole. None began before the Unix time `earliest`."""
        wanted: dict[str, list[str]] = defaultdict(list)
        for episode in episodes:
            wanted[episode.partition(".")[0]].append(episode)
        cluster = self._store.cluster
        starts = cluster.offsets_at(self._partitions, earliest - CLOCK_SKEW.total_seconds())
        ends = cluster.end_offsets(self._partitions, settled=True)
        gathered: dict[str, _Gathering] = {}
        for key, entry in self._entries({p: range(start, ends[p]) for p, start in starts.items()}):
            if key not in wanted:
                continue
            if key not in gathered:
                gathered[key] = _Gathering(self._store, key)
            gathered[key].add(entry)
            if not gathered[key].missing:
                with suppress(MaskingError):
                    yield from self._reread(key, gathered.pop(key).arrivals, wanted.pop(key))
                if not wanted:
                    return

    def _reread(self, key: str, arrivals: list[Arrival], episodes: list[str]) -> Iterator[Rereading]:
        turns = self._turns(key, arrivals)
        for episode in episodes:
            row = self._store.tables.get(Topic.CONVERSATIONS, episode_key(episode))
            if row and (rereading := self._rereading(json.decode(row, type=EpisodeState), turns[episode])):
                yield rereading

    def _rereading(self, original: EpisodeState, turns: list[tuple[Turn, Entry]]) -> Rereading | None:
        """None unless the turns account for all that the episode holds."""
        told, messages = original.episode, messages_of(self._store.tables, original.key)
        # Earlier turns were cleared.
        turns = [(turn, entry) for turn, entry in turns if told.started_at <= turn.at <= told.ended_at]
        keys = match_messages(messages, [turn for turn, _ in turns])
        if keys is None or (original.gist and not turns):
            return None
        renamed = {key: replace(messages[key], entry_id=turns[n][0].entry_id) for n, key in keys.items()}
        rereading = Rereading("input", original, dict(sorted(renamed.items())))
        never = self._store.agents.of(original.space, told.agent_id).never_write
        for place, (turn, entry) in enumerate(turns):
            # A turn without a message was withheld or came with memory off.
            withheld = turn.role != "tool" and place not in keys and rereading.has_every_message
            if not withheld and turn.role != "system" and entry.source not in never:
                rereading.episode.add(turn, entry.visibility == "shared")
        return rereading

    def _turns(self, key: str, arrivals: list[Arrival]) -> dict[str, list[tuple[Turn, Entry]]]:
        """By episode key."""
        store, transcript = self._store, Transcript()
        row = store.tables.get(Topic.CONVERSATIONS, key)
        held = json.decode(row, type=Conversation).legs if row else []
        legs = [Leg(leg.started_at, leg.latest) for leg in held]
        found: dict[tuple[int, int], list[tuple[Turn, Entry]]] = defaultdict(list)
        idle = timedelta(minutes=store.settings.cadence.idle_minutes)
        for entry, _, (_, number, _) in in_order(arrivals, idle):
            taken = transcript.take(entry, store.models.masker)
            if number in range(len(legs)):
                place = number, legs[number].episode_for(entry.agent_id)
                if taken and taken[0].text.strip():
                    found[place].append((taken[0], entry))
        turns: dict[str, list[tuple[Turn, Entry]]] = defaultdict(list)
        for (number, order), some in found.items():
            # The worker numbered the agents in the order in which their entries reached it.
            if (agent := legs[number].agents[order]) in held[number].agents:
                turns[f"{key}.{number}.{held[number].agents.index(agent)}"] = some
        return turns
