"""Vectors as they are stored: one signed byte for each dimension."""

import numpy as np

from wespoke_connectors.embedding.base import Vectors


def pack(vectors: Vectors) -> list[bytes]:
    """Each row scaled to fill the range of a byte, which keeps its direction to about one part in 10,000."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    return [row.tobytes() for row in np.rint(vectors / largest * 127).astype(np.int8)]
