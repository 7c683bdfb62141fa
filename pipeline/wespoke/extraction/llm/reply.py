"""What the model must answer: its JSON Schema, and the same shape as types."""

from functools import cache
from typing import Any, Literal, get_args

from msgspec import Struct

from wespoke.extraction.episode import topics
from wespoke_schemas.episode import Outcome

Kind = Literal["fact", "like", "dislike", "do_not", "open_item", "entity", "resource"]
Effect = Literal["add", "replace", "guess", "end"]

MOST_CLAIMS = 24
_MOST_SENTENCES = 4


class Finding(Struct, frozen=True):
    """A claim as the model makes it, not yet checked."""

    quote: str
    kind: Kind
    key: str
    value: str
    effect: Effect = "add"
    date: str | None = None


class Reply(Struct, frozen=True):
    claims: list[Finding]
    summary: str
    outcome: Outcome
    topics: list[str] = []
    decisions: list[str] = []
    actions: list[str] = []
    turning_points: list[str] = []


@cache
def schema() -> dict[str, Any]:
    """Written out, to keep to the few keywords that providers' strict modes take, in few tokens.

    A model writes fields in this order, so it finds its quote before it commits to a claim.
    """
    text = {"type": "string"}
    finding = _object(
        quote=text,
        kind=_one_of(get_args(Kind)),
        key=text,
        value=text,
        effect=_one_of(get_args(Effect)),
        date={"type": ["string", "null"]},
    )
    return _object(
        summary=text,
        outcome=_one_of(get_args(Outcome)),
        topics=_array(_one_of(tuple(topics.names())), topics.MAX_TOPICS),
        decisions=_array(text, _MOST_SENTENCES),
        actions=_array(text, _MOST_SENTENCES),
        turning_points=_array(text, _MOST_SENTENCES),
        claims=_array(finding, MOST_CLAIMS),
    )


def _object(**fields: object) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _array(items: object, most: int) -> dict[str, Any]:
    """Without a bound, a small model repeats itself until it runs out of tokens."""
    return {"type": "array", "items": items, "maxItems": most}


def _one_of(names: tuple[str, ...]) -> dict[str, Any]:
    return {"type": "string", "enum": list(names)}
