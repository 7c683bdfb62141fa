"""What a server needs of its mode, embedded or Kafka."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Protocol

from wespoke_schemas.entry import Entry

INDEX_SECONDS = 0.1
"""A search waits while the index takes what has gathered, so little is left to gather."""

Refusals = list[tuple[Entry, str]]
"""Entries that the pipeline would not take, each with the cause. On Kafka they become dead letters."""


class Feed(Protocol):
    """Takes entries to the store, and keeps its tables and its index current."""

    @property
    def ready(self) -> bool: ...

    def running(self, on_failure: Callable[[BaseException], None]) -> AbstractContextManager[None]: ...

    def waiting(self) -> tuple[int, float]:
        """How many entries this process has yet to take in, and for how many seconds it has held one."""
        ...

    def submit(self, entries: list[Entry]) -> Future[Refusals]:
        """Does not block. The future ends once the entries are durable, or with an `Outage`."""
        ...
