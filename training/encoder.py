"""Write the graph that runs the embedder's weights: python -m training.encoder

It holds no weights, only their places in the published file. Unlike that file's own graph, it can take
a batch without changing any vector, and it also returns the states that the tagger reads. Its scales come
from the training data, so writing it again moves every vector a little.
"""

import random
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto
from onnx.external_data_helper import set_external_data
from tokenizers import Tokenizer

from training import corpus
from training.graph import Graph, Linear, calibrated
from wespoke_connectors.embedding.onnx import DIMENSIONS, GRAPH, WEIGHTS, published_files

DEPTH = 6
TAPPED = (1, 3, 5)
"""The layers whose outputs the tagger reads, counted from 0. Others would need a new tagger."""
_SAMPLES = 2000
_OUTLIERS = 2
"""In the feed-forward layers, a column or two reach several times as far as the rest."""


class _Bert:
    """The model's layers, over the published graph's weights."""

    def __init__(self, published: Any, graph: Graph) -> None:
        self._graph = graph
        graph.constants += published.initializer
        # A matrix has no telling name, but the node that uses it has.
        self._matrices = {node.name: node.input[1] for node in published.node if "MatMul" in node.op_type}

    def embeddings(self) -> str:
        graph = self._graph
        first, length = graph.constant([0]), graph.op("Shape", "ids", start=1)
        places = graph.op("Slice", "embeddings.position_ids", first, length, graph.constant([1]))
        words = self._table("word", graph.swapped("ids", 2))
        words = graph.op("Add", words, self._table("position", graph.swapped(places, 2)))
        return self._add_and_norm(graph.rows(words), self._table("token_type", first), "embeddings")

    def layer(self, x: str, name: str) -> str:
        graph = self._graph
        three = [self._linear(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        query, key, value = graph.linears(x, three)
        mixed = graph.attend(query, key, value, "ids")
        mixed = graph.linear(mixed, self._linear(f"{name}.attention.output.dense"))
        x = self._add_and_norm(mixed, x, f"{name}.attention.output")
        widen, narrow = self._linear(f"{name}.intermediate.dense"), self._linear(f"{name}.output.dense")
        return self._add_and_norm(graph.feed_forward(x, widen, narrow, _OUTLIERS), x, f"{name}.output")

    def _linear(self, name: str) -> Linear:
        path = name.replace(".", "/").replace("layer/", "layer.")
        levels = self._matrices[f"/{path}/MatMul_quant"]
        return Linear(levels, levels.replace("_quantized", "_scale"), f"{name}.bias")

    def _add_and_norm(self, x: str, y: str, name: str) -> str:
        return self._graph.add_and_norm(x, y, f"{name}.LayerNorm.weight", f"{name}.LayerNorm.bias")

    def _table(self, name: str, rows: str) -> str:
        weight = f"embeddings.{name}_embeddings.weight"
        levels = self._graph.op("Gather", f"{weight}_quantized", rows)
        return self._graph.op("DequantizeLinear", levels, f"{weight}_scale", f"{weight}_zero_point")


def _build(published: Any, graph: Graph) -> Any:
    bert = _Bert(published, graph)
    x, tapped = bert.embeddings(), []
    for number in range(DEPTH):
        x = bert.layer(x, f"encoder.layer.{number}")
        if number in TAPPED:
            tapped.append(graph.op("Cast", x, to=TensorProto.FLOAT16))
    graph.by_text(x, "ids", DIMENSIONS, output="top")
    graph.by_text(graph.op("Concat", *tapped, axis=1), "ids", len(TAPPED) * DIMENSIONS, output="states")
    inputs = {"ids": (TensorProto.INT64, ["texts", "pieces"])}
    return graph.model(inputs, {"top": TensorProto.FLOAT, "states": TensorProto.FLOAT16})


def _leave_weights_in(file: bytes, model: Any) -> None:
    for tensor in model.graph.initializer:
        if len(tensor.raw_data) >= 4 * DIMENSIONS:
            set_external_data(tensor, WEIGHTS, file.index(tensor.raw_data), len(tensor.raw_data))
            tensor.ClearField("raw_data")


def main() -> None:
    vocabulary, weights = published_files()
    tokenizer, published = Tokenizer.from_file(str(vocabulary)), onnx.load(weights).graph
    tokenizer.no_padding()
    files = sorted(Path(__file__).with_name("data").glob("*.txt"))
    texts = [turn.text for file in files for turns in corpus.read(file)[0] for turn in turns]
    chosen = random.Random(0).sample(texts, _SAMPLES)
    samples = ({"ids": np.array([tokenizer.encode(text).ids])} for text in chosen)
    model = calibrated(partial(_build, published), samples)
    _leave_weights_in(weights.read_bytes(), model)
    GRAPH.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
