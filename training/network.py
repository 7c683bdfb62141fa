"""The tagger as a PyTorch module: a few layers over the embedder's states, and two heads."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.corpus import ACTS, LABELS
from training.encoder import TAPPED
from training.examples import Inputs
from wespoke.extraction.local.decoding import FIRST_LABEL
from wespoke.extraction.local.windows import CONTEXT_PIECES, MARKS
from wespoke_connectors.embedding.onnx import DIMENSIONS

if TYPE_CHECKING:
    from training.teacher import Teacher

DEPTH = 3
INNER_WIDTH = 768


class Outputs(NamedTuple):
    """Logits for each piece and for each window's acts, and the states that they were read from."""

    pieces: Tensor
    acts: Tensor
    states: Tensor


def to_four_bits(table: Tensor) -> tuple[Tensor, Tensor]:
    """Levels 0 to 15 and a step for each row, such that a row is about (levels - 7.5) * step."""
    # This step gives the least squared error for normally distributed values.
    steps = 0.335 * table.pow(2).mean(1, keepdim=True).sqrt().clamp(min=1e-8)
    return (table / steps + 7.5).round().clamp(0, 15), steps


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(*reversed(weight.shape))
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


class Heads(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pieces = nn.Linear(DIMENSIONS, FIRST_LABEL + len(LABELS))
        self.acts = nn.Linear(DIMENSIONS, len(ACTS))

    def forward(self, states: Tensor, present: Tensor) -> Outputs:
        pooled = (states * present.unsqueeze(-1)).sum(1) / present.sum(1, keepdim=True)
        return Outputs(self.pieces(states).float(), self.acts(pooled).float(), states.float())


class Layer(nn.Module):
    """A BERT layer, narrowed to its strongest inner units. It reads the context, but never changes it."""

    def __init__(self, bert: Any, inner_width: int) -> None:
        super().__init__()
        bert = deepcopy(bert)
        attention, widen, narrow = bert.attention.self, bert.intermediate.dense, bert.output.dense
        self.heads, self.query = attention.num_attention_heads, attention.query
        key, value = attention.key, attention.value
        self.key_value = _linear(torch.cat([key.weight, value.weight]), torch.cat([key.bias, value.bias]))
        self.mix, self.mix_norm = bert.attention.output.dense, bert.attention.output.LayerNorm
        kept = (widen.weight.norm(dim=1) * narrow.weight.norm(dim=0)).topk(inner_width).indices
        self.widen = _linear(widen.weight[kept], widen.bias[kept])
        self.narrow, self.norm = _linear(narrow.weight[:, kept], narrow.bias), bert.output.LayerNorm
        self.dropout = nn.Dropout(0.1)

    def forward(self, x: Tensor, context: Tensor, present: Tensor) -> Tensor:
        """`present` covers the context, then the turn."""
        parts = self.query(x), *self.key_value(torch.cat([context, x], 1)).chunk(2, -1)
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        # PyTorch's fused attention would double the time that training takes on a CPU.
        likeness = query * query.shape[-1] ** -0.5 @ key.mT
        mixed = likeness.masked_fill(~present[:, None, None], -torch.inf).softmax(-1) @ value
        x = self.mix_norm(x + self.dropout(self.mix(mixed.transpose(1, 2).flatten(2))))
        return self.norm(x + self.dropout(self.narrow(functional.gelu(self.widen(x)))))


class Network(nn.Module):
    """Starts as a copy of the teacher's top layers and heads.

    The context is never encoded: it is the previous turn's vector, and the word vectors of the last pieces.
    """

    def __init__(self, teacher: "Teacher", depth: int = DEPTH, inner_width: int = INNER_WIDTH) -> None:
        super().__init__()
        self.levels, self.steps, self.words = teacher.levels, teacher.steps, teacher.words
        self.from_states = nn.Linear(len(TAPPED) * DIMENSIONS, DIMENSIONS)
        self.from_words = nn.Linear(DIMENSIONS, DIMENSIONS)
        self.from_previous = nn.Linear(DIMENSIONS, DIMENSIONS)
        self.marks, self.places = nn.Embedding(MARKS, DIMENSIONS), nn.Embedding(CONTEXT_PIECES, DIMENSIONS)
        for table in (self.marks, self.places):
            nn.init.normal_(table.weight, std=0.05)
        self.layers = nn.ModuleList(
            Layer(bert, inner_width) for bert in teacher.encoder.encoder.layer[-depth:]
        )
        self.heads = deepcopy(teacher.heads)

    def forward(self, inputs: Inputs) -> Outputs:
        x = self.from_states(inputs.states.float()) + self.marks(inputs.marks)
        words = self.from_words(_standard(self.words(inputs.context))) + self.marks(inputs.context_marks)
        words = words + self.places.weight[CONTEXT_PIECES - words.shape[1] :]
        context = torch.cat([self.from_previous(_standard(inputs.previous.float()))[:, None], words], 1)
        present = torch.cat([inputs.present[:, :1], inputs.context > 0, inputs.present], 1)
        for layer in self.layers:
            x = layer(x, context, present)
        return self.heads(x, inputs.present)


def _standard(vectors: Tensor) -> Tensor:
    return functional.layer_norm(vectors, [DIMENSIONS])
