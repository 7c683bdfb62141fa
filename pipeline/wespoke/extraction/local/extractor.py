"""The default extractor."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from wespoke.extraction.base import Batch, Extraction
from wespoke.extraction.episode.plot import Plot, Reading, advance
from wespoke.extraction.episode.story import tell
from wespoke.extraction.local.dialogue import Dialogue, settle
from wespoke.extraction.local.settings import SHIPPED
from wespoke.extraction.local.tagger import InContext, Tagger
from wespoke.extraction.local.tags import Tags
from wespoke.extraction.local.windows import CONTEXT_CHARACTERS, CONTEXT_TURNS, Said
from wespoke_connectors.embedding.base import Vectors
from wespoke_connectors.embedding.onnx import Ids, OnnxEmbedder, States
from wespoke_connectors.embedding.packing import pack
from wespoke_schemas.turn import Turn

_HAS_A_TOPIC = frozenset(("issue", "request", "ask", "broken"))
CHARACTERS_A_SHARE = 120_000
"""The encoder's states for this much text take about 70 MB, and are held until it is tagged."""


class _State(msgspec.Struct, omit_defaults=True, tag_field="version", tag=1):
    before: tuple[Said, ...] = ()
    dialogue: Dialogue = msgspec.field(default_factory=Dialogue)
    plot: Plot = msgspec.field(default_factory=Plot)


class LocalExtractor:
    """Tags each turn with a small trained model, and settles the tags into claims and a story.

    One pass of `encoder` over a turn serves the tagger, the topics and search.
    `folder` holds a retrained tagger.
    """

    def __init__(self, encoder: OnnxEmbedder, folder: str | Path | None = None) -> None:
        self._encoder = encoder
        self._tagger = Tagger(encoder, Path(folder or SHIPPED))

    def extract(self, batches: Sequence[Batch]) -> list[Extraction]:
        """One extraction for each batch, as `Extractor` describes."""
        return [extraction for share in _shares(batches) for extraction in self._extract(share)]

    def _extract(self, batches: Sequence[Batch]) -> list[Extraction]:
        """Each model runs on all the turns before the next one starts, so that its weights stay cached."""
        states = [msgspec.json.decode(b.state, type=_State) if b.state else _State() for b in batches]
        kept: dict[Ids, States] = {}
        texts = [turn.text for batch in batches for turn in batch.turns if _spoken(turn)]
        vectors = self._encoder.embed(texts, kept)
        packed = iter(pack(vectors))
        said = [one for both in zip(batches, states, strict=True) for one in _in_context(*both, packed)]
        read = zip(self._tagger.tag(said, kept), vectors, strict=True)
        return [_extraction(batch, state, read) for batch, state in zip(batches, states, strict=True)]


def _spoken(turn: Turn) -> bool:
    """Only these turns go through the models."""
    return turn.role != "tool"


def _shares(batches: Sequence[Batch]) -> Iterator[Sequence[Batch]]:
    start = characters = 0
    for end, batch in enumerate(batches, 1):
        characters += sum(len(turn.text) for turn in batch.turns)
        if characters >= CHARACTERS_A_SHARE or end == len(batches):
            yield batches[start:end]
            start, characters = end, 0


def _in_context(batch: Batch, state: _State, vectors: Iterator[bytes]) -> Iterator[InContext]:
    """Each spoken turn, with those before it. Moves `state.before` on."""
    for turn in batch.turns:
        if turn.after_gap:
            state.before = ()
        if _spoken(turn):
            by_caller = turn.role == "customer"
            yield Said(by_caller, turn.text), state.before
            # Only the last turn's vector is read again, and the state should stay small.
            earlier = [Said(said.by_caller, said.text) for said in state.before[1 - CONTEXT_TURNS :]]
            state.before = (*earlier, Said(by_caller, turn.text[-CONTEXT_CHARACTERS:], next(vectors)))


def _extraction(batch: Batch, state: _State, read: Iterator[tuple[Tags, Vectors]]) -> Extraction:
    readings = []
    for turn in batch.turns:
        if turn.after_gap:
            state.dialogue.forget_context()
        readings.append(_reading(state, turn, batch.shared, *next(read)) if _spoken(turn) else Reading())
        state.plot = advance(state.plot, turn, readings[-1])
    claims = [claim for reading in readings for claim in reading.claims]
    acts = [reading.acts for reading in readings]
    return Extraction(claims, tell(state.plot), msgspec.json.encode(state), acts)


def _reading(state: _State, turn: Turn, shared: bool, tags: Tags, vector: Vectors) -> Reading:
    claims = [claim for claim in settle(state.dialogue, turn, tags) if shared or claim.kind != "resource"]
    has_topic = turn.role == "customer" and bool(tags.gists or tags.acts & _HAS_A_TOPIC)
    return Reading(tags.acts, tags.gists, claims, vector if has_topic else None)
