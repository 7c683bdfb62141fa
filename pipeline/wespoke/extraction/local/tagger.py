"""The trained model that finds spans, gists and acts in a turn."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wespoke.extraction.local.decoding import Scheme, Scores, decode
from wespoke.extraction.local.settings import GRAPH, SHIPPED
from wespoke.extraction.local.tags import Tags
from wespoke.extraction.local.windows import Said, Window, Windower
from wespoke_connectors.embedding.batching import Recent, in_batches
from wespoke_connectors.embedding.onnx import DIMENSIONS, Ids, OnnxEmbedder, States, open_session

FORMAT = "2"
_CACHED_WINDOWS = 2048

InContext = tuple[Said, Sequence[Said]]
"""A turn, and the turns before it, oldest first."""
_Scored = tuple[Scores, Scores]


def inputs_of(windows: Sequence[Window], states: Sequence[States]) -> dict[str, NDArray[Any]]:
    """The model's inputs, by name, for windows of one shape."""
    previous = b"".join(window.previous or bytes(DIMENSIONS) for window in windows)
    return {
        "states": np.array(states),
        "marks": np.array([window.marks for window in windows], np.int64),
        "context": np.array([window.context for window in windows], np.int64),
        "context_marks": np.array([window.context_marks for window in windows], np.int64),
        "previous": np.frombuffer(previous, np.int8).reshape(-1, DIMENSIONS),
    }


class Tagger:
    """A few layers on top of the embedder's pass over a turn. Safe to call from threads.

    `folder` holds a model that `make train` wrote.
    """

    def __init__(self, encoder: OnnxEmbedder, folder: Path = SHIPPED) -> None:
        graph = folder / GRAPH
        if not graph.is_file():
            raise FileNotFoundError(f"{graph} is missing: `make train` writes a tagger's folder")
        try:
            self._session = open_session(graph)
        except Exception:  # ONNX Runtime's errors have no base class of their own.
            raise OSError(f"{graph} is damaged: train it again") from None
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("format") != FORMAT:
            raise OSError(f"{graph} is not a tagger of format {FORMAT}: train it again")
        self._scheme = Scheme(**json.loads(metadata["scheme"]))
        self._encoder, self._windower = encoder, Windower(encoder)
        self._recent = Recent[Window, _Scored](_CACHED_WINDOWS)

    def tag(self, turns: Sequence[InContext], kept: Mapping[Ids, States]) -> list[Tags]:
        """Each turn's tags, whatever its companions. Pieces whose states are `kept` take no further pass."""

        def compute(new: list[Window]) -> dict[Window, _Scored]:
            return in_batches(partial(self._run, kept), new, Window.shape, self._encoder.map)

        cuts = [self._windower.cut(*turn) for turn in turns]
        scored = iter(self._recent.results([window for _, windows in cuts for window in windows], compute))
        tags = []
        for pieces, windows in cuts:
            scores, acts = next(scored)
            for _ in windows[1:]:
                more_scores, more_acts = next(scored)
                scores, acts = np.concatenate([scores, more_scores]), np.maximum(acts, more_acts)
            tags.append(decode(self._scheme, pieces, scores, acts))
        return tags

    def _run(self, kept: Mapping[Ids, States], windows: list[Window]) -> list[_Scored]:
        missing = list({window.ids for window in windows if window.ids not in kept})
        found = dict(zip(missing, self._encoder.states(missing), strict=True))
        states = [found[window.ids] if window.ids in found else kept[window.ids] for window in windows]
        scores, acts = self._session.run(None, inputs_of(windows, states))
        # Copies, so that a cached window does not hold its whole batch.
        return [(own[1:-1].copy(), logits.sum(axis=0)) for own, logits in zip(scores, acts, strict=True)]
