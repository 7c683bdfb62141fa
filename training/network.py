"""The tagger as a PyTorch module: a pretrained encoder under a head for pieces and a head for acts."""

from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from training.corpus import ACTS, LABELS
from wespoke.extraction.local.decoding import BEGINS, FIRST_LABEL, FIRST_MODIFIER, GIST, INSIDE
from wespoke.extraction.local.windows import MARKS

IGNORED = -100
_SOFTER = 1.5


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

    def read_as(self, own: Tokenizer, other: Tokenizer) -> None:
        """Take another tokeniser's ids from now on. Its word pieces must be among this network's own."""
        own.no_padding()
        other.no_padding()
        ids = own.get_vocab() | {
            other.id_to_token(theirs): ours
            for theirs, ours in zip(other.encode("").ids, own.encode("").ids, strict=True)
        }
        pieces = map(other.id_to_token, range(other.get_vocab_size()))
        rows = [ids.get(piece, ids["[UNK]"]) for piece in pieces]
        self.words = nn.Embedding.from_pretrained(self.words.weight[rows])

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
    """Cross-entropy with the labels, for each window."""
    flags, modifiers, labels = targets.pieces[..., :FIRST_MODIFIER], *targets.pieces[..., -2:].unbind(-1)
    wanted = (
        flags.clamp(min=0).float(),
        functional.one_hot(modifiers.clamp(min=0), FIRST_LABEL - FIRST_MODIFIER),
        functional.one_hot(labels.clamp(min=0), len(LABELS)) * 0.98 + 0.02 / len(LABELS),
    )
    counts = (flags != IGNORED).float()
    counts[..., BEGINS] = labels != IGNORED
    act_counts = (targets.acts != IGNORED).float()
    return _cross_entropy(pieces, acts, torch.cat(wanted, -1), targets.acts.clamp(min=0), counts, act_counts)


def imitation_loss(pieces: Tensor, acts: Tensor, taught: tuple[Tensor, Tensor], tagged: Tensor) -> Tensor:
    """Cross-entropy with a teacher's logits, both softened so that its doubts are learned too."""
    wanted, wanted_acts = probabilities(taught[0] / _SOFTER, taught[1] / _SOFTER)
    counts = tagged.unsqueeze(-1).float().repeat(1, 1, FIRST_MODIFIER)
    counts[..., BEGINS] *= wanted[..., INSIDE]
    softened = pieces / _SOFTER, acts / _SOFTER
    return _SOFTER**2 * _cross_entropy(*softened, wanted, wanted_acts, counts, torch.ones_like(acts))


def _cross_entropy(
    pieces: Tensor, acts: Tensor, wanted: Tensor, wanted_acts: Tensor, counts: Tensor, act_counts: Tensor
) -> Tensor:
    """`counts` weighs each flag of each piece. Its BEGINS column also weighs the modifier and label."""
    binary = functional.binary_cross_entropy_with_logits
    flags = binary(pieces[..., :FIRST_MODIFIER], wanted[..., :FIRST_MODIFIER], counts, reduction="none")
    total = flags[..., INSIDE].sum() + 0.5 * flags[..., BEGINS].sum() + 0.3 * flags[..., GIST].sum()
    for columns in (slice(FIRST_MODIFIER, FIRST_LABEL), slice(FIRST_LABEL, None)):
        likelihood = (wanted[..., columns] * pieces[..., columns].log_softmax(-1)).sum(-1)
        total -= 0.7 * (likelihood * counts[..., BEGINS]).sum()
    return (total + binary(acts, wanted_acts, act_counts, reduction="sum")) / len(acts)
