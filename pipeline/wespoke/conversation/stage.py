"""The conversation stage: batches of raw entries in; masked memories and observations out."""

from collections.abc import Iterator, Sequence

from msgspec import Raw, json
from msgspec.structs import asdict, replace

from wespoke.conversation.admission import Admission, OpenEpisode, Sightings, conversation_key
from wespoke.conversation.episodes import EpisodeState, claim_text
from wespoke.conversation.handover import hand_over, hand_over_end, take_back
from wespoke.conversation.legs import Conversation, Leg
from wespoke.conversation.timers import DropAnonymous, DropMessages, due_timers, set_timer
from wespoke.conversation.transcript import Transcript
from wespoke.deployment import Keyring
from wespoke.extraction.base import Batch
from wespoke.models import Models
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke_connectors.embedding.base import Vectors
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import Assign, ConversationCommand, Extracted
from wespoke_schemas.entry import Entry
from wespoke_schemas.memory import episode_key, message_key
from wespoke_schemas.topics import Topic
from wespoke_schemas.turn import Turn


class ConversationStage:
    """The only writer of a conversation's claims, so it alone moves them when their owner changes."""

    name = "conversation"
    inbox = Topic.CONVERSATION_COMMANDS
    state = Topic.CONVERSATIONS
    decoder = json.Decoder(ConversationCommand)

    def __init__(self, settings: Settings, keyring: Keyring, models: Models) -> None:
        self._settings, self._keyring, self._models = settings, keyring, models

    def expected_seq(self, step: Step, space: str, conversation_id: str) -> int:
        conversation = step.get(conversation_key(self._keyring, space, conversation_id), Conversation)
        return conversation.transcript.next_seq if conversation else 0

    def take_in(self, batches: list[list[Entry]], step: Step) -> None:
        """Masks, extracts and embeds. A batch is one conversation's entries, in order; one batch for each."""
        if not batches:
            return
        admission = Admission(self._settings, self._keyring, self._models.masker, step)
        episodes = [episode for batch in batches for episode in admission.admit(batch)]
        claims = self._extract(episodes, step)
        turns = [[turn for run in e.runs for turn in run.turns if turn.role != "tool"] for e in episodes]
        texts = [
            [*(t.text for t in said), *map(claim_text, found)]
            for said, found in zip(turns, claims, strict=True)
        ]
        for episode, said, found, vectors in zip(episodes, turns, claims, self._embed(texts), strict=True):
            self._record(episode.state, said, found, vectors, step)

    def _extract(self, episodes: list[OpenEpisode], step: Step) -> list[list[Claim]]:
        """Each episode's new claims. Takes one round, unless an episode changes its visibility midway."""
        claims: list[list[Claim]] = [[] for _ in episodes]
        for round_ in range(max((len(episode.runs) for episode in episodes), default=0)):
            due = [
                (e.state, e.runs[round_], c)
                for e, c in zip(episodes, claims, strict=True)
                if round_ < len(e.runs)
            ]
            batches = [Batch(run.turns, _saved(state.extractor), run.shared) for state, run, _ in due]
            for (state, run, found), result in zip(due, self._models.extract(batches), strict=True):
                state.extractor = Raw(result.state)
                if self._settings.llm.model:
                    hand_over(state, run, result, self._settings.llm.max_entries, step)
                    continue
                state.episode = replace(state.episode, **asdict(result.story))
                found += [claim for claim in result.claims if run.shared or claim.kind != "resource"]
        for episode in episodes:
            if episode.ended and episode.state.handed_over:
                hand_over_end(episode.state, step)
        return claims

    def _embed(self, groups: list[list[str]]) -> Iterator[Vectors]:
        """One call of the model for all conversations."""
        vectors, start = self._models.embed([text for group in groups for text in group]), 0
        for group in groups:
            yield vectors[start : start + len(group)]
            start += len(group)

    def _record(
        self, state: EpisodeState, turns: list[Turn], claims: list[Claim], vectors: Vectors, step: Step
    ) -> None:
        days, first = self._settings.memory.message_days, state.messages
        if turns:
            state.add_turns(turns, vectors[: len(turns)], step, keep=days != 0)
            if days:
                set_timer(DropMessages(state.key, first, state.messages), days, step)
        state.save(state.add_claims(claims, vectors[len(turns) :], step) if claims else {}, step)

    def apply(self, commands: Sequence[ConversationCommand], step: Step) -> None:
        for command in commands:
            if isinstance(command, Extracted):
                take_back(command, self._models, step)
                continue
            key = conversation_key(self._keyring, command.space, command.conversation_id)
            conversation = step.get(key, Conversation)
            if conversation is None or conversation.legs[command.leg].erased:
                continue
            leg = conversation.legs[command.leg]
            if isinstance(command, Assign):
                if leg.owner == command.owner:
                    continue
                leg.owner = command.owner
                for episode in _episodes(key, command.leg, leg, step):
                    episode.move(command.owner, step)
            else:
                _empty(key, conversation, command.leg, step)
                leg.erased, leg.latest = True, max(leg.latest, command.at)
            step.put(key, conversation)

        for timer in due_timers(step):
            if isinstance(timer, DropAnonymous):
                _drop_anonymous(timer, step)
            else:
                for number in range(timer.start, timer.stop):
                    step.publish(Topic.MEMORIES, message_key(timer.episode, number), None)


def _saved(state: Raw) -> bytes | None:
    return None if bytes(state) == b"null" else bytes(state)


def _episodes(key: str, number: int, leg: Leg, step: Step) -> list[EpisodeState]:
    states = (step.get(episode_key(f"{key}.{number}.{n}"), EpisodeState) for n in range(len(leg.agents)))
    return [state for state in states if state]


def _empty(key: str, conversation: Conversation, number: int, step: Step) -> None:
    """Deletes all that a leg said. Its hashed handles and its times remain."""
    leg = conversation.legs[number]
    for episode in _episodes(key, number, leg, step):
        episode.delete(step)
    for row, sightings in step.scan(f"{key}/seen/", Sightings):
        others = [sighting for sighting in sightings if sighting[0] != number]
        if not others:
            step.delete(row)
        elif others != sightings:
            step.put(row, others)
    leg.owner, leg.agents, leg.agent = None, [], 0
    if not any(other.agents for other in conversation.legs):
        conversation.transcript = Transcript(next_seq=conversation.transcript.next_seq)


def _drop_anonymous(timer: DropAnonymous, step: Step) -> None:
    key = timer.conversation
    conversation = step.get(key, Conversation)
    if conversation is None or conversation.legs[timer.leg].handles:
        return
    if any(
        episode.has_resources for episode in _episodes(key, timer.leg, conversation.legs[timer.leg], step)
    ):
        return
    _empty(key, conversation, timer.leg, step)
    if len(conversation.legs) == 1:
        step.delete(key)
    else:
        step.put(key, conversation)
