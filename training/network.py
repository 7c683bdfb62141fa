"""The tagger as a PyTorch module: a pretrained encoder under a head for pieces and a head for acts."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from training.corpus import ACTS, LABELS
from wespoke.extraction.local.decoding import BEGINS, FIRST_LABEL, FIRST_MODIFIER, GIST, INSIDE
from wespoke.extraction.local.windows import MARKS

IGNORED = -100


class Inputs(NamedTuple):
    """Padded windows. `tagged` is true from each window's `first` piece to its last."""

    ids: Tensor
    marks: Tensor
    present: Tensor
    tagged: Tensor


class Targets(NamedTuple):
    """For each piece: in a span, begins it, in a gist, modifier, label. IGNORED where none applies."""

    pieces: Tensor
    acts: Tensor


def to_four_bits(table: Tensor) -> tuple[Tensor, Tensor]:
    """Levels 0 to 15 and a step for each row, such that a row is about (levels - 7.5) * step."""
    # This step gives the least squared error for normally distributed values.
    steps = 0.335 * table.pow(2).mean(1, keepdim=True).sqrt().clamp(min=1e-8)
    return (table / steps + 7.5).round().clamp(0, 15), steps


class Network(nn.Module):
    """Word vectors stay frozen, so that words the corpus lacks keep their place among those it has.

    With `small`, they are first rounded to four bits, so that training sees what will be shipped.
    """

    def __init__(self, base: str, small: bool = True) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(base, add_pooling_layer=False)
        width = self.encoder.config.hidden_size
        self.words = self.encoder.get_input_embeddings().requires_grad_(False)
        if small:
            self.levels, self.steps = to_four_bits(self.words.weight)
            self.words.weight.copy_((self.levels - 7.5) * self.steps)
        self.marks = nn.Embedding(MARKS, width)
        nn.init.normal_(self.marks.weight, std=0.005)
        self.piece_head = nn.Linear(width, FIRST_LABEL + len(LABELS))
        self.act_head = nn.Linear(width, len(ACTS))
        self.dropout = nn.Dropout(0.1)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Logits for each piece, and for each window's acts."""
        vectors = self.words(inputs.ids) + self.marks(inputs.marks)
        states = self.encoder(inputs_embeds=vectors, attention_mask=inputs.present).last_hidden_state
        states = self.dropout(states)
        tagged = inputs.tagged.unsqueeze(-1)
        pooled = (states * tagged).sum(1) / tagged.sum(1)
        return self.piece_head(states).float(), self.act_head(pooled).float()


def probabilities(pieces: Tensor, acts: Tensor) -> tuple[Tensor, Tensor]:
    """Scores as `decoding` reads them."""
    parts = (
        pieces[..., :FIRST_MODIFIER].sigmoid(),
        pieces[..., FIRST_MODIFIER:FIRST_LABEL].softmax(-1),
        pieces[..., FIRST_LABEL:].softmax(-1),
    )
    return torch.cat(parts, -1), acts.sigmoid()


def loss(pieces: Tensor, acts: Tensor, targets: Targets) -> Tensor:
    """The sum of every head's cross-entropy, for each window."""
    flags = targets.pieces[..., :FIRST_MODIFIER]
    binary = functional.binary_cross_entropy_with_logits(
        pieces[..., :FIRST_MODIFIER], flags.clamp(min=0).float(), reduction="none"
    ) * (flags != IGNORED)
    total = binary[..., INSIDE].sum() + 0.5 * binary[..., BEGINS].sum() + 0.3 * binary[..., GIST].sum()
    for logits, column in ((pieces[..., FIRST_MODIFIER:FIRST_LABEL], -2), (pieces[..., FIRST_LABEL:], -1)):
        total += 0.7 * functional.cross_entropy(
            logits.flatten(0, 1), targets.pieces[..., column].flatten(), reduction="sum", label_smoothing=0.02
        )
    total += functional.binary_cross_entropy_with_logits(acts, targets.acts, reduction="sum")
    return total / len(acts)
