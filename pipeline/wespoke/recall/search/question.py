"""Reads a query: what it is about, whose words it wants, and from when."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from wespoke.recall.search.periods import Period, find_period
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.entry import Role
from wespoke_schemas.episode import Episode

MOST_CHARACTERS = 4000

_LAST_TIME = re.compile(
    r"\b(?:(?<!the )last time|(?:last|latest|previous|most recent) (?:call|chat|conversation|contact))\b",
    re.I,
)
_WHEN = re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time))\b", re.I)
_ROLE = re.compile(
    r"\b(?:(?P<customer>the (?:caller|customer|user)|(?:did|have) I)"
    r"|the (?:agent|assistant|bot)|did (?:we|you))\b",
    re.I,
)
_WORD = re.compile(r"\w")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Question(NamedTuple):
    subject: str
    """The query without its date and its speakers' names, which would match greetings and little else."""
    speaker: str | None
    role: Role | None
    period: Period | None
    asks_when: bool


def check_text(text: str) -> None:
    if not text.strip():
        raise BadInput("the query is empty")
    if len(text) > MOST_CHARACTERS:
        raise BadInput(f"the query is longer than {MOST_CHARACTERS:,} characters")
    if _SURROGATE.search(text):
        raise BadInput("the query is not valid Unicode")


def read_question(text: str, now: datetime, speakers: Iterable[str], latest: Episode | None) -> Question:
    """`speakers` are the display names in the caller's conversations, and `latest` is the newest of those."""
    period, subject = find_period(text, now)
    if period is None and latest and (match := _LAST_TIME.search(text)):
        period = Period(latest.started_at.replace(microsecond=0), latest.ended_at + timedelta(seconds=1))
        subject = f"{text[: match.start()]} {text[match.end() :]}"
    speaker, subject = _without_names(subject, speakers)
    role: Role | None = None
    if speaker is None and (match := _ROLE.search(subject)):
        role = "customer" if match["customer"] else "agent"
    subject = " ".join(subject.split()) if _WORD.search(subject) else text
    return Question(subject, speaker, role, period, _WHEN.search(text) is not None)


def _without_names(text: str, speakers: Iterable[str]) -> tuple[str | None, str]:
    """The speaker named first, and the text with "I" for each name, as people speak of themselves.

    A name may be a word too ("Bill"), so it is replaced only where its capital cannot be a sentence's.
    """
    folded = text.lower()
    names = {
        name.lower(): speaker
        for speaker in sorted(speakers)
        for name in (speaker, *speaker.split()[:1])
        if len(name) > 1 and name.lower() in folded
    }
    if not names:
        return None, text
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    named: list[str | None] = []

    def replaced(match: re.Match[str]) -> str:
        named.append(names.get(match[1].lower()))
        if match[2]:
            return "my"
        return "I" if match.start() and match[1][0].isupper() else match[0]

    text = re.sub(rf"\b({choices})(['’]s)?\b", replaced, text, flags=re.I)
    return (named[0] if named else None), text
