"""The conversation stage: batches of raw entries in; masked memories and observations out."""

from collections.abc import Sequence

from msgspec import Raw, json

from wespoke.control.agents import Agents
from wespoke.conversation.admission.admit import Admission
from wespoke.conversation.admission.admitted import OpenEpisode, Run
from wespoke.conversation.admission.legs import Conversation, conversation_key
from wespoke.conversation.handover import hand_over, hand_over_end, hand_over_redaction, take_back
from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.conversation.recording.recorder import Addition, Recorder
from wespoke.conversation.removal import drop_episode, episodes_of, erase_leg, on_timer
from wespoke.conversation.timers import due_timers
from wespoke.deployment import Keyring
from wespoke.extraction.base import Batch, Extraction
from wespoke.extraction.pooled import PooledExtractor
from wespoke.models import Models
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import Assign, ConversationCommand, DropEpisode, Edit, EraseLeg, Extracted
from wespoke_schemas.entry import Entry
from wespoke_schemas.memory import episode_key
from wespoke_schemas.topics import Topic


class ConversationStage:
    """The only writer of a conversation's claims, so it alone moves them when their owner changes."""

    name = "conversation"
    inbox = Topic.CONVERSATION_COMMANDS
    state = Topic.CONVERSATIONS
    decoder = json.Decoder(ConversationCommand)

    def __init__(self, settings: Settings, keyring: Keyring, models: Models, agents: Agents) -> None:
        self._settings, self._keyring, self._models, self._agents = settings, keyring, models, agents
        self._recorder = Recorder(settings.memory, agents, models)
        self._extractor = PooledExtractor(lambda batches: models.extractor.extract(batches))

    def expected_seq(self, step: Step, space: str, conversation_id: str) -> int:
        conversation = step.get(conversation_key(self._keyring, space, conversation_id), Conversation)
        return conversation.transcript.next_seq if conversation else 0

    def take_in(self, batches: list[list[Entry]], step: Step) -> list[tuple[Entry, str]]:
        """Masks, extracts and embeds. A batch is one conversation's entries, in order; one batch for each.

        Returns the entries that it refused, each with the cause.
        """
        admission = self._admission(step)
        self.learn([episode for batch in batches for episode in admission.admit(batch)], step)
        return admission.refused

    def learn(self, episodes: list[OpenEpisode], step: Step) -> None:
        """Extracts from turns that are already masked, and records them."""
        self._extract(episodes, step)
        self._recorder.record([Addition(e.state, e.messages(), e.claims, e.acts) for e in episodes], step)

    def _admission(self, step: Step) -> Admission:
        return Admission(self._settings, self._keyring, self._models, self._agents, step)

    def _extract(self, episodes: list[OpenEpisode], step: Step) -> None:
        """Takes one round, unless an episode changes its visibility midway."""
        for round_ in range(max((len(episode.runs) for episode in episodes), default=0)):
            due = [(episode, episode.runs[round_]) for episode in episodes if round_ < len(episode.runs)]
            batches = [Batch(run.turns, episode.state.extractor_state, run.shared) for episode, run in due]
            for (episode, run), result in zip(due, self._extractor.extract(batches), strict=True):
                episode.state.extractor = Raw(result.state)
                episode.acts.update(zip(run.turns, result.acts, strict=False))
                episode.claims += self._settle(episode.state, run, result, step)
        for episode in episodes:
            if episode.ended and episode.state.handed_over:
                hand_over_end(episode.state, step)

    def _settle(self, state: EpisodeState, run: Run, result: Extraction, step: Step) -> list[Claim]:
        """The claims to record now. With an LLM, the local ones wait for its word."""
        if self._settings.llm.model:
            agent = self._agents.of(state.space, state.episode.agent_id)
            return hand_over(state, run, result, agent, self._settings.llm.max_entries, step)
        state.retell(result.story)
        return [claim for claim in result.claims if run.shared or claim.kind != "resource"]

    def apply(self, commands: Sequence[ConversationCommand], step: Step) -> None:
        for command in commands:
            if isinstance(command, Assign | EraseLeg):
                self._change_leg(command, step)
            elif isinstance(command, Extracted):
                self._recorder.record(take_back(command, step), step)
            elif isinstance(command, Edit):
                if state := self._admission(step).admit_edit(command):
                    self._recorder.record([Addition(state, [], command.claims)], step)
            elif state := step.get(episode_key(command.key), EpisodeState):
                if isinstance(command, DropEpisode):
                    drop_episode(state, step)
                else:
                    state.redact(command, step)
                    hand_over_redaction(state, step)
        for timer in due_timers(step):
            on_timer(timer, step)

    def _change_leg(self, command: Assign | EraseLeg, step: Step) -> None:
        key = conversation_key(self._keyring, command.space, command.conversation_id)
        conversation = step.get(key, Conversation)
        if conversation is None or (leg := conversation.legs[command.leg]).erased:
            return
        if isinstance(command, EraseLeg):
            erase_leg(key, conversation, command.leg, command.at, step)
        elif leg.owner != command.owner and not leg.left:
            leg.owner = command.owner
            for episode in episodes_of(key, conversation, command.leg, step):
                episode.move(command.owner, step)
        step.put(key, conversation)
