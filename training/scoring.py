"""How well tags agree with the labels of conversations that were kept out of training."""

from collections import Counter
from collections.abc import Iterable, Sequence

from training.examples import Example
from wespoke.extraction.local.tags import Tags


def f1_scores(examples: Sequence[Example], predictions: Iterable[Tags]) -> dict[str, float]:
    """F1 over all `spans`, over all `acts`, and for each label.

    A span is right if it overlaps a labelled one with the same label and modifier.
    """
    right, counted = Counter[str](), Counter[str]()
    for (turn, *_), tags in zip(examples, predictions, strict=True):
        for ours, theirs in ((tags.spans, turn.spans), (turn.spans, tags.spans)):
            for span in ours:
                found = any(
                    (span.label, span.modifier) == (other.label, other.modifier)
                    and span.start < other.end
                    and other.start < span.end
                    for other in theirs
                )
                counted.update(["spans", span.label])
                right.update(["spans", span.label] * found)
        counted["acts"] += len(tags.acts) + len(turn.acts)
        right["acts"] += 2 * len(tags.acts & set(turn.acts))
    return {name: right[name] / count for name, count in counted.most_common() if count}
