"""The default embedder: all-MiniLM-L6-v2 as int8 ONNX, on the CPU. The tagger reads the same pass."""

import re
import threading
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from wespoke_connectors.embedding.base import Vectors
from wespoke_connectors.embedding.batching import Map, Recent, in_batches
from wespoke_connectors.hub import model_file

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
GRAPH = Path(__file__).with_name("encoder.onnx")
"""`training/encoder.py` writes it. It finds its weights by their places in the published file."""
WEIGHTS = "onnx/model_quantized.onnx"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS_CRC = 3746372616
KEPT_PIECES = 96
"""`embed` hands on the states of texts up to this long."""
_MAX_PIECES = 254
# Far more than _MAX_PIECES can cover. It bounds the tokeniser's work and the size of the cache.
_MAX_CHARACTERS = 4000
_CACHED_VECTORS = 8192
_CACHED_PIECES = 50_000
_IN_QUOTES = re.compile(r'(\s*)["“]([^"“”]*+)["”]?\s*')
"""The closing mark may have been cut off with the end of a long text."""

Ids = tuple[int, ...]
States = NDArray[np.float16]
"""Several layers' outputs side by side: a row for an opening mark, each piece, and a closing mark."""


def published_files(folder: str | None = None) -> tuple[Path, Path]:
    """The tokeniser and the weights. They are downloaded once, unless `folder` holds a copy."""
    source = MODEL if folder is None else Path(folder)
    find = partial(model_file, source, setting="embedding.folder", revision=_REVISION)
    return find("tokenizer.json"), find(WEIGHTS)


def open_session(graph: Path, weights: bytes = b"") -> onnxruntime.InferenceSession:
    """Load a graph that runs on its caller's thread. Threads may share the session."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if weights:
        options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxEmbedder:
    """Embeds the first 256 word pieces of each text, as sentence-transformers does.

    `map_` runs its batches. Safe to call from threads.
    """

    def __init__(self, folder: str | None = None, map_: Map = map) -> None:
        vocabulary, file = published_files(folder)
        weights = file.read_bytes()
        if zlib.crc32(weights) != _WEIGHTS_CRC:
            raise OSError(f"{file} is damaged, or is not the {WEIGHTS} of {MODEL}")
        self._session = open_session(GRAPH, weights)
        self._tokenizer = Tokenizer.from_file(str(vocabulary))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.opening, self.closing = self._tokenizer.encode("").ids
        self.map = map_
        self.split = cached(LRUCache(_CACHED_PIECES, lambda pieces: len(pieces) + 10), str, threading.Lock())(
            self._split
        )
        self._vectors = Recent[str, Vectors](_CACHED_VECTORS)

    def _split(self, text: str) -> Encoding:
        """The text's word pieces, with no marks around them."""
        # Some exports quote every turn, and the tagger would take that for somebody else's words.
        if quoted := _IN_QUOTES.fullmatch(text):
            text = f"{quoted[1]} {quoted[2]}"
        # The vocabulary's curly apostrophe is rare in what the model learned from.
        return self._tokenizer.encode(text.replace("’", "'"), add_special_tokens=False)

    def embed(self, texts: Sequence[str], kept: dict[Ids, States] | None = None) -> Vectors:
        """One row of unit length for each text, whatever its companions.

        The states of short texts that took a pass are added to `kept`.
        """

        def run(batch: list[Ids]) -> list[Vectors]:
            top, states = self._run(batch)
            if kept is not None and len(batch[0]) <= KEPT_PIECES:
                kept.update(zip(batch, states, strict=True))
            return [pooled / np.sqrt(pooled @ pooled) for pooled in top.sum(axis=1)]

        def compute(new: list[str]) -> dict[str, Vectors]:
            pieces = {text: tuple(self.split(text).ids[:_MAX_PIECES]) for text in new}
            vectors = in_batches(run, pieces.values(), lambda ids: (len(ids),), self.map)
            return {text: vectors[ids] for text, ids in pieces.items()}

        rows = self._vectors.results([text[:_MAX_CHARACTERS] for text in texts], compute)
        return np.array(rows, np.float32).reshape(-1, DIMENSIONS)

    def states(self, batch: Sequence[Ids]) -> list[States]:
        """For runs of pieces that all have one length."""
        return list(self._run(batch)[1]) if batch else []

    def _run(self, batch: Sequence[Ids]) -> tuple[Vectors, States]:
        ids = np.array([(self.opening, *pieces, self.closing) for pieces in batch], np.int64)
        top, states = self._session.run(None, {"ids": ids})
        return top, states
