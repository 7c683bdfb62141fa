"""The training loop, for the teacher and then for the tagger."""

import random
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor

from training.augment import Augmenter
from training.examples import Encoded, Example, Inputs, Targets, batches, collate, encode, examples_of
from training.losses import imitation_loss, label_loss, state_loss
from training.network import Network
from training.phrases import compose
from training.teacher import Teacher
from wespoke_connectors.embedding.onnx import OnnxEmbedder

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_FRESH = 12_000
"""Turns that are varied and encoded in one go."""
_USES = 3
"""How often each variation is trained on. Encoding one costs about as much as a training step on it."""


@dataclass(frozen=True)
class Recipe:
    epochs: int
    rate: float
    batch_size: int
    composed: int = 6000
    """Turns composed afresh from phrases.txt for each epoch."""


class _Course:
    """An endless run of batches, in which most examples are varied afresh each time they are drawn."""

    def __init__(self, examples: Sequence[Example], encoder: OnnxEmbedder, recipe: Recipe) -> None:
        self._labelled = [example for example in examples if example.known != "nothing"]
        self._unlabelled = [example for example in examples if example.known == "nothing"]
        self._drawn = min(len(self._unlabelled), len(self._labelled) // 2)
        self._encoder, self._recipe, self._rng = encoder, recipe, random.Random(0)
        self.turns_an_epoch = len(self._labelled) + recipe.composed + self._drawn

    def __iter__(self) -> Iterator[tuple[Inputs, Targets]]:
        variations = self._variations()
        recent: deque[list[Encoded]] = deque(maxlen=_USES)
        while True:
            recent.append(encode(list(islice(variations, min(_FRESH, self.turns_an_epoch))), self._encoder))
            mixed = [item for items in recent for item in items]
            yield from map(collate, batches(mixed, self._recipe.batch_size, self._rng))

    def _variations(self) -> Iterator[Example]:
        rng, count = self._rng, self._recipe.composed
        augment = Augmenter(self._labelled, rng)
        while True:
            composed = examples_of(compose(count, rng))[:count]
            examples = [*self._labelled, *composed, *rng.sample(self._unlabelled, self._drawn)]
            rng.shuffle(examples)
            for example in examples:
                yield augment(example) if rng.random() < 0.85 else example


def _mixed_precision() -> torch.autocast:
    # Emulated bfloat16 is far slower than float32.
    native = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE, torch.bfloat16, enabled=native)


def _cost(model: Network | Teacher, teacher: Teacher | None, inputs: Inputs, targets: Targets) -> Tensor:
    with _mixed_precision():
        outputs = model(inputs)
    if not teacher:
        return label_loss(outputs, targets)
    with torch.no_grad(), _mixed_precision():
        taught = teacher(inputs)
    copying = 0.4 * imitation_loss(outputs, taught, inputs.present)
    return 0.4 * label_loss(outputs, targets) + copying + 0.5 * state_loss(outputs, taught, inputs.present)


def fit(
    model: Network | Teacher,
    encoder: OnnxEmbedder,
    examples: Sequence[Example],
    recipe: Recipe,
    teacher: Teacher | None = None,
) -> None:
    """Train in place, on a GPU if there is one. Unlabelled examples are of use only with a teacher."""
    model.to(DEVICE).train()
    course = _Course(examples, encoder, recipe)
    steps_an_epoch = -(-course.turns_an_epoch // recipe.batch_size)
    steps = recipe.epochs * steps_an_epoch
    fresh = [*model.heads.parameters(), model.marks.weight]
    body = [weight for weight in model.parameters() if weight.requires_grad and weight not in set(fresh)]
    groups = [{"params": body, "lr": recipe.rate}, {"params": fresh, "lr": 1e-3}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.04 * steps), 1, 2 - 2 * step / steps)
    )
    total = torch.zeros((), device=DEVICE)
    for step, (inputs, targets) in enumerate(islice(course, steps), 1):
        inputs = Inputs(*(tensor.to(DEVICE) for tensor in inputs))
        cost = _cost(model, teacher, inputs, Targets(*(tensor.to(DEVICE) for tensor in targets)))
        cost.backward()
        torch.nn.utils.clip_grad_norm_(body + fresh, 5.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        total += cost.detach()
        if step % steps_an_epoch == 0:
            name = type(model).__name__
            print(
                f"{name}, epoch {step // steps_an_epoch}: loss {total / steps_an_epoch:.3f}", file=sys.stderr
            )
            total.zero_()
    model.eval()
