"""Train the spotter and write its weights into the package. `make train-masking` runs this."""

import gc
import random
from collections import Counter
from collections.abc import Iterator

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from training.masking.examples import Example, Examples, read_frames, read_ordinary, read_values
from wespoke.masking.learned.inputs import ACTS, END, KINDS, MARKS, UNKNOWN, Scene
from wespoke.masking.learned.spotter import LEVELS, SCALE, WEIGHTS, WIDTH
from wespoke.masking.text.tokens import Tokens

BASE = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLES, PASSES, BATCH = 260_000, 2, 128
WORD, HIDDEN = 32, 64
SPECIAL = [UNKNOWN, END, "1999", *("0" * size for size in range(1, 8))]
GATE_MARGINS = ((0.25, 0.5, 0.5, 1.75, 1.75, 2.75, 2.75), (1.5, 1.75, 1.75, 3.0, 3.0, 4.0, 4.0))
"""For the agent and the caller in each scene: the log odds by which the gate errs towards letting through."""
COMMON = 4000
"""The base model lists its words by frequency. Those after this many are rare."""

Batch = tuple[Tensor, Tensor, Tensor, Tensor, Tensor]


def vocabulary() -> tuple[list[str], Tensor]:
    """The base model's whole words and ours, each with the base model's vector and its rarity."""
    tokenizer = Tokenizer.from_file(hf_hub_download(BASE, "tokenizer.json"))
    tokenizer.no_padding()
    table = load_file(hf_hub_download(BASE, "model.safetensors"))["embeddings.word_embeddings.weight"]
    known = sorted(tokenizer.get_vocab(), key=tokenizer.token_to_id)
    written = [*(frame.text for frame in read_frames()), *map(" ".join, read_values().values())]
    counts = Counter(Tokens(" ".join(written * 3 + [turn.text for turn in read_ordinary()])).words)
    ours = [word for word, count in counts.items() if count >= 3 and not word.isdigit()]
    words = list(dict.fromkeys([word for word in known if word.isascii() and word.isalpha()] + ours))
    pieces = [encoding.ids for encoding in tokenizer.encode_batch(words, add_special_tokens=False)]
    vectors = functional.normalize(torch.stack([table[ids].sum(0) for ids in pieces]) - table.mean(0)) * 12
    rarity = torch.tensor([[max(sum(ids) - 1990, 10), len(ids)] for ids in pieces]).log() - torch.tensor(
        [8, 0]
    )
    vectors = torch.cat([vectors, rarity * 2], 1)
    return SPECIAL + words, torch.cat([torch.randn(len(SPECIAL), vectors.shape[1]) * 0.6, vectors])


