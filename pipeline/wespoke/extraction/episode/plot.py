"""What is kept of a conversation between turns, and how each turn moves it on."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from wespoke.extraction.episode import topics
from wespoke.extraction.episode.lines import ACCEPTED_OFFER, CLEAREST_WANT, Line, deed, offer, want
from wespoke.extraction.episode.standing import Standing, stand
from wespoke.extraction.episode.tools import tool_action
from wespoke_schemas.claim import Claim
from wespoke_schemas.turn import Turn

MAX_LISTED = 6
"""The most decisions, actions or turning points that a story lists."""
NEW_MATTER_AFTER = timedelta(days=2)

Told = Literal["details", "wishes"]
Turning = Literal["upset", "manager", "leave", "inject", "failed", "cannot", "escalate", "fixed"]


class Reading(NamedTuple):
    """What the tagger made of one turn. Acts and gists are defined in `training/LABELS.md`."""

    acts: frozenset[str] = frozenset()
    gists: Sequence[tuple[int, int]] = ()
    claims: Sequence[Claim] = ()
    vector: NDArray[np.float32] | None = None


class Plot(Struct, omit_defaults=True):
    """Bounded in size. Never changed in place once `advance` has returned it."""

    want: Line | None = None
    """The customer's latest matter."""
    deeds: tuple[Line, ...] = ()
    """The two weightiest responses to it, in the order in which they came."""
    opening: tuple[str, ...] = ()
    """If that is not their first matter: the first, and the weightiest response to it."""
    offer: str | None = None
    """What the agent has just proposed."""
    decisions: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    turnings: tuple[Turning, ...] = ()
    topics: tuple[tuple[str, float], ...] = ()
    told: tuple[Told, ...] = ()
    """What sorts of thing the customer said about themselves."""
    raised_at: datetime | None = None
    """When they last raised something."""
    standing: Standing = Standing()
    answered: bool = False
    """The customer has made some reply, however slight."""
    english: int = 0
    """The customer's turns with content in English."""
    foreign: int = 0


_WANTS = frozenset(("issue", "request", "ask"))
_EMPTY = frozenset(("hello", "bye", "noise", "yes", "no"))
_TOLD: dict[str, Told] = {"fact": "details", "preference": "wishes", "do_not": "wishes"}
_ACTIONS = frozenset(("escalate", "did", "will", "redirect", "solve"))
_MISDIAL = re.compile(r"\bwrong number\b|\b(?:pocket|butt) ?dial", re.I)


def advance(plot: Plot, turn: Turn, reading: Reading) -> Plot:
    """The plot after one more turn."""
    plot, acts = replace(plot), reading.acts
    if turn.after_gap:
        plot.offer = None
    if turn.role == "tool":
        plot.actions = _listed(plot.actions, tool_action(turn))
    elif "foreign" in acts or _in_another_script(turn.text):
        plot.foreign += turn.role == "customer"
    elif turn.role == "customer":
        plot = _afresh_if_resumed(plot, turn.at, acts)
        before, plot.standing = plot.standing, stand(plot.standing, turn.role, acts, reading.claims)
        if _has_content(plot, turn.text, reading):
            _hear_customer(plot, turn.text, reading, before)
    else:
        # A gist with no act is still a reply.
        acts = acts or frozenset(["answer"] if reading.gists else [])
        plot.standing = stand(plot.standing, turn.role, acts, reading.claims)
        _hear_agent(plot, turn.text, reading)
    return plot


def _in_another_script(text: str) -> bool:
    return not text.isascii() and sum(c.isalpha() * (1 if c > "\u024f" else -1) for c in text[:200]) > 0


def _afresh_if_resumed(plot: Plot, at: datetime, acts: frozenset[str]) -> Plot:
    """A thread of text messages is one conversation for ever, so its story is that of its latest matter."""
    if acts.isdisjoint(_WANTS):
        return plot
    if plot.raised_at and at - plot.raised_at > NEW_MATTER_AFTER and "broken" not in acts:
        plot = Plot(standing=Standing(owed=tuple(filter(None, plot.standing.owed))))
    plot.raised_at = at
    return plot


def _has_content(plot: Plot, text: str, reading: Reading) -> bool:
    acts = reading.acts
    replies = not acts.isdisjoint(("yes", "no"))
    plot.answered = plot.answered or replies or (acts.isdisjoint(("noise", "hello")) and " " in text)
    if reading.claims or (replies and plot.offer):
        return True
    says_something = bool(acts - _EMPTY) or (not acts and text.count(" ") >= 2)
    return says_something and (plot.english > 0 or not _is_misdial(text))


