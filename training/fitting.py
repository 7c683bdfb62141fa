"""The training loop, and tagging with a network that has not been exported."""

import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from training.augment import Augmenter
from training.corpus import ACTS, LABELS
from training.examples import Example, batches, collate, encode, examples_of
from training.network import Inputs, Network, Targets, imitation_loss, loss, probabilities
from training.phrases import compose
from wespoke.extraction.local.decoding import Scheme, decode
from wespoke.extraction.local.tags import Tags
from wespoke.extraction.local.windows import Windower

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@dataclass(frozen=True)
class Recipe:
    epochs: int = 12
    rate: float = 3e-4
    batch_size: int = 32
    composed: int = 6000
    """Turns composed afresh from phrases.txt for each epoch."""
    seed: int = 0
    workers: int = 0
    """Processes that prepare epochs; with none, the training process does."""


class _Epochs(IterableDataset[tuple[Inputs, Targets]]):
    """Every epoch varies each example afresh."""

    def __init__(self, examples: Sequence[Example], windower: Windower, recipe: Recipe) -> None:
        self.labelled = [example for example in examples if example.known != "nothing"]
        self.unlabelled = [example for example in examples if example.known == "nothing"]
        self.windower, self.recipe = windower, recipe
        self.drawn = min(len(self.unlabelled), len(self.labelled) // 2)
        self.steps = -(-(len(self.labelled) + recipe.composed + self.drawn) // recipe.batch_size)

    def __iter__(self) -> Iterator[tuple[Inputs, Targets]]:
        worker = get_worker_info()
        rng = random.Random(f"{self.recipe.seed} {worker.id if worker else 0}")
        augment = Augmenter(self.labelled, rng)
        while True:
            composed = examples_of(compose(self.recipe.composed * 2 // 3, rng))[: self.recipe.composed]
            examples = [*self.labelled, *composed, *rng.sample(self.unlabelled, self.drawn)]
            rng.shuffle(examples)
            # A little at a time, so that training never waits long.
            chunk = 24 * self.recipe.batch_size
            for start in range(0, len(examples), chunk):
                encoded = [encode(self.windower, augment(one)) for one in examples[start : start + chunk]]
                yield from map(collate, batches(encoded, self.recipe.batch_size, rng))


def _mixed_precision() -> torch.autocast:
    # Emulated bfloat16 is far slower than float32.
    native = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE, torch.bfloat16, enabled=native)


def fit(
    network: Network,
    windower: Windower,
    examples: Sequence[Example],
    recipe: Recipe,
    teacher: Network | None = None,
) -> None:
    """Train in place, on a GPU if there is one. Unlabelled examples are of use only with a teacher."""
    network.to(DEVICE).train()
    epochs = _Epochs(examples, windower, recipe)
    steps = recipe.epochs * epochs.steps
    heads = [*network.piece_head.parameters(), *network.act_head.parameters(), network.marks.weight]
    body = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    groups = [{"params": body, "lr": recipe.rate}, {"params": heads, "lr": 1e-3}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.06 * steps), 1 - step / steps)
    )
    loader = DataLoader(epochs, batch_size=None, num_workers=recipe.workers)
    total = torch.zeros((), device=DEVICE)
    for step, (inputs, targets) in zip(range(1, steps + 1), loader, strict=False):
        inputs = Inputs(*(tensor.to(DEVICE) for tensor in inputs))
        with _mixed_precision():
            logits = network(inputs)
        cost = loss(*logits, Targets(*(tensor.to(DEVICE) for tensor in targets)))
        if teacher:
            with torch.no_grad(), _mixed_precision():
                taught = teacher(inputs)
            cost = 0.4 * cost + 0.6 * imitation_loss(*logits, taught, inputs.tagged)
        cost.backward()
        torch.nn.utils.clip_grad_norm_(body + heads, 5.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        total += cost.detach()
        if step % epochs.steps == 0:
            print(f"epoch {step // epochs.steps}: loss {total / epochs.steps:.3f}", file=sys.stderr)
            total.zero_()
    network.eval()


@torch.inference_mode()
def predict(network: Network, windower: Windower, examples: Sequence[Example]) -> Iterator[Tags]:
    """The tags of each example's first window."""
    for start in range(0, len(examples), 256):
        encoded = [encode(windower, example) for example in examples[start : start + 256]]
        with _mixed_precision():
            logits = network(Inputs(*(tensor.to(DEVICE) for tensor in collate(encoded)[0])))
        scores, acts = (tensor.cpu().numpy() for tensor in probabilities(*logits))
        for row, (pieces, window, _, _) in enumerate(encoded):
            seen = pieces._make(part[: window.length] for part in pieces)
            yield decode(Scheme(LABELS, ACTS), seen, scores[row, window.first + 1 :], acts[row])
