"""Stops, in a microsecond, the nine turns in ten that the spotter need not read."""

from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from wespoke.masking.learned.inputs import UNKNOWN, Scene

_STEP = 16
"""Weights come in 256ths. In 16ths they are among the small integers that Python shares, and sum faster."""
_TELLING = 11
"""Unless a secret is cued or awaited, one word must weigh this much."""
_CUED, _PER_WORD, _USUAL_WORDS = 24, 5, 16
_NOTHING_AWAITED = (Scene.PLAIN, Scene.LOGIN, Scene.CHECK)


class Gate:
    """Has a weight for each word, and for each scene a bar that the sum must reach."""

    def __init__(self, words: list[str], weights: NDArray[np.int16], bars: NDArray[np.int16]) -> None:
        steps = dict(zip(words, ((weights + _STEP // 2) // _STEP).tolist(), strict=True))
        self._unknown: int = steps[UNKNOWN]
        self._weights: dict[str, int] = {word: n for word, n in steps.items() if n != self._unknown}
        self._telling = {word for word, n in self._weights.items() if n >= _TELLING}
        self._bars: list[int] = (bars // _STEP).tolist()

    def passes(self, words: set[str], scene: Scene, is_cued: bool) -> bool:
        if is_cued:
            # Everyday words weigh against a turn, and must not hide what a cue points to.
            bonus = max(_CUED, _PER_WORD * (len(words) - _USUAL_WORDS))
        elif self._telling.isdisjoint(words) and scene in _NOTHING_AWAITED:
            return False
        else:
            bonus = 0
        return sum(map(self._weights.get, words, repeat(self._unknown)), bonus) >= self._bars[scene]
