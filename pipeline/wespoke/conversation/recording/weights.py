"""How much each turn counts in its episode's vector, which stands for what the caller raised."""

from wespoke_schemas.turn import Turn

TROUBLE = frozenset(["issue", "broken"])
RAISING = TROUBLE | {"request", "ask"}
_FULL_WEIGHT_CHARACTERS = 200
_PROBLEM, _WISH, _REPLY, _ASIDE, _GREETING = 1.0, 0.6, 0.3, 0.15, 0.02


def turn_weight(turn: Turn, acts: frozenset[str], *, raised: bool) -> float:
    """`raised` says that the caller has raised something. Until then, the agent only reads a script."""
    if turn.role != "customer":
        share = _REPLY if raised else _GREETING
    else:
        share = _PROBLEM if acts & TROUBLE else _WISH if acts & RAISING else _ASIDE
    return round(share * min(len(turn.text) or 1, _FULL_WEIGHT_CHARACTERS), 2)
