"""Takes one conversation's entries in: drops repeats, finds each entry's caller and agent, and masks it."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

from msgspec.structs import replace

from wespoke.conversation.episodes import EpisodeState
from wespoke.conversation.legs import Conversation, Leg
from wespoke.conversation.timers import DropAnonymous, set_timer
from wespoke.deployment import Keyring
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke_schemas.commands import Seen
from wespoke_schemas.entry import DEFAULT, Entry
from wespoke_schemas.episode import Episode
from wespoke_schemas.memory import episode_key
from wespoke_schemas.turn import Turn

if TYPE_CHECKING:
    from wespoke.masking.masker import Masker

Sightings = list[tuple[int, float]]
"""The leg and the timestamp of each entry taken under one entry id. Only a reused id has more than one."""


def conversation_key(keyring: Keyring, space: str, conversation_id: str) -> str:
    return keyring.hash("conversation", space, conversation_id)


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
    masker: "Masker"
    step: Step

    def admit(self, batch: list[Entry]) -> list[OpenEpisode]:
        """The episodes that a batch adds to, with their new turns. Raw text goes no further."""
        space, conversation_id = batch[0].space, batch[0].conversation_id
        key = conversation_key(self.keyring, space, conversation_id)
        conversation = self.step.get(key, Conversation) or Conversation()
        idle = timedelta(minutes=self.settings.cadence.idle_minutes)
        episodes: dict[str, OpenEpisode] = {}
        for entry in batch:
            handles = self._hashed_handles(entry)
            number = conversation.leg_of(entry, list(handles), idle)
            if number is not None and conversation.legs[number].erased:
                conversation.legs[number].latest = max(conversation.legs[number].latest, entry.timestamp)
                if entry.seq is not None:
                    conversation.transcript.next_seq = max(conversation.transcript.next_seq, entry.seq + 1)
                continue
            place = len(conversation.legs) if number is None else number
            if self._is_repeat(key, entry, place, conversation.current):
                continue
            if number is None:
                number = self._start_leg(key, conversation, entry)
            leg = conversation.legs[number]
            conversation.current = number
            leg.started_at, leg.latest = (
                min(leg.started_at, entry.timestamp),
                max(leg.latest, entry.timestamp),
            )
            if entry.type == "end":
                leg.ended_at = entry.timestamp
            if not handles.keys() <= set(leg.handles):
                leg.handles = sorted({*leg.handles, *handles})
                self.step.send(Seen(space, conversation_id, number, leg.started_at, tuple(handles.values())))

            taken = conversation.transcript.take(entry, self.masker)
            if entry.type == "identify" or (taken and entry.role == "system"):
                continue
            episode = self._episode(f"{key}.{number}.{leg.episode_for(entry.agent_id)}", leg, entry, episodes)
            episode.ended |= entry.type == "end"
            if taken and taken[0].text.strip():
                episode.add(taken[0], entry.visibility == "shared")
        self.step.put(key, conversation)
        return list(episodes.values())

    def _hashed_handles(self, entry: Entry) -> dict[str, str]:
        handles = entry.customer.handles() if entry.customer else []
        return {f"{h.partition(':')[0]}:{self.keyring.hash('handle', entry.space, h)}": h for h in handles}

    def _is_repeat(self, key: str, entry: Entry, leg: int, current: int) -> bool:
        """Remembers the entry if it is not. An anonymous entry's leg is a guess, so more counts for it."""
        at, numbered = entry.timestamp.timestamp(), entry.entry_id is None and entry.seq is not None
        if entry.entry_id:
            mark = self.keyring.hash(entry.type, entry.entry_id)
        else:
            # A chat history is resent with new times, but with the same numbers.
            place = f"#{entry.seq}" if numbered else str(at)
            handles = entry.customer.handles() if entry.customer and entry.type != "message" else []
            mark = self.keyring.hash(entry.type, place, entry.role or "", entry.text, *handles)
        row = f"{key}/seen/{mark}"
        sightings = self.step.get(row, Sightings) or []
        for where, when in sightings:
            if where == leg or (entry.customer is None and (when == at or (numbered and where == current))):
                return True
        self.step.put(row, [*sightings, (leg, at)])
        return False

    def _start_leg(self, key: str, conversation: Conversation, entry: Entry) -> int:
        conversation.legs.append(Leg(entry.timestamp, entry.timestamp))
        number = len(conversation.legs) - 1
        if entry.customer is None:
            set_timer(DropAnonymous(key, number), self.settings.memory.anonymous_days, self.step)
        return number

    def _episode(self, key: str, leg: Leg, entry: Entry, episodes: dict[str, OpenEpisode]) -> OpenEpisode:
        at, agent_id = entry.timestamp, leg.agents[leg.agent] or DEFAULT
        if key not in episodes:
            state = self.step.get(episode_key(key), EpisodeState)
            if state is None:
                episode = Episode(
                    conversation_id=entry.conversation_id,
                    agent_id=agent_id,
                    channel=entry.channel,
                    started_at=at,
                    ended_at=at,
                )
                state = EpisodeState(key, entry.space, episode, leg.owner)
            episodes[key] = OpenEpisode(state)
        state = episodes[key].state
        state.episode = replace(
            state.episode,
            agent_id=agent_id,
            channel=state.episode.channel or entry.channel,
            started_at=min(state.episode.started_at, at),
            ended_at=max(state.episode.ended_at, at),
        )
        return episodes[key]