def _hear_customer(plot: Plot, text: str, reading: Reading, before: Standing) -> None:
    acts = reading.acts
    plot.english += 1
    if plot.offer and ("yes" in acts) != ("no" in acts):
        decision = f"The customer {'accepted' if 'yes' in acts else 'declined'} the offer {plot.offer}."
        plot.decisions, plot.offer = _listed(plot.decisions, decision), None
        if "yes" in acts:
            plot.deeds = _with_deed(plot.deeds, Line(ACCEPTED_OFFER, decision))
    elif not acts.isdisjoint(("issue", "request")):
        plot.offer = None
    for claim in reading.claims:
        if (told := _TOLD.get(claim.kind)) and told not in plot.told:
            plot.told = (*plot.told, told)
    for turning in ("upset", "manager", "leave", "inject"):
        if turning in acts:
            _turn(plot, turning)
    if "broken" in acts and before.advised:
        _turn(plot, "failed")
    # While something is still owed, "got it" is more likely about a side matter than about the problem.
    if "fixed" in acts and not plot.standing.owed and (before.trouble or not plot.want):
        _turn(plot, "fixed")
    if "inject" in acts:
        return
    opens = plot.english == 1 and not plot.deeds and acts <= {"hello", "upset"} and not reading.claims
    has_gist = reading.gists and plot.english <= 3 and acts <= {"hello", "upset", "manager", "leave"}
    if opens or has_gist or not acts.isdisjoint((*_WANTS, "broken")):
        if reading.vector is not None:
            plot.topics = topics.weigh(plot.topics, reading.vector)
        _note_want(plot, text, reading, before)
        if plot.want and plot.standing.matter == "none":
            plot.standing = replace(plot.standing, matter="waiting")


def _is_misdial(text: str) -> bool:
    return len(text) < 60 and _MISDIAL.search(text) is not None


def _note_want(plot: Plot, text: str, reading: Reading, before: Standing) -> None:
    """A matter stays until it has been dealt with, unless a much clearer wording of it follows soon."""
    acts, held = reading.acts, plot.want
    may_reword = held is None or held.weight < 2 or (plot.english <= 3 and held.weight < CLEAREST_WANT)
    dealt_with = before.matter == "settled" or (before.matter == "answered" and not before.trouble)
    may_move_on = dealt_with and acts <= _WANTS and not acts.isdisjoint(("issue", "request"))
    if not (may_reword or may_move_on) or not (line := want(text, acts, reading.gists)):
        return
    if held is None or (may_reword and line.weight >= held.weight + 2):
        plot.want = line
    elif may_move_on and line.weight == CLEAREST_WANT and _is_new_matter(line, held):
        response = weightiest(plot.deeds)
        plot.opening = plot.opening or (held.text, *([response.text] if response else []))
        plot.want, plot.deeds = line, ()


def _is_new_matter(line: Line, held: Line) -> bool:
    return not (line.text.startswith("The customer says") or line.repeats(held))


def weightiest(deeds: Sequence[Line]) -> Line | None:
    return max(reversed(deeds), key=lambda deed: deed.weight, default=None)


def _hear_agent(plot: Plot, text: str, reading: Reading) -> None:
    acts = reading.acts
    if "offer" in acts:
        plot.offer = offer(text)
    elif "ask" in acts:
        plot.offer = None
    for turning in ("cannot", "escalate"):
        if turning in acts:
            _turn(plot, turning)
    leading = max((earlier.weight for earlier in plot.deeds), default=0)
    if line := deed(text, acts, reading.gists, leading, has_matter=plot.want is not None):
        plot.deeds = _with_deed(plot.deeds, line)
        if not acts.isdisjoint(_ACTIONS):
            plot.actions = _listed(plot.actions, line.text)


def _with_deed(deeds: tuple[Line, ...], new: Line) -> tuple[Line, ...]:
    """The two weightiest, and of equals the first and the last. One that repeats another takes its place."""
    kept = [deed for deed in deeds if deed.weight > new.weight + 1 or not new.repeats(deed)] + [new]
    if len(kept) > 2:
        kept.remove(min((kept[1], kept[0], kept[2]), key=lambda deed: deed.weight))
    return tuple(kept)


def _turn(plot: Plot, turning: Turning) -> None:
    if turning not in plot.turnings:
        plot.turnings = (*plot.turnings, turning)


def _listed(sentences: tuple[str, ...], new: str | None) -> tuple[str, ...]:
    """The latest sentences, each once."""
    return sentences if new is None or new in sentences else (*sentences, new)[-MAX_LISTED:]
