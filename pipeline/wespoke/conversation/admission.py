"""Takes one conversation's entries in: drops repeats, finds each entry's caller and agent, and masks it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from msgspec.structs import replace

from wespoke.control.agents import Agents
from wespoke.conversation.episodes import EpisodeState
from wespoke.conversation.legs import Conversation, Leg
from wespoke.conversation.routes import route_of
from wespoke.conversation.timers import DropAnonymous, set_timer
from wespoke.deployment import Keyring
from wespoke.masking.masker import MaskingError
from wespoke.models import Models
from wespoke.monitoring.metrics import Metric
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.commands import OPERATOR, Edit, Seen
from wespoke_schemas.entry import DEFAULT, Entry
from wespoke_schemas.episode import Episode
from wespoke_schemas.memory import episode_key
from wespoke_schemas.turn import Turn

Sightings = list[tuple[int, float]]
"""The leg and the timestamp of each entry taken under one entry id. Only a reused id has more than one."""


def conversation_key(keyring: Keyring, space: str, conversation_id: str) -> str:
    return keyring.hash("conversation", space, conversation_id)


def sighting_key(keyring: Keyring, key: str, entry: Entry) -> str:
    """The row of an entry's sightings, named for what a repeat of the entry has in common with it."""
    if entry.entry_id:
        return f"{key}/seen/{keyring.hash(entry.type, entry.entry_id)}"
    # A chat history is resent with new times, but with the same numbers.
    place = str(entry.timestamp.timestamp()) if entry.seq is None else f"#{entry.seq}"
    handles = entry.customer.handles() if entry.customer and entry.type != "message" else []
    return f"{key}/seen/{keyring.hash(entry.type, place, entry.role or '', entry.text, *handles)}"


@dataclass(slots=True)
class Run:
    """Consecutive turns of one episode that have the same visibility."""

    shared: bool
    turns: list[Turn]


@dataclass(slots=True)
class OpenEpisode:
    state: EpisodeState
    runs: list[Run] = field(default_factory=list)
    ended: bool = False

    def extend(self, agent_id: str, channel: str | None, at: datetime) -> None:
        told = self.state.episode
        self.state.episode = replace(
            told,
            agent_id=agent_id,
            channel=told.channel or channel,
            started_at=min(told.started_at, at),
            ended_at=max(told.ended_at, at),
        )

    def add(self, turn: Turn, shared: bool) -> None:
        if shared and not self.state.shared and (self.runs or self.state.gist):
            # What was said in private is no context for what may be shared.
            turn = replace(turn, after_gap=True)
        self.state.shared = shared
        if not self.runs or self.runs[-1].shared != shared:
            self.runs.append(Run(shared, []))
        self.runs[-1].turns.append(turn)


