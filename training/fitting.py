"""The training loop, and tagging with a network that has not been exported."""

import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from training.augment import Augmenter
from training.corpus import ACTS, LABELS
from training.examples import Example, batches, collate, encode
from training.network import Inputs, Network, Targets, loss, probabilities
from wespoke.extraction.local.decoding import Scheme, decode
from wespoke.extraction.local.tags import Tags
from wespoke.extraction.local.windows import Windower

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@dataclass(frozen=True)
class Recipe:
    epochs: int = 12
    rate: float = 2e-4
    batch_size: int = 64
    seed: int = 0
    workers: int = 0
    """Processes that prepare epochs; with none, the training process does."""


class _Epochs(IterableDataset[tuple[Inputs, Targets]]):
    """Every epoch varies each example afresh."""

    def __init__(self, examples: Sequence[Example], windower: Windower, recipe: Recipe) -> None:
        self.examples, self.windower, self.recipe = examples, windower, recipe

    def __iter__(self) -> Iterator[tuple[Inputs, Targets]]:
        worker = get_worker_info()
        rng = random.Random(f"{self.recipe.seed} {worker.id if worker else 0}")
        augment = Augmenter(self.examples, rng)
        while True:
            encoded = [encode(self.windower, augment(example)) for example in self.examples]
            yield from map(collate, batches(encoded, self.recipe.batch_size, rng))


def _mixed_precision() -> torch.autocast:
    # Emulated bfloat16 is far slower than float32.
    native = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE, torch.bfloat16, enabled=native)


def fit(network: Network, windower: Windower, examples: Sequence[Example], recipe: Recipe) -> None:
    """Train in place, on a GPU if there is one."""
    network.to(DEVICE).train()
    steps_an_epoch = -(-len(examples) // recipe.batch_size)
    steps = recipe.epochs * steps_an_epoch
    heads = [*network.piece_head.parameters(), *network.act_head.parameters(), network.marks.weight]
    body = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    groups = [{"params": body, "lr": recipe.rate}, {"params": heads, "lr": 1e-3}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.06 * steps), 1 - step / steps)
    )
    loader = DataLoader(_Epochs(examples, windower, recipe), batch_size=None, num_workers=recipe.workers)
    total = torch.zeros((), device=DEVICE)
    for step, (inputs, targets) in zip(range(1, steps + 1), loader, strict=False):
        with _mixed_precision():
            logits = network(Inputs(*(tensor.to(DEVICE) for tensor in inputs)))
        cost = loss(*logits, Targets(*(tensor.to(DEVICE) for tensor in targets)))
        cost.backward()
        torch.nn.utils.clip_grad_norm_(body + heads, 5.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        total += cost.detach()
        if step % steps_an_epoch == 0:
            print(f"epoch {step // steps_an_epoch}: loss {total / steps_an_epoch:.3f}", file=sys.stderr)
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
