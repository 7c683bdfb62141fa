"""Labelled turns as padded tensors."""

import random
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from training.corpus import ACTS, LABELS, Turn
from wespoke.extraction.local.decoding import BEGINS, GIST, INSIDE, MODIFIERS
from wespoke.extraction.local.tagger import InContext, inputs_of
from wespoke.extraction.local.windows import CONTEXT_TURNS, Said, Windower
from wespoke_connectors.embedding.batching import in_batches
from wespoke_connectors.embedding.onnx import OnnxEmbedder
from wespoke_connectors.embedding.packing import pack

IGNORED = -100


class Example(NamedTuple):
    turn: Turn
    before: Sequence[Turn]
    known: Literal["all", "spans", "nothing"] = "all"
    """Which of the turn's labels were marked. Public text has no acts or gists, and often no spans."""


class Encoded(NamedTuple):
    """An example's first window. The rest of a very long turn is not trained on."""

    inputs: dict[str, NDArray[Any]]
    ids: NDArray[np.int64]
    targets: NDArray[np.int64]
    acts: list[int]


class Inputs(NamedTuple):
    """The tagger's inputs, and a teacher's `ids`. Turns are padded at the end, contexts at the start."""

    ids: Tensor
    states: Tensor
    marks: Tensor
    context: Tensor
    context_marks: Tensor
    previous: Tensor

    @property
    def present(self) -> Tensor:
        return self.ids > 0


class Targets(NamedTuple):
    """For each piece: in a span, begins it, in a gist, modifier, label. IGNORED where none applies."""

    pieces: Tensor
    acts: Tensor


def examples_of(conversations: Sequence[Sequence[Turn]]) -> list[Example]:
    return [
        Example(turn, turns[max(0, index - CONTEXT_TURNS) : index])
        for turns in conversations
        for index, turn in enumerate(turns)
    ]


def in_context(examples: Sequence[Example], encoder: OnnxEmbedder) -> list[InContext]:
    """Each turn and those before it, as the extractor gives them to the tagger."""
    vectors = iter(pack(encoder.embed([before[-1].text for _, before, _ in examples if before])))
    turns = []
    for example in examples:
        *before, said = [Said(turn.speaker == "C", turn.text) for turn in (*example.before, example.turn)]
        if before:
            before[-1] = before[-1]._replace(vector=next(vectors))
        turns.append((said, before))
    return turns


def encode(examples: Sequence[Example], encoder: OnnxEmbedder) -> list[Encoded]:
    windower = Windower(encoder)
    cuts = [windower.cut(*turn) for turn in in_context(examples, encoder)]
    states = in_batches(encoder.states, [windows[0].ids for _, windows in cuts], lambda ids: (len(ids),), map)
    encoded = []
    for example, (pieces, (window, *_)) in zip(examples, cuts, strict=True):
        inputs = {name: rows[0] for name, rows in inputs_of([window], [states[window.ids]]).items()}
        ids = np.array([encoder.opening, *window.ids, encoder.closing])
        starts = [start for start, _ in pieces.offsets[: len(window.ids)]]
        encoded.append(Encoded(inputs, ids, *_targets(example, starts)))
    return encoded


def _targets(example: Example, starts: Sequence[int]) -> tuple[NDArray[np.int64], list[int]]:
    padded = np.full((len(starts) + 2, 5), IGNORED)
    targets, acts = padded[1:-1], [IGNORED] * len(ACTS)
    if example.known != "nothing":
        targets[:, INSIDE] = 0
        for span in example.turn.spans:
            first, last = np.searchsorted(starts, (span.start, span.end))
            targets[first:last, INSIDE] = 1
            targets[first:last, BEGINS] = np.arange(first, last) == first
            targets[first:last, -2:] = MODIFIERS.index(span.modifier), LABELS.index(span.label)
    if example.known == "all":
        targets[:, GIST] = 0
        for gist in example.turn.gists:
            first, last = np.searchsorted(starts, gist)
            targets[first:last, GIST] = 1
        acts = [act in example.turn.acts for act in ACTS]
    return padded, acts


def collate(batch: Sequence[Encoded]) -> tuple[Inputs, Targets]:
    def padded(name: str) -> Tensor:
        rows = [torch.tensor(item.ids if name == "ids" else item.inputs[name]) for item in batch]
        return pad_sequence(rows, batch_first=True, padding_side="left" if "context" in name else "right")

    pieces = pad_sequence([torch.from_numpy(item.targets) for item in batch], True, IGNORED)
    acts = torch.tensor([item.acts for item in batch], dtype=torch.float32)
    return Inputs(*map(padded, Inputs._fields)), Targets(pieces, acts)


def batches(items: Sequence[Encoded], size: int, rng: random.Random) -> Iterator[Sequence[Encoded]]:
    """Shuffled batches of roughly equal lengths, which saves padding but keeps some variety."""
    ordered = sorted(items, key=lambda item: len(item.targets) * rng.uniform(0.88, 1.12))
    starts = list(range(0, len(ordered), size))
    rng.shuffle(starts)
    return (ordered[start : start + size] for start in starts)
