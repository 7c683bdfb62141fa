"""What training minimises: disagreement with the labels, and with a teacher."""

import torch
from torch import Tensor
from torch.nn import functional

from training.corpus import LABELS
from training.examples import IGNORED, Targets
from training.network import Outputs
from wespoke.extraction.local.decoding import BEGINS, FIRST_LABEL, FIRST_MODIFIER, GIST, INSIDE

_SOFTER = 1.5


def _probabilities(pieces: Tensor, acts: Tensor) -> tuple[Tensor, Tensor]:
    parts = (
        pieces[..., :FIRST_MODIFIER].sigmoid(),
        pieces[..., FIRST_MODIFIER:FIRST_LABEL].softmax(-1),
        pieces[..., FIRST_LABEL:].softmax(-1),
    )
    return torch.cat(parts, -1), acts.sigmoid()


def label_loss(outputs: Outputs, targets: Targets) -> Tensor:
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
    wanted_acts = targets.acts.clamp(min=0)
    return _cross_entropy(
        outputs.pieces, outputs.acts, torch.cat(wanted, -1), wanted_acts, counts, act_counts
    )


def imitation_loss(outputs: Outputs, taught: Outputs, present: Tensor) -> Tensor:
    """Cross-entropy with a teacher's logits, both softened so that its doubts are learned too."""
    wanted, wanted_acts = _probabilities(taught.pieces / _SOFTER, taught.acts / _SOFTER)
    counts = present.unsqueeze(-1).float().repeat(1, 1, FIRST_MODIFIER)
    counts[..., BEGINS] *= wanted[..., INSIDE]
    softened = outputs.pieces / _SOFTER, outputs.acts / _SOFTER
    return _SOFTER**2 * _cross_entropy(*softened, wanted, wanted_acts, counts, torch.ones_like(wanted_acts))


def state_loss(outputs: Outputs, taught: Outputs, present: Tensor) -> Tensor:
    """Squared distance from a teacher's top layer, which says far more than its scores do."""
    return ((outputs.states - taught.states).pow(2).mean(-1) * present).sum() / len(present)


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
