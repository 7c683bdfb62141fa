"""Takes one conversation's entries in: drops repeats, finds each entry's caller and agent, and masks it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from wespoke.control.agents import Agents
from wespoke.conversation.admission.admitted import OpenEpisode
from wespoke.conversation.admission.legs import Conversation, Leg, conversation_key
from wespoke.conversation.admission.repeats import Sightings, is_repeat, sighting_key
from wespoke.conversation.recording.episodes import EpisodeState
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
        if is_repeat(entry, sightings, number, conversation, list(handles)):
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
