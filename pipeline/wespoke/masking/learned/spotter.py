"""Runs the spotter: two convolutions over the words of a turn, behind a gate that most turns do not pass.

Weights and layers are rounded to binary fractions, so sums are exact in whatever order a machine adds them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, repeat
from math import inf
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wespoke.masking.learned.gate import Gate
from wespoke.masking.learned.inputs import ACTS, KINDS, UNKNOWN, Scene, read
from wespoke.masking.text.tokens import Tokens

WEIGHTS = Path(__file__).with_name("spotter.npz")
SCALE = 256
"""Weights are stored as whole numbers of these parts."""
LEVELS = 32
"""So are word vectors, and the outputs of layers are rounded to them."""
WIDTH = 5
"""How many words a convolution sees."""
_WINDOW, _OVERLAP = 60, 16
"""BLAS would share a longer window among threads, which costs more than it saves."""

# Log odds. A value needs one word that is sure, and takes in the likely ones beside it.
_SURE = dict.fromkeys(Scene, 2.0) | {Scene.GIVEN: 1.0, Scene.PASSWORD: -0.5, Scene.ANSWER: -0.5}
_LIKELY, _SURE_OF_ACT = -1.0, 1.0

Floats = NDArray[np.float32]
_ZERO = np.zeros(1, np.float32)
_greatest = np.maximum.reduce


@dataclass(slots=True)
class Spotted:
    act: str = ""
    """One of `ACTS`."""
    act_odds: float = -inf
    values: list[tuple[int, int, str]] = field(default_factory=list)
    """The first word, the last word and the kind of each."""
    odds: float = -inf
    """The log odds of the word that is likeliest to be part of a secret."""


class Spotter:
    def __init__(self) -> None:
        with np.load(WEIGHTS) as file:
            words, self._vectors = file["words"].tobytes().decode().split(), file["vectors"]
            self._gates = [Gate(words, *side) for side in zip(file["gate"], file["bars"], strict=True)]
            layers = {name: file[name] / np.float32(SCALE) for name in file.files if "." in name}
        self._rows = {word: row for row, word in enumerate(words)}
        # Layers work in `LEVELS`, so that to round one is a single step.
        self._marks = np.rint((layers["contexts.weight"][:, None] + layers["marks.weight"]) * LEVELS)
        self._first, self._second, self._whole, self._kinds, self._acts = (
            (layers[f"{name}.weight"].T.copy(), layers[f"{name}.bias"] * LEVELS)
            for name in ("first", "second", "whole", "kinds", "acts")
        )

    def spot(self, tokens: Tokens, scene: Scene, caller: bool, is_cued: bool) -> Spotted | None:
        """None if the gate stops all of the turn. It asks less of one that `is_cued` as about a secret."""
        gate, words = self._gates[caller], tokens.words
        if len(words) > _WINDOW:
            starts = range(0, len(words) - _OVERLAP, _WINDOW - _OVERLAP)
            passed = [at for at in starts if gate.passes(set(words[at : at + _WINDOW]), scene, is_cued)]
        else:
            passed = [0] if words and gate.passes(tokens.distinct, scene, is_cued) else []
        if not passed:
            return None
        spotted = Spotted()
        for start in passed:
            states = self._states(*read(tokens, start, start + _WINDOW), 2 * scene + caller)
            self._judge(spotted, states, start, scene, caller)
        return spotted

    def _states(self, words: list[str], marks: list[int], context: int) -> Floats:
        rows = list(map(self._rows.get, words, repeat(self._rows[UNKNOWN])))
        x = self._vectors.take(rows, 0) + self._marks[context].take(marks, 0)
        x = _convolved(x, *self._first)
        weight, bias = self._second
        return _convolved(x, weight, bias + _linear(_greatest(x), *self._whole))

    def _judge(self, spotted: Spotted, states: Floats, start: int, scene: Scene, caller: bool) -> None:
        scores = _linear(states[:-1], *self._kinds)
        best, sure = float(_greatest(scores, None)), LEVELS * _SURE[scene]
        spotted.odds = max(spotted.odds, best / LEVELS)
        if best > sure:
            spotted.values += _values(scores, sure, start)
        if not caller:
            acts = _linear(_greatest(states), *self._acts).tolist()
            if max(acts) > LEVELS * _SURE_OF_ACT:
                spotted.act, spotted.act_odds = ACTS[1 + acts.index(max(acts))], max(acts) / LEVELS


@cache
def spotter() -> Spotter:
    return Spotter()


def _linear(x: Floats, weight: Floats, bias: Floats) -> Floats:
    product: Floats = x.dot(weight)
    return product + bias


def _convolved(x: Floats, weight: Floats, bias: Floats) -> Floats:
    size, depth = x.shape
    padded = np.zeros((size + WIDTH - 1, depth), np.float32)
    padded[WIDTH // 2 : WIDTH // 2 + size] = x
    shifted = np.ndarray((WIDTH, size, depth), np.float32, padded, 0, (padded.strides[0], *padded.strides))
    states: Floats = np.add.reduce(shifted @ weight.reshape(WIDTH, depth, -1)) + bias
    return np.maximum(np.rint(states), _ZERO)


def _values(scores: Floats, sure: float, start: int) -> Iterator[tuple[int, int, str]]:
    best = scores.max(1).tolist()
    for _, run in groupby(range(len(best)), lambda index: best[index] > LEVELS * _LIKELY):
        indexes = list(run)
        if best[surest := max(indexes, key=best.__getitem__)] > sure:
            yield start + indexes[0], start + indexes[-1], KINDS[1 + scores[surest].argmax()]
