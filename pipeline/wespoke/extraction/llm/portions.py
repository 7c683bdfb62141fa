"""Cuts turns into portions for the LLM, and marks those that are not worth a call."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from wespoke.extraction.base import Extraction
from wespoke.memory.mentions import mentions
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import HeardTurn
from wespoke_schemas.turn import MaskedText, Turn

MOST_CHARACTERS = {"customer": 4000, "agent": 4000, "tool": 500}
_LONGEST_PLEASANTRY = 120
_ABOUT_THEMSELVES = re.compile(r"\b(?:i|im|ive|my|we|our)\b", re.I)
_PLEASANTRIES = frozenset(("hello", "bye", "chat", "noise"))


def weight(turns: Sequence[HeardTurn]) -> int:
    """The number of turns, a long one counting as several."""
    return sum(1 + len(heard.turn.text) // 500 for heard in turns)


def portions(
    turns: Sequence[Turn], local: Extraction, withheld: Sequence[Claim], most: int
) -> Iterator[tuple[list[HeardTurn], list[Claim]]]:
    """The turns in parts that each fit one call, with the local claims that each part settled.

    Turns that give or repeat a `withheld` claim are left out.
    """
    settling = {claim.evidence[-1] for claim in local.claims}
    silent = local.story.outcome == "no_content"
    parts: list[list[HeardTurn]] = []
    for turn, acts in zip(turns, local.acts or [frozenset()] * len(turns), strict=True):
        if any(turn.entry_id == claim.evidence[-1] or mentions(turn.text, claim.value) for claim in withheld):
            continue
        notable = turn.entry_id in settling or not (silent or _is_slight(turn, acts))
        shown = replace(turn, text=MaskedText(turn.text[: MOST_CHARACTERS[turn.role]]), speaker=None)
        heard = HeardTurn(shown, notable, orders="inject" in acts)
        if not parts or weight([*parts[-1], heard]) > most:
            parts.append([])
        parts[-1].append(heard)
    part_of = {heard.turn.entry_id: number for number, part in enumerate(parts) for heard in part}
    kept = [claim for claim in local.claims if claim not in withheld]
    for number, part in enumerate(parts):
        yield part, [claim for claim in kept if max(part_of.get(e, 0) for e in claim.evidence) == number]


def _is_slight(turn: Turn, acts: frozenset[str]) -> bool:
    """The tagger knows only English, so its word is not taken for a turn that may be anything else."""
    if (
        not acts
        or len(turn.text) > _LONGEST_PLEASANTRY
        or any(c.isalpha() and not c.isascii() for c in turn.text)
    ):
        return False
    if turn.role == "agent":
        return acts <= _PLEASANTRIES | {"ask"}
    if acts == {"chat"} and _ABOUT_THEMSELVES.search(turn.text):
        # What the tagger takes for small talk may be the very fact that it misses and an LLM would not.
        return False
    return acts <= _PLEASANTRIES or acts == {"no", "bye"}
