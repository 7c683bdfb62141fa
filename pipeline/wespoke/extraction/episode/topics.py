"""Names a conversation's topics."""

import numpy as np
from numpy.typing import NDArray


def weigh(
    scores: tuple[tuple[str, float], ...], vector: NDArray[np.float32]
) -> tuple[tuple[str, float], ...]:
    return scores


def leading(scores: tuple[tuple[str, float], ...]) -> tuple[str, ...]:
    return tuple(name for name, _ in scores)
