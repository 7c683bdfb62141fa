"""Fit the topic classifier to the examples in topics.txt, and write it into the package.

A `#` line names a topic. Each line under it holds examples, separated by `|`.
"""

from pathlib import Path

import numpy as np

from wespoke.extraction.episode.topics import WEIGHTS
from wespoke_connectors.embedding.onnx import OnnxEmbedder

EXAMPLES = Path(__file__).with_name("topics.txt")
STEPS = 600
RATE = 40.0
DECAY = 6e-5


def read_examples(path: Path) -> dict[str, list[str]]:
    examples: dict[str, list[str]] = {}
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        if line.startswith("#"):
            texts = examples.setdefault(line[1:].strip(), [])
        elif line.strip():
            texts += [text.strip() for text in line.split("|")]
    return examples


def fit(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Weights of a softmax regression: one row for each label."""
    wanted = np.eye(labels.max() + 1)[labels]
    weights = np.zeros((wanted.shape[1], vectors.shape[1]))
    for _ in range(STEPS):
        odds = np.exp(vectors @ weights.T)
        error = odds / odds.sum(axis=1, keepdims=True) - wanted
        weights -= RATE * (error.T @ vectors / len(vectors) + DECAY * weights)
    return weights


def main() -> None:
    examples = read_examples(EXAMPLES)
    labels = np.array([number for number, texts in enumerate(examples.values()) for _ in texts])
    vectors = OnnxEmbedder().embed([text for texts in examples.values() for text in texts])
    np.savez(WEIGHTS, names=list(examples), weights=fit(vectors, labels).astype(np.float16))
    print(f"{len(examples)} topics, {len(labels)} examples: wrote {WEIGHTS}")


if __name__ == "__main__":
    main()
