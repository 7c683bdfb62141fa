"""Takes turns with other processes at something that only one may have open."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wespoke_connectors.outage import Outage

WAIT_SECONDS = 600
POLL_SECONDS = 0.05


class Handover:
    """Keeps its turn between uses, and gives it up as soon as another process asks.

    A process asks by holding a second lock while it waits for the first. That lock also keeps the former
    holder from taking its turn straight back. The system frees both if a process dies.
    """

    def __init__(self, path: Path, let_go: Callable[[], None]) -> None:
        """`let_go` closes the thing. It is called from any thread, but never during a use."""
        self._path, self._let_go = path, let_go
        self._turn = FileLock(f"{path}.lock", thread_local=False)
        self._asking = FileLock(f"{path}.wanted", thread_local=False)
        self._threads = threading.RLock()
        self._depth = 0
        self._over: threading.Event | None = None
        """Exists while it is this process's turn, and is set once that should end."""

    @contextmanager
    def use(self) -> Iterator[None]:
        """For one thread of one process at a time. Uses may nest."""
        with self._threads:
            if self._depth == 0 and self._over and self._over.is_set():
                self.release()
            if self._over is None:
                self._take()
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1

    def _take(self) -> None:
        try:
            with self._asking.acquire(WAIT_SECONDS, POLL_SECONDS):
                self._turn.acquire(WAIT_SECONDS, POLL_SECONDS / 5)
        except Timeout:
            raise Outage(f"Another process has kept {self._path} for over {WAIT_SECONDS} s.") from None
        self._over = threading.Event()
        threading.Thread(target=self._watch, args=(self._over,), name="handover", daemon=True).start()

    def _watch(self, over: threading.Event) -> None:
        probe = FileLock(self._asking.lock_file)
        while not over.wait(POLL_SECONDS):
            try:
                probe.acquire(blocking=False)
                probe.release()
            except OSError:  # A Timeout is one too.
                over.set()
        with self._threads:
            if self._over is over:
                self.release()

    def release(self) -> None:
        """Ends the turn. The next use waits for a new one."""
        with self._threads:
            if self._over:
                self._over.set()
                self._over = None
                try:
                    self._let_go()
                finally:
                    self._turn.release()
