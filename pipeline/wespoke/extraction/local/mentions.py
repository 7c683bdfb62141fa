"""The things that one turn says: its spans, each with its key, due date or expiry attached."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct
from msgspec.structs import replace

from wespoke.extraction.local.dates import day_meant
from wespoke.extraction.local.slots import OPEN, PREFERENCES, channel_named, slot_for
from wespoke.extraction.local.tags import Span
from wespoke.extraction.local.values import IDENTIFIERS, key_of, value_of
from wespoke.memory.references import with_reference
from wespoke.memory.terms import stems
from wespoke_schemas.claim import Claim
from wespoke_schemas.turn import Turn

_ATTACHMENTS = frozenset(("due", "until", "key", "where"))
_INFERRED = 0.35
_SHORT_LIFE = timedelta(days=14)
_AROUND = 45

_CLAUSE_END = re.compile(r"[.;!?,]|\b(?:and|but|then)\b")
_SOMEONE_ELSE = re.compile(r"\b(?:friend|mate|neighbou?r|colleague|boss|whose|his|her) (?!name)", re.I)
_PERSON = re.compile(
    r"\b(?:(?:dr|doctor|nurse|mrs?|ms)\.? \w+|my (?:\w*(?:mother|father|son|daughter|friend)|mum|mom|dad"
    r"|wife|husband|partner|sister|brother|ex|boss|manager|neighbou?r|landlord|tenant))\b",
    re.I,
)
_HIM_OR_HER = re.compile(r"\bhim\b|\bher\b(?= (?:again|about|on|at|any)|$)", re.I)
_DAY_WITHIN = re.compile(r"(?<!last )(?<!for )(?<!from )\b(?:tomorrow|tonight|[a-z]{2,6}day)\b(?!'s)", re.I)
_ASKED_IN_THE_CHAT = re.compile(r"\b(?:dm|(?:mobile|phone|order|account) (?:number|id)|full name)\b", re.I)
_NOT_AHEAD = re.compile(r"birthday|anniversar|\b(?:born|since|was|were|ago|last|every|each|\w{3,}ed)\b", re.I)


class Mention(Struct, frozen=True, array_like=True):
    """A claim that the conversation has yet to settle, with the label that gave it."""

    label: str
    claim: Claim
    proposed: bool = False


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def due_in(turn: Turn, span: Span) -> datetime | None:
    day = day_meant(turn.text[span.start : span.end], turn.local_time)
    return midnight(day) if day else None


def expiry_in(turn: Turn, span: Span) -> datetime | None:
    """A fact holds through the whole of its last day."""
    day = due_in(turn, span)
    return day + timedelta(days=1) if day and day.year < date.max.year else None


def mentions_in(turn: Turn, spans: Sequence[Span], question: str, asked: str) -> list[Mention]:
    """`question` is the agent's turn that this one answers, and `asked` the key that it named."""
    found = []
    for span in spans:
        if span.label not in _ATTACHMENTS and (claim := _claim(turn, span, spans, question, asked)):
            found.append(Mention(span.label, claim, span.modifier == "?"))
    return found


def _with_referent(text: str, span: Span) -> str:
    """The span's words, with "him" or "her" replaced by the person whom the turn has just named."""
    words = text[span.start : span.end]
    people = _PERSON.findall(text, max(0, span.start - 80), span.start) if span.label == "dont" else ()
    return _HIM_OR_HER.sub(lambda _: people[-1], words, count=1) if people else words


def _claim(turn: Turn, span: Span, spans: Sequence[Span], question: str, asked: str) -> Claim | None:
    by_caller, label = turn.role == "customer", span.label
    value = value_of(label, _with_referent(turn.text, span), by_caller)
    near = turn.text[max(0, span.start - _AROUND) : span.end + _AROUND]
    kind, key, single = slot_for(label, value, f"{question} {near}" if label == "plan" else near)
    about_caller = kind in ("fact", "preference", "do_not") and label != "resource"
    if not value or (about_caller and not by_caller and span.modifier != "?"):
        return None
    if not _fits(label, value):
        return None
    claim = Claim(
        kind=kind,
        key=key,
        value=channel_named(value) if label == "contact" else value,
        observed_at=turn.at,
        evidence=(turn.entry_id,),
        confidence=_INFERRED if label == "choice" else round(0.6 + 0.3 * span.confidence, 2),
        ends=label == "done" or span.modifier == "-",
        single=single,
        polarity=("dislike" if label == "dislike" else "like") if label in PREFERENCES else None,
        source="inferred" if label == "choice" else "stated",
    )
    if label == "resource":
        return _located(claim, turn, span, spans)
    if label == "choice" and key == "general":
        return None
    if label == "their":
        return _of_relative(claim, turn, span, spans)
    if label in ("fact", "date"):
        return _keyed(claim, turn, span, spans, asked)
    if kind == "open_item":
        claim = _with_its_reference(claim, turn, span, spans)
    if label in OPEN:
        due = _partner(turn, span, spans, "due", OPEN)
        return replace(claim, due_at=due_in(turn, due) if due else _day_within(turn, span))
    return _with_expiry(claim, turn, span, spans) if about_caller else claim


