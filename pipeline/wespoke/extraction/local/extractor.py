"""The default extractor."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from wespoke.extraction.base import Batch, Extraction
from wespoke.extraction.episode.plot import Plot, Reading, advance
from wespoke.extraction.episode.story import tell
from wespoke.extraction.local.dialogue import Dialogue, settle
from wespoke.extraction.local.tagger import SHIPPED, Tagger
from wespoke.extraction.local.windows import CONTEXT_CHARACTERS, CONTEXT_TURNS, Said
from wespoke_connectors.embedding.base import Embedder
from wespoke_schemas.turn import Turn

_HAS_A_TOPIC = frozenset(("issue", "request", "ask", "broken"))


class _State(msgspec.Struct, omit_defaults=True, tag_field="version", tag=1):
    before: tuple[Said, ...] = ()
    dialogue: Dialogue = msgspec.field(default_factory=Dialogue)
    plot: Plot = msgspec.field(default_factory=Plot)


class LocalExtractor:
    """Tags each turn with a small trained model, and settles the tags into claims and a story.

    `embedder` gives all-MiniLM-L6-v2 vectors, for topics. `folder` holds a retrained tagger.
    """

    def __init__(self, embedder: Embedder, folder: str | Path | None = None) -> None:
        self._embedder = embedder
        self._tagger = Tagger(Path(folder or SHIPPED))

    def extract(self, batches: Sequence[Batch]) -> list[Extraction]:
        """One extraction for each batch, as `Extractor` describes."""
        return [self._extract(batch) for batch in batches]

    def _extract(self, batch: Batch) -> Extraction:
        state = msgspec.json.decode(batch.state, type=_State) if batch.state else _State()
        readings = []
        for turn in batch.turns:
            readings.append(self._read(state, turn, batch.shared))
            state.plot = advance(state.plot, turn, readings[-1])
        claims = [claim for reading in readings for claim in reading.claims]
        acts = [reading.acts for reading in readings]
        return Extraction(claims, tell(state.plot), msgspec.json.encode(state), acts)

    def _read(self, state: _State, turn: Turn, shared: bool) -> Reading:
        if turn.after_gap:
            state.before = ()
            state.dialogue.forget_context()
        if turn.role == "tool":
            return Reading()
        by_caller = turn.role == "customer"
        tags = self._tagger.tag(Said(by_caller, turn.text), state.before)
        state.before = (*state.before, Said(by_caller, turn.text[-CONTEXT_CHARACTERS:]))[-CONTEXT_TURNS:]
        claims = [claim for claim in settle(state.dialogue, turn, tags) if shared or claim.kind != "resource"]
        has_topic = by_caller and bool(tags.gists or tags.acts & _HAS_A_TOPIC)
        vector = self._embedder.embed([turn.text])[0] if has_topic else None
        return Reading(tags.acts, tags.gists, claims, vector)
