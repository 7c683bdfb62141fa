"""What happened in one conversation with one agent."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Outcome = Literal["resolved", "unresolved", "follow_up", "escalated", "no_content"]


class Story(Struct, frozen=True, kw_only=True):
    """The part of an episode that an extractor writes, true of the turns so far."""

    summary: str = ""
    topics: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    turning_points: tuple[str, ...] = ()
    outcome: Outcome = "no_content"


class Episode(Story, frozen=True, kw_only=True):
    """One conversation with one agent. `ended_at` is the time of its latest turn."""

    conversation_id: str
    agent_id: str
    channel: str | None
    started_at: datetime
    ended_at: datetime
