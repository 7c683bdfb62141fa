"""Takes one conversation's entries in: drops repeats, finds each entry's caller and agent, and masks it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from wespoke.control.agents import Agents
from wespoke.conversation.admission.admitted import OpenEpisode
from wespoke.conversation.admission.histories import is_fresh, place_in_history
from wespoke.conversation.admission.legs import (
    Conversation,
    Leg,
    conversation_key,
    episode_name,
    has_vendors_id,
)
from wespoke.conversation.admission.repeats import Sightings, is_repeat, sighting_key
from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.conversation.routes import route_of
from wespoke.conversation.timers import DropAnonymous, set_timer
from wespoke.deployment import Keyring
from wespoke.identity.resolve import kind_of
from wespoke.masking.masker import MaskingError, Span
from wespoke.models import Models
from wespoke.monitoring.metrics import Metric
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.commands import OPERATOR, Edit, Seen
from wespoke_schemas.entry import DEFAULT, Customer, Entry
from wespoke_schemas.episode import Episode
from wespoke_schemas.memory import episode_key
from wespoke_schemas.turn import Turn


class _Placed(NamedTuple):
    leg: int
    at: datetime
    turn: Turn | None
    spans: tuple[Span, ...]


class Admission:
    """Lasts for one step."""

    def __init__(
        self, settings: Settings, keyring: Keyring, models: Models, agents: Agents, step: Step
    ) -> None:
        self._keyring, self._models, self._step = keyring, models, step
        self._idle = timedelta(minutes=settings.cadence.idle_minutes)
        self._anonymous_days = settings.memory.anonymous_days
        self._agent = cache(agents.of)
        self._handles = cache(partial(_handles_of, keyring))
        self.refused: list[tuple[Entry, str]] = []
        """Entries past a limit, or that could not be masked, and why. They leave no trace."""

    def admit(self, batch: list[Entry]) -> list[OpenEpisode]:
        """The episodes that a batch adds to, with their new turns. Raw text goes no further."""
        key = conversation_key(self._keyring, batch[0].space, batch[0].conversation_id)
        conversation = self._step.get(key, Conversation) or Conversation(
            route=route_of(self._keyring, key, batch[0].conversation_id)
        )
        episodes: dict[str, OpenEpisode] = {}
        self._step.tally.observe(Metric.BATCH_ENTRIES, len(batch))
        verdicts: dict[datetime, bool] = {}

        def fresh(at: datetime) -> bool:
            if at not in verdicts:
                verdicts[at] = is_fresh(batch, at, partial(self._is_held, key))
            return verdicts[at]

        for entry in batch:
            try:
                placed = self._place(key, conversation, entry, fresh)
            except (BadInput, MaskingError) as error:
                self.refused.append((entry, str(error)))
                continue
            if placed:
                self._remember(key, conversation.legs[placed.leg], entry, placed, episodes)
        self._step.put(key, conversation)
        return list(episodes.values())

    def admit_edit(self, edit: Edit) -> EpisodeState | None:
        """An edit is a conversation of its own, so merges, splits and erasures reach it like any other."""
        space, name, agent_id = edit.space, edit.conversation_id, OPERATOR + edit.pool
        key = conversation_key(self._keyring, space, name)
        if self._step.get(key, Conversation):
            return None
        leg = Leg(edit.at, edit.at, agents=[agent_id])
        if edit.handle:
            self._link(space, name, 0, leg, _hashed(self._keyring, space, [edit.handle]))
        self._step.put(key, Conversation(legs=[leg], route=route_of(self._keyring, key, name)))
        return EpisodeState(episode_name(key, 0, 0), space, _begun(name, agent_id, edit.at))

    def _place(
        self, key: str, conversation: Conversation, entry: Entry, fresh: Callable[[datetime], bool]
    ) -> _Placed | None:
        """Finds the entry's leg and masks it. None if it is a repeat, or its caller has been erased."""
        handles, at = list(self._handles(entry.space, entry.customer)), entry.timestamp.astimezone(UTC)
        number = conversation.leg_of(entry, handles, self._idle)
        row = sighting_key(self._keyring, key, entry)
        found = self._step.get(row, Sightings)
        if number is not None and (leg := conversation.legs[number]).erased:
            leg.latest = max(leg.latest, at)
            leg.note_place(entry)
            conversation.transcript.skip(entry)
            if found is None and has_vendors_id(entry):
                self._step.put(row, [])
            self._count("erased")
            return None
        place = place_in_history(entry)
        resent = place is not None and conversation.was_erased_at(place, handles) and not fresh(at)
        if resent or (found == [] and has_vendors_id(entry)):
            conversation.transcript.follow(entry, self._models.masker, forget=True)
            self._count("erased")
            return None
        sightings = found or []
        if is_repeat(entry, sightings, number, conversation, handles):
            conversation.transcript.overhear(entry, self._models.masker)
            self._count("repeat")
            return None
        conversation.check_room(number, entry, handles)
        # An entry that is not remembered is still masked, because it may ask for the next one's secret.
        turn, masked = conversation.transcript.take(entry, self._models.masker) or (None, None)
        number, at = conversation.add(entry, number, self._idle)
        self._step.put(row, [*sightings, (number, entry.timestamp.timestamp())])
        return _Placed(number, at, turn, masked.spans if masked else ())

    def _is_held(self, key: str, entry: Entry) -> bool:
        return bool(self._step.get(sighting_key(self._keyring, key, entry), Sightings))

    def _remember(
        self, key: str, leg: Leg, entry: Entry, placed: _Placed, episodes: dict[str, OpenEpisode]
    ) -> None:
        """Shows any new handle to the identity stage, and adds the turn to its agent's episode."""
        number, at, turn, spans = placed
        handles = self._handles(entry.space, entry.customer)
        # An event is no turn, so it brings in no second agent.
        speaks = entry.type == "message" or not any(leg.agents)
        name = episode_name(key, number, leg.episode_for(entry.agent_id if speaks else None))
        agent_id = leg.agents[leg.agent] or DEFAULT
        agent = self._agent(entry.space, agent_id)
        if not agent.memory or entry.source in agent.never_write:
            self._count("switched_off")
            if not agent.memory:
                self._note_omission(name)
            return
        if leg.left and not handles:
            # Their profile was cleared, so this would be nobody's, and out of an erasure's reach.
            self._count("erased")
            return
        self._count("taken")
        for span in spans:
            self._step.tally.count(Metric.MASKS_TOTAL, span.type)
        if handles and (leg.left or not handles.keys() <= set(leg.handles)):
            self._link(entry.space, entry.conversation_id, number, leg, handles)
        if not (leg.handles or leg.on_notice):
            leg.on_notice = True
            set_timer(DropAnonymous(key, number), self._anonymous_days, self._step)
        if entry.type == "identify" or (turn and turn.role == "system"):
            return

        if name not in episodes:
            state = self._step.get(episode_key(name), EpisodeState) or EpisodeState(
                name, entry.space, _begun(entry.conversation_id, agent_id, at), leg.owner
            )
            episodes[name] = OpenEpisode(state)
        episode = episodes[name]
        episode.extend(agent_id, entry.channel, at)
        episode.ended |= entry.type == "end"
        if turn and turn.text.strip():
            episode.add(turn, entry.visibility == "shared")

    def _count(self, outcome: str) -> None:
        self._step.tally.count(Metric.ENTRIES_TOTAL, outcome)

    def _note_omission(self, episode: str) -> None:
        """Memory was switched off midway. A replay could not tell which of the episode's entries to skip."""
        state = self._step.get(episode_key(episode), EpisodeState)
        if state and not state.redacted:
            state.redacted = True
            self._step.put(episode_key(episode), state)

    def _link(self, space: str, conversation_id: str, number: int, leg: Leg, handles: dict[str, str]) -> None:
        leg.handles, leg.left = sorted({*leg.handles, *handles}), False
        self._step.send(Seen(space, conversation_id, number, leg.started_at, tuple(handles.values())))


def _handles_of(keyring: Keyring, space: str, customer: Customer | None) -> dict[str, str]:
    return _hashed(keyring, space, customer.handles() if customer else [])


def _hashed(keyring: Keyring, space: str, handles: list[str]) -> dict[str, str]:
    """The handles, by the form in which a leg keeps them."""
    return {f"{kind_of(handle)}:{keyring.hash('handle', space, handle)}": handle for handle in handles}


def _begun(conversation_id: str, agent_id: str, at: datetime) -> Episode:
    return Episode(
        conversation_id=conversation_id, agent_id=agent_id, channel=None, started_at=at, ended_at=at
    )
