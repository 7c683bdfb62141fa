"""The LLM stage: masked turns in; each batch's claims and story back to the conversation stage.

A step never waits for the model. It starts the calls that are due, and records those that have finished.
"""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from msgspec import json

from wespoke.extraction.llm.backlog import Backlog, Waiting, queue_position
from wespoke.extraction.llm.checks import checked_claims, checked_story
from wespoke.extraction.llm.prompt import Excerpt, prompt
from wespoke.extraction.llm.reply import Reply
from wespoke.monitoring.metrics import Metric
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke_connectors.llm.base import Completion, Unavailable, Unusable, backoff
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import Extracted, Forget, Heard, LlmCommand, Retell
from wespoke_schemas.episode import Story
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke_connectors.llm.chat import ChatClient

KNOWN_WAIT = timedelta(seconds=3)
"""How long a closed batch waits for the caller's items. An anonymous caller's never come."""
CALLS_A_SLOT = 4
"""Calls queued for each one that may be under way, so that none of those is idle between steps."""
IDLE_A_STEP = 500

log = logging.getLogger(__name__)


class _Call(NamedTuple):
    batch: list[Waiting]
    excerpt: Excerpt
    future: Future[Completion[Reply]]


class LlmStage:
    """A call is only ever a draft. Its result counts once a step has committed it as a command.

    After a crash the call is made again, and the conversation stage takes one result for each turn.
    """

    name = "llm"
    inbox = Topic.LLM_COMMANDS
    state = Topic.LLM
    decoder = json.Decoder(LlmCommand)

    def __init__(self, settings: Settings, client: "ChatClient | None") -> None:
        """One for each partition. They may share a client, which bounds their calls together."""
        self._settings, self._client = settings.llm, client
        self._idle = timedelta(minutes=settings.cadence.idle_minutes)
        self._window = CALLS_A_SLOT * settings.llm.concurrency
        self._calls: dict[str, _Call] = {}
        self._failures_in_a_row = 0
        self._failure: Unavailable | None = None
        self.hurried = False
        """Closes every batch now, for a run that is about to end."""
        self.stirred = threading.Event()
        """Set when another step would get further."""

    def apply(self, commands: Sequence[LlmCommand], step: Step) -> None:
        self.stirred.clear()
        for command in commands:
            self._take(command, step)
        for key in self._queued(step, None if self.hurried else step.now):
            if backlog := Backlog.load(key, step):
                self._work_on(backlog, step)
        for _, row in islice(step.rows("idle/", queue_position("idle", step.now)), IDLE_A_STEP):
            if backlog := Backlog.load(json.decode(row), step):
                backlog.delete(step)

    @property
    def calls_under_way(self) -> int:
        return len(self._calls)

    def waiting(self, step: Step) -> bool:
        """Whether any turn still awaits its result."""
        return bool(self._queued(step, None))

    def give_up(self, step: Step) -> Unavailable | None:
        """The endpoint's failure, if it has failed for so long that a command should stop waiting."""
        hopeless = self._failures_in_a_row >= min(self._window, 2 * len(self._queued(step, None)))
        failure = self._failure
        if failure is None or (failure.passing and not hopeless):
            return None
        self._failure, self._failures_in_a_row = None, 0
        return failure

    def _queued(self, step: Step, until: datetime | None) -> list[str]:
        rows = step.rows("due/", f"{queue_position('due', until)}0" if until else None)
        return [json.decode(row) for _, row in islice(rows, self._window)]

    def _take(self, command: LlmCommand, step: Step) -> None:
        backlog = Backlog.load(command.key, step)
        if isinstance(command, Retell | Forget) and (call := self._calls.pop(command.key, None)):
            call.future.cancel()
        if isinstance(command, Heard):
            backlog = backlog or Backlog(
                command.key, command.space, command.conversation_id, story=command.told
            )
            backlog.add(command, step)
            self._schedule(backlog, step)
        elif backlog is None:
            return
        elif isinstance(command, Forget):
            backlog.delete(step)
        elif isinstance(command, Retell):
            backlog.story, backlog.earlier, backlog.own, backlog.known = command.story, (), (), None
            self._schedule(backlog, step)
        elif backlog.known != command.items:
            backlog.known = command.items
            self._schedule(backlog, step)

    def _schedule(self, backlog: Backlog, step: Step) -> None:
        batch, full = backlog.next_batch(self._settings.max_entries, step)
        if not batch:
            backlog.rest(self._idle, step)
            return
        wait = timedelta(seconds=self._settings.max_age_seconds)
        if backlog.key in self._calls:
            wait = timedelta()
        elif full or backlog.ended:
            wait = min(wait, KNOWN_WAIT) if backlog.known is None else timedelta()
        backlog.save("due", backlog.not_before or batch[0].since + wait, step)

    def _work_on(self, backlog: Backlog, step: Step) -> None:
        batch, _ = backlog.next_batch(self._settings.max_entries, step)
        call = self._calls.get(backlog.key)
        if call and call.batch[0] == batch[0]:
            if call.future.done():
                del self._calls[backlog.key]
                self._conclude(backlog, call, step)
        elif not any(turn.notable for waiting in batch for turn in waiting.heard.turns):
            step.tally.count(Metric.LLM_BATCHES_TOTAL, "skipped")
            self._record(backlog, batch, [], None, step)
        elif self._client is None:
            self._fall_back(backlog, batch, "No LLM is configured any more.", step)
        elif backlog.not_before is None or backlog.not_before <= step.now:
            excerpt = backlog.excerpt(batch)
            future = self._client.submit(prompt(excerpt), Reply)
            future.add_done_callback(lambda _: self.stirred.set())
            self._calls[backlog.key] = _Call(batch, excerpt, future)

    def _conclude(self, backlog: Backlog, call: _Call, step: Step) -> None:
        try:
            reply, usage = call.future.result()
        except Unusable as failure:
            step.tally.count(Metric.LLM_ERRORS_TOTAL, "unusable")
            self._failure, self._failures_in_a_row = None, 0
            self._fall_back(backlog, call.batch, str(failure), step)
        except Unavailable as failure:
            step.tally.count(Metric.LLM_ERRORS_TOTAL, "unavailable")
            self._postpone(backlog, call.batch, failure, step)
        else:
            self._failure, self._failures_in_a_row = None, 0
            claims = checked_claims(reply, call.excerpt)
            step.tally.count(Metric.LLM_BATCHES_TOTAL, "extracted")
            step.tally.count(Metric.LLM_TOKENS_TOTAL, "prompt", usage.prompt_tokens)
            step.tally.count(Metric.LLM_TOKENS_TOTAL, "completion", usage.completion_tokens)
            step.tally.count(Metric.LLM_DROPPED_CLAIMS_TOTAL, amount=len(reply.claims) - len(claims))
            self._record(backlog, call.batch, claims, checked_story(reply), step)

    def _postpone(self, backlog: Backlog, batch: list[Waiting], failure: Unavailable, step: Step) -> None:
        if step.now - batch[0].since >= timedelta(hours=self._settings.patience_hours):
            self._fall_back(backlog, batch, str(failure), step)
            return
        if not self._failures_in_a_row:
            log.warning("%s Its batches are kept, and will be tried again.", failure)
        self._failure, self._failures_in_a_row = failure, self._failures_in_a_row + 1
        seconds = backoff(self._settings.backoff_seconds, self._settings.attempts, failure.retry_after)
        backlog.not_before = step.now + timedelta(seconds=seconds)
        self._schedule(backlog, step)

    def _fall_back(self, backlog: Backlog, batch: list[Waiting], why: str, step: Step) -> None:
        log.warning("%s The local extractor's result stands for a batch of episode %s.", why, backlog.key)
        step.tally.count(Metric.LLM_BATCHES_TOTAL, "left_to_local")
        claims = [claim for waiting in batch for claim in waiting.heard.local_claims]
        self._record(backlog, batch, claims, batch[-1].heard.local_story, step)

    def _record(
        self, backlog: Backlog, batch: list[Waiting], claims: list[Claim], story: Story | None, step: Step
    ) -> None:
        if story:
            first, last = batch[0].heard, batch[-1].heard
            turns = first.first, last.first + len(last.turns)
            step.send(
                Extracted(backlog.space, backlog.conversation_id, backlog.key, turns, tuple(claims), story)
            )
        backlog.settle(batch, claims, story, step)
        self._schedule(backlog, step)
        self.stirred.set()