class Network(nn.Module):
    """As `Spotter` runs it, but for `narrow`, which is worked out for every word once."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = vectors
        self.narrow = nn.Sequential(nn.Linear(vectors.shape[1], 128), nn.GELU(), nn.Linear(128, WORD))
        self.marks, self.contexts = nn.Embedding(MARKS, WORD), nn.Embedding(2 * len(Scene), WORD)
        self.first, self.second = nn.Linear(WIDTH * WORD, HIDDEN), nn.Linear(WIDTH * HIDDEN, HIDDEN)
        self.whole = nn.Linear(HIDDEN, HIDDEN)
        self.kinds, self.acts = nn.Linear(HIDDEN, len(KINDS) - 1), nn.Linear(HIDDEN, len(ACTS) - 1)
        for embedding in (self.marks, self.contexts):
            nn.init.normal_(embedding.weight, std=0.3)

    def forward(self, rows: Tensor, marks: Tensor, contexts: Tensor) -> tuple[Tensor, Tensor]:
        # Lost words and blurred vectors make it lean on no one word, and take a word's neighbours alike.
        distinct, places = (rows * (torch.rand(rows.shape) > 0.015)).unique(return_inverse=True)
        vectors = self.vectors[distinct]
        x = functional.embedding(places, self.narrow(vectors + 0.35 * torch.randn_like(vectors)))
        x = self.first(_with_neighbours(x + self.marks(marks) + self.contexts(contexts)[:, None])).relu()
        x = (self.second(_with_neighbours(x)) + self.whole(x.amax(1))[:, None]).relu()
        return functional.pad(self.kinds(x), (1, 0)), functional.pad(self.acts(x.amax(1)), (1, 0))


def _with_neighbours(x: Tensor) -> Tensor:
    padded = functional.pad(x, (0, 0, WIDTH // 2, WIDTH // 2))
    return torch.cat([padded[:, shift : shift + x.shape[1]] for shift in range(WIDTH)], 2)


def batched(examples: list[Example], words: list[str]) -> Iterator[Batch]:
    """Turns of one length go together, so that none is padded."""
    rows = {word: row for row, word in enumerate(words)}
    for size in sorted({len(example.words) for example in examples}):
        fields = [
            ([rows.get(word, 0) for word in one.words], one.marks, one.context, one.kinds, one.act)
            for one in examples
            if len(one.words) == size
        ]
        yield from zip(
            *(torch.tensor(field).split(BATCH) for field in zip(*fields, strict=True)), strict=True
        )


def fit(network: Network, batches: list[Batch]) -> None:
    matrices = [
        layer.weight for layer in (*network.narrow[::2], network.first, network.second, network.whole)
    ]
    others = [weight for weight in network.parameters() if all(weight is not one for one in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, 8e-3, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 8e-3, fused=True),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(one, 1, 0, PASSES * len(batches)) for one in optimizers]
    for _ in range(PASSES):
        total = 0.0
        for rows, marks, contexts, kinds, acts in random.sample(batches, len(batches)):
            word_scores, act_scores = network(rows, marks, contexts)
            loss = functional.cross_entropy(word_scores.flatten(0, 1), kinds.flatten(), reduction="sum") / 2
            loss = (loss + functional.cross_entropy(act_scores, acts, reduction="sum")) / BATCH
            network.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for stepper in (*optimizers, *schedules):
                stepper.step()
            total += loss.item()
        print(f"loss {total / len(batches):.4f}")


def fit_gate(examples: list[Example], words: list[str]) -> tuple[Tensor, Tensor]:
    """For each speaker: a weight for each word, and for each scene the bar that a turn's sum must reach.

    It has only to stop ordinary turns, and some look-alikes. Turns are joined, so that length alone fails.
    """
    ordinary = [one for one in examples if not one.matters and (one.is_ordinary or random.random() < 0.3)]
    chosen = ordinary + [one for one in examples if one.matters]
    by_speaker = [[one for one in ordinary if one.context % 2 == caller] for caller in (0, 1)]
    # The gate reads words as they stand, so figures are unknown to it.
    known = {word: row for row, word in enumerate(words) if word not in SPECIAL}
    rows = []
    for one in chosen:
        more = random.choices(by_speaker[one.context % 2], k=0 if one.matters else random.randrange(3))
        joined = sorted({word for part in (one, *more) for word in part.words[:-1]})
        rows.append([known.get(word, 0) + len(words) * (one.context % 2) for word in joined])
    places = torch.tensor([row for turn in rows for row in turn])
    turns = torch.repeat_interleave(torch.tensor([len(turn) for turn in rows]))
    contexts, matters = torch.tensor([(one.context, one.matters) for one in chosen]).T
    weights, bars = nn.Parameter(torch.zeros(2, len(words))), nn.Parameter(torch.full((2 * len(Scene),), 3.0))
    optimizer = torch.optim.Adam([weights, bars], 0.4, betas=(0.8, 0.9))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, 100)
    for _ in range(100):
        sums = torch.zeros(len(chosen)).index_add(0, turns, weights.flatten().index_select(0, places))
        loss = functional.binary_cross_entropy_with_logits(
            sums - bars.index_select(0, contexts), matters.float()
        )
        optimizer.zero_grad()
        (loss + 5e-6 * (weights.abs() + weights.square()).sum()).backward()
        optimizer.step()
        schedule.step()
        # No word counts much against a turn, so that talk does not hide a secret.
        weights.data.clamp_(min=-0.3)
    return weights, bars.view(-1, 2).T - torch.tensor(GATE_MARGINS)


def main() -> None:
    random.seed(0)
    # The examples are many and none is garbage, so collecting would only take time.
    gc.disable()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    words, vectors = vocabulary()
    source = Examples(words[COMMON:], seed=0)
    examples = [source.draw() for _ in range(EXAMPLES)]
    network = Network(vectors)
    fit(network, list(batched(examples, words)))
    gate, bars = fit_gate(examples[:120_000], words)
    layers = {name: value for name, value in network.state_dict().items() if not name.startswith("narrow")}
    layers |= {"gate": gate, "bars": bars}
    np.savez_compressed(
        WEIGHTS,
        words=np.frombuffer(" ".join(words).encode(), np.uint8),
        vectors=(network.narrow(vectors) * LEVELS).round().to(torch.int16).numpy(),
        **{name: (value * SCALE).round().to(torch.int16).numpy() for name, value in layers.items()},
    )


if __name__ == "__main__":
    main()
