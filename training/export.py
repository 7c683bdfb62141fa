"""Write a trained network as an int8 ONNX graph for one window at a time.

The graph is built by hand, because PyTorch's exporter leaves masks and shape arithmetic that one
unpadded window does not need, and cannot spare the last layer from working on the context.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from training.corpus import ACTS, LABELS
from training.network import Network
from wespoke.extraction.local.decoding import FIRST_LABEL, FIRST_MODIFIER
from wespoke.extraction.local.tagger import FORMAT

_POSITIONS = 160
_CONTRIB = "com.microsoft"


class _Graph:
    """Collects nodes. Each method returns the name of the value that it made."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Tensor | ArrayLike) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def linear(self, x: str, layer: nn.Linear, factor: float = 1.0) -> str:
        weight = layer.weight * factor
        # With all eight bits, sums of products would overflow on x86 processors that lack VNNI.
        steps = weight.abs().amax(1) / 63
        levels = (weight / steps[:, None]).round().to(torch.int8).T.contiguous()
        weights = self.constant(levels), self.constant(steps), "", self.constant(layer.bias * factor)
        return self.op("DynamicQuantizeMatMul", x, *weights, domain=_CONTRIB)

    def head(self, x: str, layer: nn.Linear) -> str:
        return self.op("Gemm", x, self.constant(layer.weight), self.constant(layer.bias), transB=1)

    def add_and_norm(self, x: str, y: str, norm: nn.LayerNorm) -> str:
        weights = self.constant(norm.weight), self.constant(norm.bias)
        return self.op("LayerNormalization", self.op("Add", x, y), *weights, epsilon=norm.eps)

    def layer(self, queries: str, x: str, layer: Any) -> str:
        attention = layer.attention.self
        heads, size = attention.num_attention_heads, attention.attention_head_size
        by_head = self.constant([-1, heads, size])

        def split(value: str, order: list[int]) -> str:
            return self.op("Transpose", self.op("Reshape", value, by_head), perm=order)

        query = split(self.linear(queries, attention.query, size**-0.5), [1, 0, 2])
        key = split(self.linear(x, attention.key), [1, 2, 0])
        value = split(self.linear(x, attention.value), [1, 0, 2])
        mixed = self.op("MatMul", self.op("Softmax", self.op("MatMul", query, key)), value)
        mixed = self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), self.constant([0, -1]))
        output = layer.attention.output
        x = self.add_and_norm(self.linear(mixed, output.dense), queries, output.LayerNorm)
        inner = self.op("Gelu", self.linear(x, layer.intermediate.dense), domain=_CONTRIB)
        return self.add_and_norm(self.linear(inner, layer.output.dense), x, layer.output.LayerNorm)

    def embeddings(self, network: Network) -> str:
        levels = network.levels.to(torch.uint8)
        packed = self.op("Gather", self.constant(levels[:, ::2] * 16 + levels[:, 1::2]), "ids")
        unpacked = self.constant(np.stack(np.divmod(np.arange(256, dtype=np.float32), 16), 1) - 7.5)
        words = self.op("Gather", unpacked, self.op("Cast", packed, to=TensorProto.INT32))
        words = self.op(
            "Mul", self.op("Flatten", words), self.op("Gather", self.constant(network.steps), "ids")
        )
        stock = network.encoder.embeddings
        marks = self.constant(network.marks.weight + stock.token_type_embeddings.weight[0])
        positions = self.constant(stock.position_embeddings.weight[:_POSITIONS])
        positions = self.op("Slice", positions, self.constant([0]), self.op("Shape", "ids"))
        marked = self.op("Add", words, self.op("Gather", marks, "marks"))
        return self.add_and_norm(marked, positions, stock.LayerNorm)

    def outputs(self, x: str, network: Network) -> None:
        logits = self.head(x, network.piece_head)

        def columns(start: int, end: int) -> str:
            return self.op("Slice", logits, self.constant([start]), self.constant([end]), self.constant([1]))

        flags = self.op("Sigmoid", columns(0, FIRST_MODIFIER))
        modifiers = self.op("Softmax", columns(FIRST_MODIFIER, FIRST_LABEL))
        labels = self.op("Softmax", columns(FIRST_LABEL, FIRST_LABEL + len(LABELS)))
        self.op("Concat", flags, modifiers, labels, axis=1, output="scores")
        self.op("Sigmoid", self.head(self.op("ReduceMean", x, axes=[0]), network.act_head), output="acts")


def export(network: Network, path: Path) -> None:
    """The network must be a BERT, on the CPU, built with `small`."""
    graph = _Graph()
    x = graph.embeddings(network)
    *lower, top = network.encoder.encoder.layer
    for layer in lower:
        x = graph.layer(x, x, layer)
    tagged = graph.op("Slice", x, "first", graph.constant([_POSITIONS]))
    graph.outputs(graph.layer(tagged, x, top), network)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [length])
        for name, length in (("ids", "pieces"), ("marks", "pieces"), ("first", 1))
    ]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("scores", "acts")]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "tagger", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=9,
    )
    helper.set_model_props(model, {"format": FORMAT, "scheme": json.dumps({"labels": LABELS, "acts": ACTS})})
    onnx.save(model, path)
