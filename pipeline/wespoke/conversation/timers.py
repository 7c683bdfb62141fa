"""Deletions that fall due later. They are rows of the stage's state, so they survive a restart."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from msgspec import Struct, json
from msgspec.structs import astuple

from wespoke.stage import Step

PREFIX = "due/"
TIMERS_A_STEP = 500


class DropAnonymous(Struct, frozen=True, tag=True):
    """Deletes a leg if it still has no handle."""

    conversation: str
    leg: int


class DropMessages(Struct, frozen=True, tag=True):
    episode: str
    start: int
    stop: int


class DropEpisodeAt(Struct, frozen=True, tag=True):
    """Deletes an episode, unless more of it has arrived since."""

    episode: str
    arrived_at: datetime


Timer = DropAnonymous | DropMessages | DropEpisodeAt
_decoder: json.Decoder[Timer] = json.Decoder(Timer)


def set_timer(timer: Timer, days: float, step: Step) -> None:
    due = (step.now + timedelta(days=days)).timestamp()
    step.put(f"{PREFIX}{due:014.3f}/{'/'.join(map(str, astuple(timer)))}", timer)


def due_until(now: datetime) -> str:
    """Sorts after the key of every timer that is due."""
    return f"{PREFIX}{now.timestamp():014.3f}0"


def due_timers(step: Step) -> Iterator[Timer]:
    """Takes the timers that are due out of the state, a bounded number in each step."""
    for key, value in islice(step.rows(PREFIX, until=due_until(step.now)), TIMERS_A_STEP):
        step.delete(key)
        yield _decoder.decode(value)
