"""An episode in the LLM stage's state: the turns that await a call, and the context for that call."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import replace

from wespoke.extraction.llm.portions import weight
from wespoke.extraction.llm.prompt import Excerpt, worth_showing
from wespoke.stage import Step
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import Heard, KnownItem
from wespoke_schemas.episode import Story
from wespoke_schemas.turn import Turn

Queue = Literal["due", "idle"]
"""Episodes with turns waiting, by when to call; and the others, by when to drop their context."""

EARLIER_TURNS = 2
MOST_OWN_ITEMS = 20


class Waiting(Struct, frozen=True):
    heard: Heard
    since: datetime


def queue_position(queue: Queue, at: datetime) -> str:
    return f"{queue}/{at.timestamp():014.3f}"


class Backlog(Struct, omit_defaults=True):
    """Its waiting turns are rows of their own, so a long outage makes no record grow."""

    key: str
    space: str
    conversation_id: str
    taken: int = 0
    """One past the number of the latest turn taken in."""
    ended: bool = False
    story: Story | None = None
    earlier: tuple[Turn, ...] = ()
    earlier_shared: bool = False
    known: tuple[KnownItem, ...] | None = None
    """The caller's current items, once the memory stage has sent them."""
    own: tuple[KnownItem, ...] = ()
    """What this episode's earlier calls found, which `known` may still lack."""
    not_before: datetime | None = None
    queued: str | None = None
    """Its row in one of the queues."""

    @classmethod
    def load(cls, key: str, step: Step) -> "Backlog | None":
        return step.get(f"{key}/b", cls)

    def add(self, heard: Heard, step: Step) -> None:
        if heard.turns and heard.first >= self.taken:
            step.put(self._row(heard), Waiting(replace(heard, told=None), step.now))
            self.taken = heard.first + len(heard.turns)
        self.ended = heard.ended

    def next_batch(self, most: int, step: Step) -> tuple[list[Waiting], bool]:
        """The oldest waiting turns that fit one call and have one visibility; and whether it is full."""
        batch: list[Waiting] = []
        total = 0
        for _, row in step.rows(f"{self.key}/w/"):
            waiting = json.decode(row, type=Waiting)
            total += weight(waiting.heard.turns)
            if batch and (total > most or waiting.heard.shared != batch[0].heard.shared):
                return batch, True
            batch.append(waiting)
        return batch, total >= most

    def excerpt(self, batch: list[Waiting]) -> Excerpt:
        turns = [turn for waiting in batch for turn in waiting.heard.turns]
        shared = batch[0].heard.shared
        follows_on = shared == self.earlier_shared and not turns[0].turn.after_gap
        known = worth_showing([*reversed(self.own), *(self.known or ())], turns)
        return Excerpt(turns, self.earlier if follows_on else (), self.story, known, shared)

    def settle(self, batch: list[Waiting], claims: list[Claim], story: Story | None, step: Step) -> None:
        """Moves past a batch, which gave these claims and this story."""
        for waiting in batch:
            step.delete(self._row(waiting.heard))
        excerpt = self.excerpt(batch)
        self.earlier = (*excerpt.earlier, *(heard.turn for heard in excerpt.turns))[-EARLIER_TURNS:]
        self.earlier_shared, self.story, self.not_before = excerpt.shared, story or self.story, None
        for claim in claims:
            item = KnownItem(claim.kind, claim.key, claim.value, claim.polarity)
            others = [own for own in self.own if own != item and not (claim.single and own.key == item.key)]
            self.own = tuple(others if claim.ends else [*others, item])[-MOST_OWN_ITEMS:]

    def save(self, queue: Queue, at: datetime, step: Step) -> None:
        row = f"{queue_position(queue, at)}/{self.key}"
        if row != self.queued:
            if self.queued:
                step.delete(self.queued)
            step.put(row, self.key)
            self.queued = row
        step.put(f"{self.key}/b", self)

    def rest(self, idle: timedelta, step: Step) -> None:
        """Nothing is waiting. The context is kept only while more turns may come."""
        if self.ended:
            self.delete(step)
        else:
            self.save("idle", step.now + idle, step)

    def delete(self, step: Step) -> None:
        if self.queued:
            step.delete(self.queued)
        step.delete_all(f"{self.key}/")

    def _row(self, heard: Heard) -> str:
        return f"{self.key}/w/{heard.first:09d}"
