"""Unlabelled text from public data sets, on which a student copies its teacher.

The folder's layout, and each set's credit and licence, are in MODEL_CARD.md.
"""

import gzip
import json
import random
import re
from collections import defaultdict
from pathlib import Path

from training.corpus import Turn
from training.examples import Example, examples_of

# Only sets whose licence lets weights trained on them ship, with the most turns to take from each.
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


def read_public(folder: Path) -> list[Example]:
    """Distinct turns of the sets that the folder holds."""
    examples = []
    for name, most in SETS.items():
        conversations = defaultdict(list)
        for path in (folder / name / "entries.jsonl.gz", folder / name / "items.jsonl.gz"):
            if path.exists():
                with gzip.open(path, "rt", encoding="utf-8") as lines:
                    for row in map(json.loads, lines):
                        speaker = "A" if row.get("role") == "agent" else "C"
                        conversation = row.get("conversation_id") or row["item_id"]
                        conversations[conversation].append(Turn(speaker, row["text"]))
        found = examples_of(list(conversations.values()))
        distinct = {
            re.sub(r"\W", "", turn.text.lower()): Example(turn, before, False) for turn, before, _ in found
        }
        distinct.pop("", None)
        examples += random.Random(0).sample(list(distinct.values()), min(most, len(distinct)))
    return examples
