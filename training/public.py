"""Real turns from public data sets. Their text is not in this repository, only our labels' offsets.

The folder's layout, and each set's credit and licence, are in MODEL_CARD.md.
"""

import gzip
import json
import random
import re
from collections import defaultdict
from pathlib import Path

from training.corpus import Span, Turn
from training.examples import Example
from wespoke.extraction.local.windows import CONTEXT_TURNS

OFFSETS = Path(__file__).with_name("public-spans.tsv")
# Only sets whose licence lets weights trained on them ship, with the most unlabelled turns to take.
SETS = {
    "star": 14000,
    "synthetic_persona_chat": 12000,
    "multidogo": 5000,
    "ccpe": 2000,
    "restaurant8k": 1500,
    "nlupp": 2500,
    "natcs_utterances": 2000,
    "dstc10_spoken": 1000,
}


def _read_offsets() -> dict[str, tuple[Span, ...]]:
    """A line is a turn's id, then a `start:end:label` for each span, if it has any."""
    spans = {}
    for line in OFFSETS.read_text(encoding="utf-8").splitlines():
        turn_id, *marks = line.split("\t")
        parts = (re.split(r":([-~?]?)", mark) for mark in marks)
        spans[turn_id] = tuple(Span(int(start), int(end), label, how) for start, _, end, how, label in parts)
    return spans


def read_public(folder: Path) -> list[Example]:
    """The labelled turns of the sets that the folder holds, and distinct unlabelled ones for a teacher."""
    offsets, examples = _read_offsets(), []
    for name, most in SETS.items():
        conversations: defaultdict[str, list[Turn]] = defaultdict(list)
        unlabelled = {}
        for path in filter(
            Path.exists, (folder / name / "entries.jsonl.gz", folder / name / "items.jsonl.gz")
        ):
            with gzip.open(path, "rt", encoding="utf-8") as lines:
                for row in map(json.loads, lines):
                    turn_id = row.get("entry_id") or row["item_id"]
                    turns = conversations[row.get("conversation_id", turn_id)]
                    speaker = "A" if row.get("role") == "agent" else "C"
                    turn = Turn(speaker, row["text"], spans=offsets.get(turn_id, ()))
                    if turn_id in offsets:
                        examples.append(Example(turn, turns[-CONTEXT_TURNS:], "spans"))
                    elif letters := re.sub(r"\W", "", turn.text.lower()):
                        unlabelled[letters] = Example(turn, turns[-CONTEXT_TURNS:], "nothing")
                    turns.append(turn)
        examples += random.Random(0).sample(list(unlabelled.values()), min(most, len(unlabelled)))
    return examples
