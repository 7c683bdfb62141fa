"""The trained model that finds spans, gists and acts in a turn."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from wespoke.extraction.local.decoding import Scheme, Scores, decode
from wespoke.extraction.local.tags import Tags
from wespoke.extraction.local.windows import Said, Window, Windower
from wespoke_connectors.embedding.onnx import open_session

SHIPPED = Path(__file__).parent / "model"
GRAPH, TOKENIZER = "tagger.onnx", "tokenizer.json"
FORMAT = "1"
_CACHED_WINDOWS = 2048


class Tagger:
    """Tags one turn at a time, so that no turn's result depends on another conversation.

    `folder` holds a model that `make train` wrote. Safe to call from threads.
    """

    def __init__(self, folder: Path = SHIPPED) -> None:
        for name in (GRAPH, TOKENIZER):
            if not (folder / name).is_file():
                raise FileNotFoundError(f"{folder / name} is missing: `make train` writes a tagger's folder")
        self._session = open_session(folder / GRAPH)
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("format") != FORMAT:
            raise ValueError(f"{folder / GRAPH} is not a tagger of format {FORMAT}: train it again")
        self._scheme = Scheme(**json.loads(metadata["scheme"]))
        self._windower = Windower(Tokenizer.from_file(str(folder / TOKENIZER)))
        self._scores = lru_cache(_CACHED_WINDOWS)(self._run)

    def tag(self, turn: Said, before: Sequence[Said] = ()) -> Tags:
        """Tag a turn, given the turns before it, oldest first."""
        pieces, windows = self._windower.cut(turn, before)
        scores, acts = self._scores(windows[0])
        for window in windows[1:]:
            more_scores, more_acts = self._run(window)
            scores, acts = np.concatenate([scores, more_scores]), np.maximum(acts, more_acts)
        return decode(self._scheme, pieces, scores, acts)

    def _run(self, window: Window) -> tuple[Scores, Scores]:
        inputs = {
            "ids": np.array(window.ids, np.int64),
            "marks": np.array(window.marks, np.int64),
            "first": np.array([window.first], np.int64),
        }
        scores, acts = self._session.run(None, inputs)
        return scores[1:-1], acts[0]
