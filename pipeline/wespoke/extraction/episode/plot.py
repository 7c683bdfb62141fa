"""What is kept of a conversation between turns, and how each turn moves it on."""

import re
from collections.abc import Sequence
from copy import copy
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from wespoke.extraction.episode import topics
from wespoke.extraction.episode.lines import CLEAREST_WANT, Line, deed, offer, want
from wespoke.extraction.episode.standing import Standing, stand
from wespoke.extraction.episode.tools import tool_action
from wespoke_schemas.claim import Claim
from wespoke_schemas.turn import Turn

MAX_LISTED = 6
"""The most decisions, actions or turning points that a story lists."""

Turning = Literal["upset", "manager", "leave", "inject", "failed", "cannot", "escalate", "fixed"]


class Reading(NamedTuple):
    """What the tagger made of one turn. Acts and gists are defined in `training/LABELS.md`."""

    acts: frozenset[str] = frozenset()
    gists: Sequence[tuple[int, int]] = ()
    claims: Sequence[Claim] = ()
    vector: NDArray[np.float32] | None = None


class Plot(Struct, omit_defaults=True):
    """Bounded in size. Never changed in place once `advance` has returned it."""

    wants: tuple[Line, ...] = ()
    """The customer's first matter, and at most one more."""
    deeds: tuple[Line, ...] = ()
    """The agent's two weightiest responses, in the order in which they came."""
    offer: str | None = None
    """What the agent has just proposed."""
    decisions: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    turnings: tuple[Turning, ...] = ()
    topics: tuple[tuple[str, float], ...] = ()
    told: tuple[str, ...] = ()
    """The keys, never the values, of what the customer said about themselves."""
    standing: Standing = Standing()
    answered: bool = False
    """The customer has made some reply, however slight."""
    english: int = 0
    """The customer's turns with content in English."""
    foreign: int = 0


_WANTS = frozenset(("issue", "request", "ask"))
_EMPTY = frozenset(("hello", "bye", "noise"))
_ACTIONS = frozenset(("escalate", "did", "will", "redirect", "solve"))
_MISDIAL = re.compile(r"\bwrong number\b|\b(?:pocket|butt) ?dial", re.I)


def advance(plot: Plot, turn: Turn, reading: Reading) -> Plot:
    """The plot after one more turn."""
    plot = copy(plot)
    if turn.after_gap:
        plot.offer = None
    if turn.role == "tool":
        plot.actions = _listed(plot.actions, tool_action(turn))
    elif "foreign" in reading.acts:
        plot.foreign += turn.role == "customer"
    else:
        before = plot.standing
        plot.standing = stand(before, turn.role, reading.acts, reading.claims)
        if turn.role == "customer":
            _hear_customer(plot, turn.text, reading, before)
        else:
            _hear_agent(plot, turn.text, reading)
    return plot


def _hear_customer(plot: Plot, text: str, reading: Reading, before: Standing) -> None:
    acts = reading.acts
    decided = plot.offer and ("yes" in acts) != ("no" in acts)
    plot.answered = plot.answered or acts.isdisjoint(("noise", "hello"))
    if decided:
        verb = "accepted" if "yes" in acts else "declined"
        plot.decisions = _listed(plot.decisions, f"The customer {verb} {plot.offer}.")
    if decided or not acts.isdisjoint(_WANTS):
        plot.offer = None
    said_something = bool(acts - _EMPTY - {"yes", "no"}) or (not acts and text.count(" ") >= 2)
    if not (reading.claims or decided or (said_something and (plot.english or not _is_misdial(text)))):
        return
    plot.english += 1
    for claim in reading.claims:
        if claim.kind in ("fact", "preference", "do_not") and claim.key not in plot.told:
            plot.told = (*plot.told, claim.key)[:4]
    for turning in ("upset", "manager", "leave", "inject"):
        if turning in acts:
            _turn(plot, turning)
    if "broken" in acts and before.advised:
        _turn(plot, "failed")
    if "fixed" in acts and before.trouble:
        _turn(plot, "fixed")
    if "inject" in acts:
        return
    is_want = not acts.isdisjoint(_WANTS) or "broken" in acts
    if reading.vector is not None and is_want:
        plot.topics = topics.weigh(plot.topics, reading.vector)
    opens = plot.english == 1 and not plot.deeds and acts <= {"hello", "upset"} and not reading.claims
    if is_want or opens or (reading.gists and acts.isdisjoint(("chat", "bye", "fixed"))):
        _note_want(plot, text, reading, before)
        if plot.wants and plot.standing.matter == "none":
            plot.standing = replace(plot.standing, matter="waiting")


def _is_misdial(text: str) -> bool:
    return len(text) < 60 and _MISDIAL.search(text) is not None


def _note_want(plot: Plot, text: str, reading: Reading, before: Standing) -> None:
    """The first matter stays, unless a much clearer one follows soon. A second needs the first dealt with."""
    acts, first = reading.acts, plot.wants[0] if plot.wants else None
    may_replace = first is None or first.weight < 2 or (plot.english <= 3 and first.weight < CLEAREST_WANT)
    may_add = len(plot.wants) == 1 and before.matter == "settled" and acts in ({"issue"}, {"request"})
    if (may_replace or may_add) and (line := want(text, acts, reading.gists)):
        if first is None or (may_replace and line.weight >= first.weight + 2):
            plot.wants = (line,)
        elif may_add and line.weight == CLEAREST_WANT:
            plot.wants = (first, line)


def _hear_agent(plot: Plot, text: str, reading: Reading) -> None:
    acts = reading.acts
    if "offer" in acts:
        plot.offer = offer(text)
    elif "ask" in acts:
        plot.offer = None
    for turning in ("cannot", "escalate"):
        if turning in acts:
            _turn(plot, turning)
    line = deed(text, acts, reading.gists, questions=bool(plot.wants and not plot.deeds))
    if line is None:
        return
    if not acts.isdisjoint(_ACTIONS):
        plot.actions = _listed(plot.actions, line.text)
    if all(line.text != earlier.text for earlier in plot.deeds):
        deeds = [*plot.deeds, line]
        if len(deeds) > 2:
            deeds.remove(min(deeds, key=lambda kept: kept.weight))
        plot.deeds = tuple(deeds)


def _turn(plot: Plot, turning: Turning) -> None:
    if turning not in plot.turnings:
        plot.turnings = (*plot.turnings, turning)


def _listed(sentences: tuple[str, ...], new: str | None) -> tuple[str, ...]:
    """The latest sentences, each once."""
    return sentences if new is None or new in sentences else (*sentences, new)[-MAX_LISTED:]
