"""The default embedder: all-MiniLM-L6-v2 as int8 ONNX, on the CPU."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from wespoke_connectors.embedding.base import Vectors
from wespoke_connectors.outage import Outage

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
_GRAPH = "onnx/model_quantized.onnx"
_MAX_TOKENS = 256
# Far more than _MAX_TOKENS can cover. It bounds the tokeniser's work and the size of the cache.
_MAX_CHARACTERS = 4000
_CACHED_TEXTS = 8192


def open_session(graph: Path) -> onnxruntime.InferenceSession:
    """Load an int8 graph that runs on its caller's thread. Threads may share the session."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])


def _model_file(folder: str | None, name: str) -> Path:
    if folder is not None:
        path = Path(folder, name)
        if not path.is_file():
            raise FileNotFoundError(f"{path} is missing: the model folder must be a copy of {MODEL}")
        return path

    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name)
    if isinstance(cached, str):
        return Path(cached)

    import httpx
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(MODEL, name))
    except (OSError, httpx.HTTPError) as error:
        raise Outage(
            f"cannot download {name} of {MODEL} from Hugging Face ({type(error).__name__}); "
            "allow that once, or configure a folder that holds a copy of the model"
        ) from error


class OnnxEmbedder:
    """Embeds the first 256 word pieces of each text, as sentence-transformers does.

    The model is downloaded once, unless `folder` holds a copy. After that the network is not used.
    """

    def __init__(self, folder: str | None = None) -> None:
        self._tokenizer = Tokenizer.from_file(str(_model_file(folder, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._session = open_session(_model_file(folder, _GRAPH))
        self._vector = lru_cache(_CACHED_TEXTS)(self._encode)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, whatever its companions. Safe to call from threads."""
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for row, text in enumerate(texts):
            # The model ignores case and outer spaces, so such variants share a cache entry.
            vectors[row] = self._vector(text[:_MAX_CHARACTERS].strip().lower())
        return vectors

    def _encode(self, text: str) -> Vectors:
        # One text a call: int8 scales are taken over the whole input, so companions would move the vector.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled: Vectors = self._session.run(None, inputs)[0][0].sum(axis=0)
        return pooled / np.float32(np.linalg.norm(pooled))