def _fits(label: str, value: str) -> bool:
    """Whether the value could be of that kind at all."""
    if label in ("done", "task", "promise"):
        return True
    if label == "need":
        return not _ASKED_IN_THE_CHAT.search(value)
    if label in PREFERENCES or label in ("name", "city", "dont", "role", "employer"):
        return any(len(stem) > 1 and not stem.isdigit() for stem in stems(value))
    if label == "age":
        return all(int(number) < 120 for number in re.findall(r"\d+", value))
    return bool(stems(value))


def _with_its_reference(claim: Claim, turn: Turn, span: Span, spans: Sequence[Span]) -> Claim:
    """With the order or ticket that follows in the same clause, which tells it from a like promise."""
    for other in spans:
        if other.label in IDENTIFIERS and not other.modifier and 0 <= other.start - span.end <= _AROUND:
            number = value_of(other.label, turn.text[other.start : other.end], True)
            if any(map(str.isdigit, number)) and not _CLAUSE_END.search(turn.text, span.end, other.start):
                key = slot_for(other.label, number, "").key
                return replace(claim, value=with_reference(claim.value, key, number))
    return claim


def _day_within(turn: Turn, span: Span) -> datetime | None:
    """The due date, where it stands in the middle of the promise: "call you Friday about the claim"."""
    day = _DAY_WITHIN.search(turn.text, span.start, span.end)
    return day and due_in(turn, span._replace(start=day.start(), end=day.end()))


def _distance(turn: Turn, one: Span, other: Span) -> int:
    """Characters between two spans, and more for each clause that ends between them."""
    between = turn.text[min(one.end, other.end) : max(one.start, other.start)]
    return len(between) + 25 * len(_CLAUSE_END.findall(between))


def _partner(
    turn: Turn, span: Span, spans: Sequence[Span], label: str, rivals: frozenset[str]
) -> Span | None:
    """The span of that label which belongs to this one, rather than to one of its rivals."""
    others = [other for other in spans if other.label in rivals and other.modifier != "-"]
    candidates = [other for other in spans if other.label == label and other.modifier != "-"]
    for candidate in sorted(candidates, key=lambda other: _distance(turn, span, other)):
        owner = min(others, key=lambda other: _distance(turn, other, candidate), default=span)
        # "Send the form and the photo by Friday" is one list under one date.
        between = turn.text[min(span.end, owner.end) : max(span.start, owner.start)]
        outside = candidate.start > max(span.start, owner.start) or candidate.end < min(span.end, owner.end)
        listed = outside and re.fullmatch(r"\W*(?:and|plus|&)?\W*(?:(?:an?|the|your) )?", between)
        if owner == span or listed:
            return candidate
    return None


def _with_expiry(claim: Claim, turn: Turn, span: Span, spans: Sequence[Span]) -> Claim:
    untils = [other for other in spans if other.label == "until"]
    until = min(untils, key=lambda other: _distance(turn, span, other), default=None)
    passing = [other for other in spans if other.modifier == "~" or other.label == "trip"]
    if span not in passing and (passing or not until or _distance(turn, span, until) > 12):
        return claim
    expiry = (until and expiry_in(turn, until)) or turn.at + _SHORT_LIFE
    key = "staying" if span.label in ("city", "address") else claim.key
    return replace(claim, key=key, expires_at=expiry, single=False)


def _keyed(claim: Claim, turn: Turn, span: Span, spans: Sequence[Span], asked: str) -> Claim | None:
    keys = [other for other in spans if other.label == "key" and _distance(turn, span, other) < 70]
    named = min(keys, key=lambda other: _distance(turn, span, other), default=None)
    key = key_of(value_of("key", turn.text[named.start : named.end], True)) if named else asked
    if not key:
        # A date or a number says nothing without the name of what it measures.
        bare = span.label == "date" or not any(map(str.isalpha, claim.value))
        return None if bare else _with_expiry(claim, turn, span, spans)
    claim = replace(claim, key=key, single=True)
    if span.label == "fact":
        return _with_expiry(claim, turn, span, spans)
    clause = turn.text[max(0, min(span.start, (named or span).start) - 12) : span.end]
    expiry = None if _NOT_AHEAD.search(f"{key} {clause}") else expiry_in(turn, span)
    if expiry is None:
        return claim
    # "Next Friday" would mislead whoever reads it later.
    day = f"{expiry - timedelta(days=1):%Y-%m-%d}"
    names_month = re.search(r"jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec", claim.value, re.I)
    value = claim.value if names_month else f"{claim.value} ({day})"
    return replace(claim, value=value, expires_at=expiry)


def _of_relative(claim: Claim, turn: Turn, span: Span, spans: Sequence[Span]) -> Claim | None:
    """Someone else's trait is kept only under the name of the relative whom it plainly follows."""
    relatives = [other for other in spans if other.label == "family" and other.end <= span.start]
    if len(relatives) != 1 or span.start - relatives[0].end > 60:
        return None
    if _SOMEONE_ELSE.search(turn.text, relatives[0].end, span.start):
        return None
    key = key_of(turn.text[relatives[0].start : relatives[0].end])
    return _with_expiry(replace(claim, key=key), turn, span, spans) if key else None


def _located(claim: Claim, turn: Turn, span: Span, spans: Sequence[Span]) -> Claim | None:
    where = _partner(turn, span, spans, "where", frozenset(("resource",)))
    place = where and value_of("where", turn.text[where.start : where.end], True)
    if not place:
        return None
    return replace(claim, kind="resource", key=claim.value.lower(), value=place, single=True)
