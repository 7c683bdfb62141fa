"""An extractor that does as it is told, for tests of what happens to claims after extraction."""

import json
import re

from wespoke.extraction.base import Extraction
from wespoke_schemas.claim import Claim
from wespoke_schemas.episode import Story

ORDER = re.compile(r"(fact|preference|open_item|entity|do_not|resource) (\w+) (=|\+) (.+)")


class ScriptedExtractor:
    """`fact address = 3 Quay Street` claims a key's one value, and `fact allergy + latex` one of many."""

    def extract(self, batches):
        return [self._extract(batch) for batch in batches]

    def _extract(self, batch):
        claims = [
            Claim(
                kind=order[1],
                key=order[2],
                value=order[4],
                single=order[3] == "=",
                observed_at=turn.at,
                evidence=(turn.entry_id,),
            )
            for turn in batch.turns
            if (order := ORDER.fullmatch(turn.text))
        ]
        said = json.loads(batch.state or "[]") + [f"Said {turn.text}." for turn in batch.turns]
        story = Story(summary=" ".join(said), topics=("billing",), outcome="resolved")
        return Extraction(claims, story, json.dumps(said).encode())
