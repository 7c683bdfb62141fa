"""Runs the embedded pipeline on entries as they arrive.

Raw text may not touch the disk, so there is no queue to write it to: a request stays open until its entries
are masked and committed. Requests that come during one step share the next.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from msgspec.structs import replace

from wespoke.api.feeds.feed import INDEX_SECONDS, Refusals
from wespoke.api.limits import MOST_ENTRIES
from wespoke.conversation.batching.batcher import Batcher
from wespoke.conversation.batching.order import LATEST_FIRST_SEQ, Arrival, Position
from wespoke.embedded.driver import EntriesRefused
from wespoke.embedded.store import EmbeddedStore
from wespoke.masking.masker import MaskingError
from wespoke.masking.state import MaskState
from wespoke_connectors.background import repeating
from wespoke_connectors.outage import Outage
from wespoke_schemas.entry import Entry

TICK_SECONDS = 1.0
MOST_WAITING = 5 * MOST_ENTRIES


@dataclass
class _Request:
    future: Future[Refusals]
    left: int
    arrived: float
    refused: Refusals = field(default_factory=list)


class Live:
    ready = True

    def __init__(self, store: EmbeddedStore) -> None:
        store.models.load()
        self._store, self._driver = store, store.driver
        self._wait = store.settings.cadence.reorder_wait_seconds
        self._batcher = Batcher(replace(store.settings.cadence, max_age_seconds=0))
        self._arrived = threading.Condition()
        self._inbox: list[tuple[list[Entry], _Request]] = []
        self._numbers = count()
        self._held: dict[int, tuple[Entry, _Request]] = {}
        self._held_in = Counter[tuple[str, str]]()
        self._doubted: set[tuple[str, str]] = set()
        self._next_tick = 0.0
        self._stopping = False

    @contextmanager
    def running(self, on_failure: Callable[[BaseException], None]) -> Iterator[None]:
        with (
            repeating("index", self._store.index.keep_up, INDEX_SECONDS, on_failure),
            repeating("pipeline", self._turn, 0, on_failure),
        ):
            try:
                yield
            finally:
                with self._arrived:
                    self._stopping = True
                    self._arrived.notify()

    def waiting(self) -> tuple[int, float]:
        requests = [request for entries, request in self._inbox.copy() for _ in entries]
        requests += [request for _, request in self._held.copy().values()]
        return len(requests), max((time.time() - request.arrived for request in requests), default=0)

    def submit(self, entries: list[Entry]) -> Future[Refusals]:
        future: Future[Refusals] = Future()
        future.set_running_or_notify_cancel()
        with self._arrived:
            if len(self._held) + sum(len(waiting) for waiting, _ in self._inbox) > MOST_WAITING:
                raise Outage(f"More than {MOST_WAITING:,} entries are waiting. Send these again shortly.")
            self._inbox.append((entries, _Request(future, len(entries), time.time())))
            self._arrived.notify()
        return future

    def _turn(self) -> None:
        with self._arrived:
            if not self._inbox and not self._stopping:
                self._arrived.wait(min(self._batcher.next_due(), self._next_tick) - time.monotonic())
            inbox, self._inbox = self._inbox, []
        now = time.monotonic()
        for entries, request in inbox:
            self._hold(entries, request, now)
        if batches := self._batcher.take(now, self._driver.expected_seq):
            self._commit([[arrival.position.offset for arrival in batch] for batch in batches])
        elif now >= self._next_tick:
            self._next_tick = now + TICK_SECONDS
            self._driver.step([])

    def _hold(self, entries: list[Entry], request: _Request, now: float) -> None:
        for entry in entries:
            conversation, number = (entry.space, entry.conversation_id), next(self._numbers)
            # The batcher has one wait for all, so a shorter one is given as an earlier arrival.
            since = now - self._wait + self._patience(entry, conversation)
            self._batcher.add(Arrival(entry, since, Position("", 0, number)))
            self._held[number] = entry, request
            self._held_in[conversation] += 1

    def _patience(self, entry: Entry, conversation: tuple[str, str]) -> float:
        """How long an entry waits for one that may be missing before it.

        A gap in `seq` gets the whole wait. Where no gap can show, a sender's every turn would be slow, so
        only what may be the secret answer to an overtaken question waits, and whatever follows it.
        """
        first = entry.seq == LATEST_FIRST_SEQ and self._driver.expected_seq(*conversation) == 0
        if entry.seq is not None and not first:
            return self._wait
        if conversation in self._doubted or self._may_be_secret(entry):
            self._doubted.add(conversation)
            return self._wait / 2  # Slack gives a webhook three seconds.
        return self._wait / 30 if first else 0

    def _may_be_secret(self, entry: Entry) -> bool:
        if entry.role is None:
            return False
        mask = partial(self._store.models.masker.mask, MaskState(), entry.role, entry.text)
        with suppress(MaskingError):  # The step refuses that entry.
            wary = mask(after_gap=True)[0]
            return bool(wary.spans) and wary.text != mask()[0].text
        return False

    def _commit(self, batches: list[list[int]]) -> None:
        failure, causes = None, {}
        firsts = (self._held[min(batch)] for batch in batches)
        arrived = {entry.conversation_id: request.arrived for entry, request in firsts}
        try:
            self._driver.step([[self._held[n][0] for n in batch] for batch in batches], arrived=arrived)
        except EntriesRefused as refusal:
            causes = {id(entry): cause for entry, cause in refusal.refused}
        except Exception as error:
            # The step was undone. One conversation's fault must not fail the others' requests.
            if len(batches) > 1 and not isinstance(error, Outage):
                for batch in batches:
                    self._commit([batch])
                return
            failure = error
        for entry, request in (self._held.pop(number) for batch in batches for number in batch):
            conversation = entry.space, entry.conversation_id
            self._held_in[conversation] -= 1
            if not self._held_in[conversation]:
                del self._held_in[conversation]
                self._doubted.discard(conversation)
            request.left -= 1
            if id(entry) in causes:
                request.refused.append((entry, causes[id(entry)]))
            if request.future.done():
                continue
            if failure:
                request.future.set_exception(failure)
            elif not request.left:
                request.future.set_result(request.refused)
