"""A Presidio recogniser of people and places, on a DistilBERT tagger that runs in NumPy."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from presidio_analyzer import LocalRecognizer, RecognizerResult
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from wespoke.masking import kinds
from wespoke.masking.text.everyday_words import TALK
from wespoke.masking.text.number_words import MONTHS, VALUES
from wespoke_connectors.hub import model_file

Matrix = NDArray[np.float32]

_KINDS = {"PER": kinds.NAME, "LOC": kinds.ADDRESS}
_WINDOW = 128
"""Word pieces in one pass. A fixed window keeps the time linear."""
_OVERLAP = 16


class NameRecognizer(LocalRecognizer):
    """Reports `NAME` and `ADDRESS`. The model's files are fetched, if need be, when this is made."""

    def __init__(self, model: str) -> None:
        self._model = model
        super().__init__(supported_entities=[kinds.NAME, kinds.ADDRESS])

    def load(self) -> None:
        source = Path(self._model) if Path(self._model).is_dir() else self._model
        fetch = partial(model_file, source, setting="masking.ner_model")
        config = json.loads(fetch("config.json").read_text(encoding="utf-8"))
        if config.get("model_type") != "distilbert" or "id2label" not in config:
            raise ValueError(f"masking.ner_model: {self._model} is not a DistilBERT token classifier")
        self._layers, self._heads = config["n_layers"], config["n_heads"]
        self._labels = [_KINDS.get(config["id2label"][str(n)][2:]) for n in range(len(config["id2label"]))]
        self._weights = load_file(fetch("model.safetensors"))
        self._tokenizer = Tokenizer.from_file(str(fetch("tokenizer.json")))
        self._tokenizer.no_truncation()

    def analyze(self, text: str, entities: list[str], nlp_artifacts: Any = None) -> list[RecognizerResult]:
        return [RecognizerResult(kind, start, end, 0.85) for start, end, kind in self._words(_cased(text))]

    def _words(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Each word with a piece that the model takes for a person or a place."""
        encoding = self._tokenizer.encode(text)
        ids, offsets = encoding.ids, encoding.offsets
        done = 0
        for first in range(1, max(2, len(ids) - 1 - _OVERLAP), _WINDOW - _OVERLAP):
            window = ids[first : min(first + _WINDOW, len(ids) - 1)]
            labels = self._label([ids[0], *window, ids[-1]])[1:-1]
            for (start, end), label in zip(offsets[first : first + _WINDOW], labels, strict=False):
                if (kind := self._labels[label]) and end > done:
                    while start > done and text[start - 1].isalpha():
                        start -= 1
                    while end < len(text) and text[end].isalpha():
                        end += 1
                    done = end
                    yield start, end, kind

    def _label(self, ids: list[int]) -> list[int]:
        weights = self._weights
        states = weights["distilbert.embeddings.word_embeddings.weight"][ids]
        states = states + weights["distilbert.embeddings.position_embeddings.weight"][: len(ids)]
        states = self._norm(states, "distilbert.embeddings.LayerNorm")
        for number in range(self._layers):
            layer = f"distilbert.transformer.layer.{number}"
            states = self._norm(states + self._attend(states, f"{layer}.attention"), f"{layer}.sa_layer_norm")
            inner = self._linear(states, f"{layer}.ffn.lin1")
            inner *= 0.5 * (1 + np.tanh(0.7978846 * inner * (1 + 0.044715 * inner * inner)))
            states = self._norm(
                states + self._linear(inner, f"{layer}.ffn.lin2"), f"{layer}.output_layer_norm"
            )
        return [int(label) for label in self._linear(states, "classifier").argmax(axis=1)]

    def _attend(self, states: Matrix, name: str) -> Matrix:
        query, key, value = (
            self._linear(states, f"{name}.{part}_lin").reshape(len(states), self._heads, -1).swapaxes(0, 1)
            for part in "qkv"
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[2] ** 0.5
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed = (shares / shares.sum(axis=2, keepdims=True)) @ value
        return self._linear(mixed.swapaxes(0, 1).reshape(states.shape), f"{name}.out_lin")

    def _linear(self, states: Matrix, name: str) -> Matrix:
        result: Matrix = states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return result

    def _norm(self, states: Matrix, name: str) -> Matrix:
        scaled = (states - states.mean(axis=1, keepdims=True)) / np.sqrt(
            states.var(axis=1, keepdims=True) + 1e-12
        )
        result: Matrix = scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return result


def _cased(text: str) -> str:
    """The model relies on capitals, which speech recognisers and hurried typists leave out."""
    if not text.islower():
        return text
    return " ".join(
        word if word in TALK or word in VALUES or word in MONTHS or not word.isascii() else word.capitalize()
        for word in text.split(" ")
    )
