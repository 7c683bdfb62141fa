"""Labelled turns as padded tensors."""

import random
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from training.corpus import ACTS, LABELS, Turn
from training.network import IGNORED, Inputs, Targets
from wespoke.extraction.local.decoding import BEGINS, GIST, INSIDE, MODIFIERS
from wespoke.extraction.local.windows import CONTEXT_TURNS, Pieces, Said, Window, Windower


class Example(NamedTuple):
    turn: Turn
    before: Sequence[Turn]
    known: Literal["all", "spans", "nothing"] = "all"
    """Which of the turn's labels were marked. Public text has no acts or gists, and often no spans."""


class Encoded(NamedTuple):
    """An example's first window. The rest of a very long turn is not trained on."""

    pieces: Pieces
    window: Window
    targets: NDArray[np.int64]
    acts: list[int]


def examples_of(conversations: Sequence[Sequence[Turn]]) -> list[Example]:
    return [
        Example(turn, turns[max(0, index - CONTEXT_TURNS) : index])
        for turns in conversations
        for index, turn in enumerate(turns)
    ]


def encode(windower: Windower, example: Example) -> Encoded:
    *before, said = [Said(turn.speaker == "C", turn.text) for turn in (*example.before, example.turn)]
    pieces, (window, *_) = windower.cut(said, before)
    starts = [start for start, _ in pieces.offsets[: window.length]]
    targets = np.full((window.length, 5), IGNORED)
    if example.known == "nothing":
        return Encoded(pieces, window, targets, [IGNORED] * len(ACTS))
    targets[:, INSIDE] = 0
    for span in example.turn.spans:
        first, last = np.searchsorted(starts, (span.start, span.end))
        targets[first:last, INSIDE] = 1
        targets[first:last, BEGINS] = np.arange(first, last) == first
        targets[first:last, -2:] = MODIFIERS.index(span.modifier), LABELS.index(span.label)
    if example.known == "spans":
        return Encoded(pieces, window, targets, [IGNORED] * len(ACTS))
    targets[:, GIST] = 0
    for gist in example.turn.gists:
        first, last = np.searchsorted(starts, gist)
        targets[first:last, GIST] = 1
    return Encoded(pieces, window, targets, [act in example.turn.acts for act in ACTS])


def collate(batch: Sequence[Encoded]) -> tuple[Inputs, Targets]:
    shape = (len(batch), max(len(item.window.ids) for item in batch))
    ids, marks = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    present, tagged = np.zeros(shape, bool), np.zeros(shape, bool)
    targets = np.full((*shape, 5), IGNORED)
    for row, (_, window, piece_targets, _) in enumerate(batch):
        end = len(window.ids)
        ids[row, :end], marks[row, :end] = window.ids, window.marks
        present[row, :end] = tagged[row, window.first : end] = True
        targets[row, window.first + 1 : end - 1] = piece_targets
    acts = torch.tensor([item.acts for item in batch], dtype=torch.float32)
    return Inputs(*map(torch.from_numpy, (ids, marks, present, tagged))), Targets(
        torch.from_numpy(targets), acts
    )


def batches(items: Sequence[Encoded], size: int, rng: random.Random) -> Iterator[Sequence[Encoded]]:
    """Shuffled batches of roughly equal lengths, which saves padding but keeps some variety."""
    ordered = sorted(items, key=lambda item: len(item.window.ids) * rng.uniform(0.88, 1.12))
    starts = list(range(0, len(ordered), size))
    rng.shuffle(starts)
    return (ordered[start : start + size] for start in starts)
