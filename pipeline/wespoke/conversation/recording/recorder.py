"""Embeds what has been added to episodes, and stores as much of it as each agent's switches allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from wespoke.control.agents import Agents, AgentSettings
from wespoke.conversation.recording.episodes import Acts, EpisodeState, claim_text
from wespoke.conversation.timers import DropEpisodeAt, DropMessages, set_timer
from wespoke.memory.mentions import mentions, unquoted
from wespoke.memory.settings import MemorySettings
from wespoke.models import Models
from wespoke.stage import Step
from wespoke_connectors.embedding.base import Vectors
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import author_of
from wespoke_schemas.episode import Story
from wespoke_schemas.turn import Turn


class Addition(NamedTuple):
    state: EpisodeState
    turns: Sequence[Turn]
    claims: Sequence[Claim]
    acts: Acts = MappingProxyType({})

    def texts(self) -> list[str]:
        return [*(turn.text for turn in self.turns), *map(claim_text, self.claims)]


@dataclass(frozen=True)
class Recorder:
    settings: MemorySettings
    agents: Agents
    models: Models

    def record(self, additions: list[Addition], step: Step) -> None:
        """Calls the embedder once for all of them."""
        switches = [self.agents.of(state.space, author_of(state.episode)) for state, *_ in additions]
        allowed = list(map(_allowed, additions, switches))
        texts = [text for addition in allowed for text in addition.texts()]
        vectors = self.models.embedder.embed(texts) if texts else np.empty((0, 0), np.float32)
        start = 0
        for addition, agent in zip(allowed, switches, strict=True):
            end = start + len(addition.turns) + len(addition.claims)
            self._store(addition, agent, vectors[start:end], step)
            start = end

    def _store(self, addition: Addition, agent: AgentSettings, vectors: Vectors, step: Step) -> None:
        state, turns, claims, acts = addition
        if turns:
            days = 0 if "message" in agent.never_store else self.settings.message_days
            first = state.messages
            state.add_turns(turns, acts, vectors[: len(turns)], step, keep=days != 0)
            if days:
                set_timer(DropMessages(state.key, first, state.messages), days, step)
        if agent.retention_days:
            state.arrived_at = step.now
            set_timer(DropEpisodeAt(state.key, step.now), agent.retention_days, step)
        state.save(state.add_claims(claims, vectors[len(turns) :], step) if claims else {}, step)


def _allowed(addition: Addition, agent: AgentSettings) -> Addition:
    """A withheld claim takes with it the turns and the sentences of the episode that say the same."""
    if not agent.never_store:
        return addition
    state, turns, claims, acts = addition
    if "episode" in agent.never_store:
        state.retell(Story(outcome=state.episode.outcome))
    withheld = [claim for claim in claims if not agent.stores(claim)]
    kept = [unquoted(claim, withheld) for claim in claims if agent.stores(claim)]
    for claim in (claim for claim in claims if claim not in kept):
        state.unsay(claim.value)
        turns = [t for t in turns if t.entry_id != claim.evidence[-1] and not mentions(t.text, claim.value)]
    return Addition(state, turns, kept, acts)
