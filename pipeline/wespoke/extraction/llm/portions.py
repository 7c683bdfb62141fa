"""Cuts turns into portions for the LLM, and marks those that are not worth a call."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from wespoke.extraction.base import Extraction
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import HeardTurn
from wespoke_schemas.turn import MaskedText, Turn

MOST_CHARACTERS = {"customer": 4000, "agent": 4000, "tool": 500}
_LONGEST_PLEASANTRY = 120
_PLEASANTRIES = frozenset(("hello", "bye", "chat", "noise"))


def weight(turns: Sequence[HeardTurn]) -> int:
    """The number of turns, a long one counting as several."""
    return sum(1 + len(heard.turn.text) // 500 for heard in turns)


def portions(
    turns: Sequence[Turn], local: Extraction, most: int
) -> Iterator[tuple[list[HeardTurn], list[Claim]]]:
    """The turns in parts that each fit one call, with the local claims that each part settled."""
    settling = {claim.evidence[-1] for claim in local.claims}
    silent = local.story.outcome == "no_content"
    parts: list[list[HeardTurn]] = [[]]
    for turn, acts in zip(turns, local.acts or [frozenset()] * len(turns), strict=True):
        notable = turn.entry_id in settling or not (silent or _is_slight(turn, acts))
        shown = replace(turn, text=MaskedText(turn.text[: MOST_CHARACTERS[turn.role]]), speaker=None)
        heard = HeardTurn(shown, notable, orders="inject" in acts)
        if parts[-1] and weight([*parts[-1], heard]) > most:
            parts.append([])
        parts[-1].append(heard)
    part_of = {heard.turn.entry_id: number for number, part in enumerate(parts) for heard in part}
    for number, part in enumerate(parts):
        yield part, [c for c in local.claims if max(part_of.get(e, 0) for e in c.evidence) == number]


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
    return acts <= _PLEASANTRIES or acts == {"no", "bye"}
