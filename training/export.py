"""Write a trained network as an int8 ONNX graph."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper
from torch import Tensor, nn

from training.corpus import ACTS, LABELS
from training.examples import Encoded
from training.graph import Graph, Linear, calibrated
from training.network import Heads, Layer, Network
from wespoke.extraction.local.decoding import FIRST_LABEL, FIRST_MODIFIER
from wespoke.extraction.local.tagger import FORMAT
from wespoke.extraction.local.windows import CONTEXT_PIECES
from wespoke_connectors.embedding.onnx import DIMENSIONS


def _constant(graph: Graph, value: Tensor) -> str:
    return graph.constant(value.detach().numpy())


def _int8(graph: Graph, layer: nn.Linear, outputs: slice = slice(None)) -> Linear:
    weight, bias = layer.weight[outputs], layer.bias[outputs]
    # With all eight bits, sums of products would overflow on x86 processors that lack VNNI.
    steps = weight.abs().amax(1) / 63
    levels = (weight / steps[:, None]).round().to(torch.int8).T.contiguous()
    return Linear(*(_constant(graph, part) for part in (levels, steps, bias)))


def _standard(graph: Graph, x: str) -> str:
    return graph.op("LayerNormalization", x, graph.constant(np.ones(DIMENSIONS, np.float32)))


def _marks(graph: Graph, network: Network, name: str) -> str:
    return graph.op("Gather", _constant(graph, network.marks.weight), graph.swapped(name, 2))


def _turn(graph: Graph, network: Network) -> str:
    states = graph.rows(graph.swapped("states"), network.from_states.in_features)
    states, marks = (
        graph.op("Cast", states, to=TensorProto.FLOAT),
        graph.rows(_marks(graph, network, "marks")),
    )
    return graph.op("Add", graph.linear(states, _int8(graph, network.from_states)), marks)


def _context(graph: Graph, network: Network) -> str:
    """Word vectors are kept two values to a byte."""
    levels, ids = network.levels.to(torch.uint8), graph.swapped("context", 2)
    packed = graph.op("Gather", _constant(graph, levels[:, ::2] * 16 + levels[:, 1::2]), ids)
    unpacked = graph.constant(np.stack(np.divmod(np.arange(256, dtype=np.float32), 16), 1) - 7.5)
    words = graph.op("Gather", unpacked, graph.op("Cast", packed, to=TensorProto.INT32))
    words = graph.op("Reshape", words, graph.constant([0, 0, DIMENSIONS]))
    words = graph.op("Mul", words, graph.op("Gather", _constant(graph, network.steps), ids))
    words = graph.linear(_standard(graph, words), _int8(graph, network.from_words))
    marks = _marks(graph, network, "context_marks")
    last = graph.constant([CONTEXT_PIECES])
    first = graph.op("Sub", last, graph.op("Shape", "context", start=1))
    places = graph.op("Slice", _constant(graph, network.places.weight[:, None]), first, last)
    previous = graph.op("Unsqueeze", graph.op("Cast", "previous", to=TensorProto.FLOAT), graph.constant([0]))
    previous = graph.linear(_standard(graph, previous), _int8(graph, network.from_previous))
    return graph.rows(graph.op("Concat", previous, graph.op("Sum", words, marks, places), axis=0))


def _layer(graph: Graph, x: str, context: str, layer: Layer) -> str:
    def add_and_norm(x: str, y: str, norm: nn.LayerNorm) -> str:
        return graph.add_and_norm(x, y, _constant(graph, norm.weight), _constant(graph, norm.bias))

    halves = [_int8(graph, layer.key_value, slice(start, start + DIMENSIONS)) for start in (0, DIMENSIONS)]
    key, value = graph.linears(graph.op("Concat", context, x, axis=0), halves)
    mixed = graph.attend(graph.linear(x, _int8(graph, layer.query)), key, value, "marks")
    x = add_and_norm(graph.linear(mixed, _int8(graph, layer.mix)), x, layer.mix_norm)
    widen, narrow = _int8(graph, layer.widen), _int8(graph, layer.narrow)
    return add_and_norm(graph.feed_forward(x, widen, narrow), x, layer.norm)


def _outputs(graph: Graph, x: str, heads: Heads) -> None:
    """Acts come as each piece's logits: a mean taken here would be rounded differently in a batch."""

    def head(layer: nn.Linear) -> str:
        logits = graph.op("Gemm", x, _constant(graph, layer.weight), _constant(graph, layer.bias), transB=1)
        return graph.by_text(logits, "marks", layer.out_features)

    logits = head(heads.pieces)
    flags = graph.op("Sigmoid", graph.part(logits, 0, FIRST_MODIFIER, 2))
    modifiers = graph.op("Softmax", graph.part(logits, FIRST_MODIFIER, FIRST_LABEL, 2))
    labels = graph.op("Softmax", graph.part(logits, FIRST_LABEL, FIRST_LABEL + len(LABELS), 2))
    graph.op("Concat", flags, modifiers, labels, axis=2, output="scores")
    graph.op("Identity", head(heads.acts), output="acts")


def _build(network: Network, graph: Graph) -> Any:
    x, context = _turn(graph, network), _context(graph, network)
    for layer in network.layers:
        x = _layer(graph, x, context, layer)
    _outputs(graph, x, network.heads)
    inputs = {
        "states": (TensorProto.FLOAT16, ["texts", "pieces", network.from_states.in_features]),
        "marks": (TensorProto.INT64, ["texts", "pieces"]),
        "context": (TensorProto.INT64, ["texts", "earlier"]),
        "context_marks": (TensorProto.INT64, ["texts", "earlier"]),
        "previous": (TensorProto.INT8, ["texts", DIMENSIONS]),
    }
    return graph.model(inputs, dict.fromkeys(("scores", "acts"), TensorProto.FLOAT))


def export(network: Network, samples: Sequence[Encoded], path: Path) -> None:
    """The network must be on the CPU. The samples set the int8 scales."""
    inputs = ({name: value[np.newaxis] for name, value in sample.inputs.items()} for sample in samples)
    model = calibrated(partial(_build, network), inputs)
    helper.set_model_props(model, {"format": FORMAT, "scheme": json.dumps({"labels": LABELS, "acts": ACTS})})
    onnx.save(model, path)
