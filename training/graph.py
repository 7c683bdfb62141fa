"""Builds int8 ONNX graphs whose result for a text does not depend on the other texts of its batch.

The usual int8 graph takes its scales from the whole input. These have fixed ones, measured on samples.
A batch holds texts of one length, so nothing is padded or masked, and each row of a value is one piece.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from wespoke_connectors.embedding.onnx import DIMENSIONS

HEADS = 12
_CONTRIB = "com.microsoft"
_PERCENTILE = 95
"""The share of samples whose values all fit a range. The others are clipped a little."""


class Linear(NamedTuple):
    """The names of int8 weights with a column for each output, each column's step, and the bias."""

    levels: str
    steps: str
    bias: str


class Graph:
    """Collects nodes. Each method returns the name of the value that it made.

    `ranges` has each linear layer's least and greatest input. Without it, the graph returns those inputs.
    """

    def __init__(self, ranges: Iterable[tuple[float, float]] | None = None) -> None:
        self.constants: list[TensorProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._ranges = None if ranges is None else iter(ranges)
        self._watched: list[str] = []

    def constant(self, value: ArrayLike) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def part(self, x: str, start: int, end: int, axis: int) -> str:
        return self.op("Slice", x, self.constant([start]), self.constant([end]), self.constant([axis]))

    def rows(self, x: str, width: int = DIMENSIONS) -> str:
        return self.op("Reshape", x, self.constant([-1, width]))

    def by_text(self, x: str, texts: str, width: int, output: str = "") -> str:
        """Rows as (text, piece, width). `texts` is an input with a row for each text."""
        shape = self.op("Concat", self.op("Shape", texts, end=1), self.constant([-1, width]), axis=0)
        return self.op("Reshape", x, shape, output=output)

    def linear(self, x: str, layer: Linear) -> str:
        if self._ranges is None:
            self._watched.append(x)
            return self.op(
                "DynamicQuantizeMatMul", x, layer.levels, layer.steps, "", layer.bias, domain=_CONTRIB
            )
        least, greatest = next(self._ranges)
        # Samples that have no context leave its layers with no range.
        size = (greatest - least or 1) / 255
        step, zero = self.constant(np.float32(size)), self.constant(np.uint8(round(-least / size)))
        inputs = self.op("QuantizeLinear", x, step, zero), layer.levels, step, layer.steps, zero
        return self.op("MatMulIntegerToFloat", *inputs, "", layer.bias, domain=_CONTRIB)

    def attend(self, query: str, key: str, value: str) -> str:
        """Takes (text, piece, width), and gives rows."""
        return self.rows(self.op("MultiHeadAttention", query, key, value, num_heads=HEADS, domain=_CONTRIB))

    def feed_forward(self, x: str, widen: Linear, narrow: Linear) -> str:
        return self.linear(self.op("Gelu", self.linear(x, widen), domain=_CONTRIB), narrow)

    def add_and_norm(self, x: str, y: str, weight: str, bias: str) -> str:
        # On rows, ONNX Runtime leaves these two apart. Its fused form is five times slower.
        return self.op("LayerNormalization", self.op("Add", x, y), weight, bias, epsilon=1e-12)

    def model(self, inputs: Mapping[str, tuple[int, Sequence[str | int]]], outputs: Mapping[str, int]) -> Any:
        """`inputs` gives each name's type and shape, and `outputs` each name's type."""
        declare = helper.make_tensor_value_info
        returned = dict.fromkeys(self._watched, TensorProto.FLOAT) or outputs
        used = {name for node in self._nodes for name in node.input}
        graph = helper.make_graph(
            self._nodes,
            "wespoke",
            [declare(name, *kind) for name, kind in inputs.items()],
            [declare(name, kind, None) for name, kind in returned.items()],
            [constant for constant in self.constants if constant.name in used],
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def calibrated(build: Callable[[Graph], Any], samples: Iterable[dict[str, NDArray[Any]]]) -> Any:
    """The model that `build` makes, with scales that suit the samples. Each sample is a batch of one."""
    session = onnxruntime.InferenceSession(build(Graph()).SerializeToString())
    seen = [[(x.min(initial=0), x.max(initial=0)) for x in session.run(None, one)] for one in samples]
    widest = np.percentile(np.abs(seen), _PERCENTILE, axis=0)
    return build(Graph((-below, above) for below, above in widest.tolist()))
