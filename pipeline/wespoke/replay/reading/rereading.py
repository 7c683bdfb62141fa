"""An episode's turns once more, ready for the extractor; and those that its masked messages give."""

import re
from dataclasses import dataclass, field
from typing import Literal

from msgspec import json
from msgspec.structs import asdict, replace

from wespoke.conversation.admission.admitted import OpenEpisode
from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.masking.masker import Masker
from wespoke.masking.state import MaskState
from wespoke_connectors.tables import Tables
from wespoke_schemas.claim import Claim
from wespoke_schemas.entry import Role
from wespoke_schemas.episode import Story
from wespoke_schemas.memory import Memory
from wespoke_schemas.topics import Topic
from wespoke_schemas.turn import MaskedText, Turn

_PLACEHOLDER = re.compile(r"(<[A-Z][A-Z0-9_]*>)")
_memory = json.Decoder(Memory)


@dataclass
class Rereading:
    source: Literal["input", "messages"]
    original: EpisodeState
    messages: dict[str, Memory]
    """By key, each with the `entry_id` of its turn here. The replay keeps no others, and keeps these keys."""
    kept_claims: list[Claim] = field(default_factory=list)

    def __post_init__(self) -> None:
        original = self.original
        untold = replace(original.episode, **asdict(Story()))
        self.episode = OpenEpisode(
            EpisodeState(original.key, original.space, untold, original.owner), ended=True
        )

    @property
    def has_every_message(self) -> bool:
        return 0 < len(self.messages) == self.original.messages

    @property
    def turns(self) -> int:
        return sum(len(run.turns) for run in self.episode.runs)


def messages_of(tables: Tables, episode: str) -> dict[str, Memory]:
    return {key: _memory.decode(record) for key, record in tables.scan(Topic.MEMORIES, f"{episode}/m/")}


def claims_of(tables: Tables, episode: str) -> dict[int, Claim]:
    rows = tables.scan(Topic.CONVERSATIONS, f"{episode}/c/")
    return {int(key.rpartition("/")[2]): json.decode(record, type=Claim) for key, record in rows}


def from_messages(tables: Tables, original: EpisodeState, masker: Masker) -> Rereading | None:
    """None if a message is gone, or if any turn was shared: a message does not say whether it was.

    The text is masked again, since the new settings may hide more. Claims from tool traces are kept.
    """
    rereading = Rereading("messages", original, messages_of(tables, original.key))
    if not rereading.has_every_message or original.shared or original.has_resources:
        return None
    state: MaskState | None = MaskState()
    for message in rereading.messages.values():
        role = message.role or "agent"
        text, state = _masked_again(masker, state, role, message.text)
        speaker = _masked_again(masker, None, role, message.speaker)[0] if message.speaker else None
        turn = Turn(message.entry_id or "", role, text, message.at, speaker)
        rereading.episode.add(replace(turn, offset_minutes=message.offset_minutes), shared=False)
    said = {message.entry_id for message in rereading.messages.values()}
    claims = claims_of(tables, original.key).values()
    rereading.kept_claims = [claim for claim in claims if said.isdisjoint(claim.evidence)]
    return rereading


def _masked_again(
    masker: Masker, state: MaskState | None, role: Role, text: str
) -> tuple[MaskedText, MaskState | None]:
    """Up to its first placeholder an episode is as it was said. From there on the state is None.

    The masker would take a placeholder for a cue, or its question for still open, and hide harmless words.
    So each stretch between placeholders is then masked with no context.
    """
    parts = _PLACEHOLDER.split(text)
    if state is not None and len(parts) == 1:
        masked, after = masker.mask(state, role, text)
        return masked.text, after
    parts[::2] = [masker.mask(MaskState(), role, part)[0].text for part in parts[::2]]
    return MaskedText("".join(parts)), None