@dataclass(frozen=True)
class Admission:
    settings: Settings
    keyring: Keyring
    models: Models
    agents: Agents
    step: Step
    refused: list[tuple[Entry, str]] = field(default_factory=list)
    """Entries past a limit, or that could not be masked, and why. They leave no trace."""

    def admit(self, batch: list[Entry]) -> list[OpenEpisode]:
        """The episodes that a batch adds to, with their new turns. Raw text goes no further."""
        key = conversation_key(self.keyring, batch[0].space, batch[0].conversation_id)
        conversation = self.step.get(key, Conversation) or Conversation(
            route=route_of(self.keyring, key, batch[0].conversation_id)
        )
        episodes: dict[str, OpenEpisode] = {}
        self.step.tally.observe(Metric.BATCH_ENTRIES, len(batch))
        for entry in batch:
            try:
                self._admit(key, conversation, entry, episodes)
            except (BadInput, MaskingError) as error:
                self.refused.append((entry, str(error)))
        self.step.put(key, conversation)
        return list(episodes.values())

    def admit_edit(self, edit: Edit) -> EpisodeState | None:
        """An edit is a conversation of its own, so merges, splits and erasures reach it like any other."""
        key = conversation_key(self.keyring, edit.space, edit.conversation_id)
        if self.step.get(key, Conversation):
            return None
        leg = Leg(edit.at, edit.at, agents=[OPERATOR + edit.pool])
        if edit.handle:
            self._link(edit.space, edit.conversation_id, 0, leg, self._hashed(edit.space, [edit.handle]))
        self.step.put(key, Conversation(legs=[leg], route=route_of(self.keyring, key, edit.conversation_id)))
        return EpisodeState(
            f"{key}.0.0", edit.space, _begun(edit.conversation_id, OPERATOR + edit.pool, edit.at)
        )

    def _admit(
        self, key: str, conversation: Conversation, entry: Entry, episodes: dict[str, OpenEpisode]
    ) -> None:
        idle, at = timedelta(minutes=self.settings.cadence.idle_minutes), entry.timestamp
        count = self.step.tally.count
        handles = self._hashed(entry.space, entry.customer.handles() if entry.customer else [])
        number = conversation.leg_of(entry, list(handles), idle)
        if number is not None and conversation.legs[number].erased:
            conversation.legs[number].latest = max(conversation.legs[number].latest, at)
            conversation.transcript.skip(entry)
            count(Metric.ENTRIES_TOTAL, "erased")
            return
        row = sighting_key(self.keyring, key, entry)
        sightings = self.step.get(row, Sightings) or []
        if _is_repeat(entry, sightings, number, conversation, list(handles)):
            conversation.transcript.overhear(entry, self.models.masker)
            count(Metric.ENTRIES_TOTAL, "repeat")
            return
        conversation.check_room(number, entry, list(handles))
        # An entry that is not remembered is still masked, because it may ask for the next one's secret.
        taken = conversation.transcript.take(entry, self.models.masker)
        if number is None:
            number = len(conversation.legs)
            conversation.legs.append(Leg(at, at))
        elif entry.type != "message" and at > conversation.legs[number].latest + idle:
            # Vendors' events carry no time of their own, and one that comes late must not stretch the call.
            at = conversation.legs[number].latest
        conversation.entries += 1
        conversation.current, leg = number, conversation.legs[number]
        leg.started_at, leg.latest = min(leg.started_at, at), max(leg.latest, at)
        leg.note_naming(entry)
        if entry.type == "end":
            leg.ended_at = at
        self.step.put(row, [*sightings, (number, entry.timestamp.timestamp())])

        # An event is no turn, so it brings in no second agent.
        speaks = entry.type == "message" or not any(leg.agents)
        name = f"{key}.{number}.{leg.episode_for(entry.agent_id if speaks else None)}"
        agent_id = leg.agents[leg.agent] or DEFAULT
        agent = self.agents.of(entry.space, agent_id)
        if not agent.memory or entry.source in agent.never_write:
            count(Metric.ENTRIES_TOTAL, "switched_off")
            if not agent.memory:
                self._note_omission(name)
            return
        if leg.left and not handles:
            # Their profile was cleared, so this would be nobody's, and out of an erasure's reach.
            count(Metric.ENTRIES_TOTAL, "erased")
            return
        count(Metric.ENTRIES_TOTAL, "taken")
        for span in taken[1].spans if taken else ():
            count(Metric.MASKS_TOTAL, span.type)
        if handles and (leg.left or not handles.keys() <= set(leg.handles)):
            self._link(entry.space, entry.conversation_id, number, leg, handles)
        if not (leg.handles or leg.on_notice):
            leg.on_notice = True
            set_timer(DropAnonymous(key, number), self.settings.memory.anonymous_days, self.step)
        if entry.type == "identify" or (taken and entry.role == "system"):
            return

        if name not in episodes:
            state = self.step.get(episode_key(name), EpisodeState) or EpisodeState(
                name, entry.space, _begun(entry.conversation_id, agent_id, at), leg.owner
            )
            episodes[name] = OpenEpisode(state)
        episode = episodes[name]
        episode.extend(agent_id, entry.channel, at)
        episode.ended |= entry.type == "end"
        if taken and taken[0].text.strip():
            episode.add(taken[0], entry.visibility == "shared")

    def _note_omission(self, episode: str) -> None:
        """Memory was switched off midway. A replay could not tell which of the episode's entries to skip."""
        state = self.step.get(episode_key(episode), EpisodeState)
        if state and not state.redacted:
            state.redacted = True
            self.step.put(episode_key(episode), state)

    def _hashed(self, space: str, handles: list[str]) -> dict[str, str]:
        return {f"{h.partition(':')[0]}:{self.keyring.hash('handle', space, h)}": h for h in handles}

    def _link(self, space: str, conversation_id: str, number: int, leg: Leg, handles: dict[str, str]) -> None:
        leg.handles, leg.left = sorted({*leg.handles, *handles}), False
        self.step.send(Seen(space, conversation_id, number, leg.started_at, tuple(handles.values())))


def _begun(conversation_id: str, agent_id: str, at: datetime) -> Episode:
    return Episode(
        conversation_id=conversation_id, agent_id=agent_id, channel=None, started_at=at, ended_at=at
    )


def _is_repeat(
    entry: Entry, sightings: Sightings, leg: int | None, conversation: Conversation, handles: list[str]
) -> bool:
    """An anonymous entry's leg is a guess, so more than the leg counts for it."""
    if any(where == leg for where, _ in sightings):
        return True
    at = entry.timestamp.timestamp()
    if handles or not sightings:
        # A caller who came back under the same id may have several legs.
        return any(when == at and conversation.legs[where].is_of(handles) for where, when in sightings)
    if entry.entry_id and entry.source:
        return True  # A vendor never uses an id twice, but may resend it with the time of receipt.
    resent = entry.entry_id is None and entry.seq is not None
    return any(when == at or (resent and where == conversation.current) for where, when in sightings)
