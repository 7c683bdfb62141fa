"""What admission hands to the extractor: episodes, each with its new masked turns."""

from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from wespoke.conversation.recording.episodes import EpisodeState
from wespoke_schemas.claim import Claim
from wespoke_schemas.turn import Turn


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
    claims: list[Claim] = field(default_factory=list)
    """With `acts`, what the extractor has found in the runs."""
    acts: dict[Turn, frozenset[str]] = field(default_factory=dict)

    def messages(self) -> list[Turn]:
        return [turn for run in self.runs for turn in run.turns if turn.role != "tool"]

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
