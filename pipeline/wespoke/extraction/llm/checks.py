"""Keeps of a model's reply only what the turns bear out."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from wespoke.extraction.episode import topics
from wespoke.extraction.episode.plot import MAX_LISTED
from wespoke.extraction.llm.numbers import numbers_said, undated, unreadable, years
from wespoke.extraction.llm.prompt import Excerpt
from wespoke.extraction.llm.reply import MOST_CLAIMS, Finding, Kind, Reply
from wespoke.extraction.llm.wording import has_digit, quotes, stems, stems_in, words
from wespoke_schemas.claim import Claim, ItemKind, Polarity
from wespoke_schemas.episode import Story
from wespoke_schemas.turn import Turn

STATED = 0.9
INFERRED = 0.4

_KINDS: dict[Kind, tuple[ItemKind, Polarity | None]] = {
    "fact": ("fact", None),
    "like": ("preference", "like"),
    "dislike": ("preference", "dislike"),
    "do_not": ("do_not", None),
    "open_item": ("open_item", None),
    "entity": ("entity", None),
    "resource": ("resource", None),
}
_WITNESSES = {
    "open_item": ("customer", "agent"),
    "resource": ("customer", "agent"),
    "entity": ("customer", "agent", "tool"),
}
_ONE_VALUE = frozenset(("name", "address", "location", "employer", "role", "age", "contact_method"))
_MANY_VALUES = frozenset(("family", "pet", "allergy", "health", "accessibility", "device", "diet"))
_MASKED = re.compile(r"<[A-Z][A-Z0-9_]*>")
_SENTENCE = re.compile(r".+?(?:[.!?](?= )|[。！？।؟۔]+[」』”]?|$)")
_CONTEXT_TURNS = 4
_FARTHEST_DATE = timedelta(days=5 * 365)


def checked_claims(reply: Reply, excerpt: Excerpt) -> list[Claim]:
    """In the order in which they were said. Within a turn, what ends comes before what takes its place."""
    placed = filter(None, (_checked(finding, excerpt) for finding in reply.claims[:MOST_CLAIMS]))
    ordered = sorted(placed, key=lambda pair: (pair[0], not pair[1].ends))
    return list(dict.fromkeys(claim for _, claim in ordered))


def _checked(finding: Finding, excerpt: Excerpt) -> tuple[int, Claim] | None:
    kind, polarity = _KINDS[finding.kind]
    name = " ".join(finding.key.replace("_", " ").split())
    key = name if kind == "resource" else re.sub(r"\W+", "_", name.lower()).strip("_")
    value = " ".join(finding.value.split()).rstrip(".")
    longest = 20 if kind in ("open_item", "do_not") else 12
    if not (0 < len(key) <= 48 and len(value) <= 160 and value.count(" ") < longest):
        return None
    # Will, May, US and IT are spelled like words that mean nothing alone.
    named = key in _ONE_VALUE or not value.islower()
    if not (stems(value) or (named and quotes(finding.quote, value))):
        return None
    if _MASKED.search(value) or (kind == "resource" and not excerpt.shared):
        return None
    for place, heard in enumerate(excerpt.turns):
        turn = heard.turn
        if heard.orders or turn.role not in _WITNESSES.get(kind, ("customer",)):
            continue
        if quotes(turn.text, finding.quote) and (support := _support(finding, excerpt, place)):
            day = _day(finding.date, turn.local_time) if finding.effect != "end" else None
            inferred = finding.effect == "guess"
            if inferred and kind != "preference":
                return None
            return place, Claim(
                kind=kind,
                key=key,
                value=value,
                observed_at=turn.at,
                evidence=tuple(dict.fromkeys(said.entry_id for said in (*support, turn))),
                confidence=INFERRED if inferred else STATED,
                ends=finding.effect == "end",
                single=_replaces(kind, key, finding, temporary=day is not None),
                polarity=polarity,
                source="inferred" if inferred else "stated",
                expires_at=day + timedelta(days=1) if day and kind not in ("open_item", "resource") else None,
                due_at=day if kind == "open_item" else None,
            )
    return None


def _support(finding: Finding, excerpt: Excerpt, place: int) -> list[Turn]:
    """The turns that the value comes from, so that a true quote cannot carry an invented value."""
    turn = excerpt.turns[place].turn
    if finding.effect == "end" and any(words(item.value) == words(finding.value) for item in excerpt.known):
        return [turn]
    nearby = [*excerpt.earlier, *(heard.turn for heard in excerpt.turns[: place + 1])][-_CONTEXT_TURNS:]
    if finding.kind == "resource":
        # Everyone reads shared memory, so not a word of it may come from anywhere but shared turns.
        wanted = stems(f"{finding.key} {finding.value}")
        return _sources(wanted, len(wanted), nearby)
    value = undated(finding.value)
    wanted = {stem for stem in stems(value) if not has_digit(stem)}
    if unreadable(turn.text) and not any(has_digit(said.text) for said in nearby):
        return _sources(wanted, (len(wanted) + 1) // 2, nearby)
    # The numbers must all have been said, and then count towards the half.
    worded = _sources(wanted, (len(stems(value)) + 1) // 2 - len(stems(value) - wanted), nearby)
    numbered = _number_sources(finding.value, nearby)
    return [said for said in nearby if said in worded or said in numbered] if worded and numbered else []


def _sources(wanted: set[str], enough: int, nearby: list[Turn]) -> list[Turn]:
    """The latest turns that have enough of the stems between them."""
    support, found = [], set[str]()
    for said in reversed(nearby):
        if new := stems_in(said.text, wanted) - found:
            support.append(said)
            found |= new
        if len(found) >= enough:
            return support[::-1] or nearby[-1:]
    return []


def _number_sources(value: str, nearby: list[Turn]) -> list[Turn]:
    """The latest turn and the one in which the value's numbers begin, if all of them were said."""
    numbers, this_year = undated(value), nearby[-1].local_time.year
    # A year far from the call's, such as that of a birth, cannot have been worked out.
    far = [year for year in years(value) if not -1 <= year - this_year <= _FARTHEST_DATE.days // 365]
    for start in reversed(range(len(nearby))):
        text = "\n".join(said.text for said in nearby[start:])
        dated = all(numbers_said(str(year), text) or numbers_said(str(year)[2:], text) for year in far)
        if dated and numbers_said(numbers, text):
            return [nearby[start], nearby[-1]]
    return []


def _replaces(kind: ItemKind, key: str, finding: Finding, *, temporary: bool) -> bool:
    """A wrong `replace` would lose true memories, so for the common keys it is not the model's choice."""
    if kind == "resource":
        return True
    if kind not in ("fact", "preference") or temporary or finding.kind == "dislike" or key in _MANY_VALUES:
        return False
    return finding.effect == "replace" or (key in _ONE_VALUE and finding.effect != "end")


def _day(text: str | None, said_at: datetime) -> datetime | None:
    try:
        day = date.fromisoformat((text or "")[:10])
    except ValueError:
        return None
    plausible = -timedelta(days=1) <= day - said_at.date() <= _FARTHEST_DATE
    return datetime.combine(day, time(), UTC) if plausible and day < date.max else None


def checked_story(reply: Reply) -> Story:
    """Of bounded size, and with topics from the fixed set only."""
    if reply.outcome == "no_content" and not reply.claims:
        return Story()
    return Story(
        summary=_shortened(reply.summary, 600),
        topics=tuple(dict.fromkeys(t for t in reply.topics if t in topics.names()))[: topics.MAX_TOPICS],
        decisions=_listed(reply.decisions),
        actions=_listed(reply.actions),
        turning_points=_listed(reply.turning_points),
        outcome="unresolved" if reply.outcome == "no_content" else reply.outcome,
    )


def _listed(sentences: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (_shortened(text, 200) for text in sentences))))[-MAX_LISTED:]


def _shortened(text: str, most: int) -> str:
    """As many whole sentences as fit: half a sentence may say the opposite of the whole."""
    kept = ""
    for sentence in _SENTENCE.findall(" ".join(text.split())):
        if len(kept) + len(sentence) > most:
            break
        kept += sentence
    return kept
