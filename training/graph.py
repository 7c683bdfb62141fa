"""Builds int8 ONNX graphs whose result for a text does not depend on the other texts of its batch.

The usual int8 graph takes its scales from the whole input. These have fixed ones, measured on samples.
A batch holds texts of one length, so nothing is padded or masked, and each row of a value is one piece:
every text's first, then every text's second. In that order, attention reads each head where it lies.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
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
_SHARES = 4
"""The further columns that each outlier gets."""

Reach = NDArray[np.float32]
"""How far each column of a value goes below and above zero in each sample: (sample, 2, column)."""


class Linear(NamedTuple):
    """The names of int8 weights with a column for each output, each column's step, and the bias."""

    levels: str
    steps: str
    bias: str


class Graph:
    """Collects nodes. Each method returns the name of the value that it made.

    `reaches` has one for each linear layer's input. Without it, the graph returns those inputs.
    """

    def __init__(self, reaches: Iterable[Reach] | None = None) -> None:
        self.constants: list[TensorProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._reaches = None if reaches is None else iter(reaches)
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

    def swapped(self, x: str, rank: int = 3, output: str = "") -> str:
        """With its first two axes exchanged."""
        return self.op("Transpose", x, perm=[1, 0, *range(2, rank)], output=output)

    def _by_piece(self, x: str, texts: str, width: int, parts: int = 1) -> str:
        count = self.op("Mul", self.op("Shape", texts, end=1), self.constant([parts]))
        return self.op(
            "Reshape", x, self.op("Concat", self.constant([-1]), count, self.constant([width]), axis=0)
        )

    def by_text(self, x: str, texts: str, width: int, output: str = "") -> str:
        """Rows as (text, piece, width). `texts` is an input with a row for each text."""
        return self.swapped(self._by_piece(x, texts, width), output=output)

    def linear(self, x: str, layer: Linear, outliers: int = 0) -> str:
        return self.linears(x, [layer], outliers)[0]

    def linears(self, x: str, layers: Sequence[Linear], outliers: int = 0) -> list[str]:
        """Each layer's output for the same input.

        The few columns of `x` that reach furthest can be left out of its range, which makes the steps finer
        for all the others. What is then clipped off those `outliers` is shared among a few more columns.
        """
        if self._reaches is None:
            self._watched.append(x)
            return [
                self.op("DynamicQuantizeMatMul", x, levels, steps, "", bias, domain=_CONTRIB)
                for levels, steps, bias in layers
            ]
        reach = next(self._reaches)
        columns = np.argsort(-reach.max(axis=(0, 1)))
        below, above = np.percentile(reach[..., columns[outliers:]].max(axis=2), _PERCENTILE, axis=0)
        # Samples that have no context leave its layers with no range.
        size = (below + above or 1) / 255
        level = round(below / size)
        step, zero = self.constant(np.float32(size)), self.constant(np.uint8(level))
        rounded = self.op("QuantizeLinear", x, step, zero)
        if outliers:
            copied = self.constant(columns[:outliers].repeat(_SHARES))
            values = self.op("Gather", x, copied, axis=1)
            ends = (self.constant(np.float32((end - level) * size)) for end in (0, 255))
            excess = self.op("Sub", values, self.op("Clip", values, *ends))
            shares = self.op("QuantizeLinear", excess, self.constant(np.float32(size * _SHARES)), zero)
            rounded = self.op("Concat", rounded, shares, axis=1)
            layers = [
                Linear(self.op("Concat", levels, self.op("Gather", levels, copied), axis=0), steps, bias)
                for levels, steps, bias in layers
            ]
        return [
            self.op("MatMulIntegerToFloat", rounded, levels, step, steps, zero, "", bias, domain=_CONTRIB)
            for levels, steps, bias in layers
        ]

    def attend(self, query: str, key: str, value: str, texts: str) -> str:
        """Quicker than ONNX Runtime's own attention, which first copies each head out."""
        width = DIMENSIONS // HEADS
        query, key, value = (self._by_piece(x, texts, width, HEADS) for x in (query, key, value))
        product = partial(self.op, "FusedMatMul", transBatchB=1, domain=_CONTRIB)
        weights = self.op("Softmax", product(query, key, transBatchA=1, transB=1, alpha=width**-0.5))
        return self.rows(self.swapped(product(weights, value)))

    def feed_forward(self, x: str, widen: Linear, narrow: Linear, outliers: int = 0) -> str:
        wide = self.op("Gelu", self.linear(x, widen, outliers), domain=_CONTRIB)
        return self.linear(wide, narrow, outliers)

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
    seen = [[_reach(x.reshape(-1, x.shape[-1])) for x in session.run(None, one)] for one in samples]
    return build(Graph(map(np.stack, zip(*seen, strict=True))))


def _reach(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.stack([-rows.min(axis=0, initial=0), rows.max(axis=0, initial=0)])
