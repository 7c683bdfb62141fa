"""Work that a long-running process repeats on a thread."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wespoke_connectors.outage import Outage

WARN_SECONDS = 60
"""The least time between two warnings of an outage."""

log = logging.getLogger(__name__)


@contextmanager
def repeating(
    name: str,
    work: Callable[[], None],
    seconds: float,
    on_failure: Callable[[BaseException], None],
    stop: threading.Event | None = None,
) -> Iterator[None]:
    """Calls `work` on a thread, at once and then after each pause, and through any outage.

    `stop` is set as the context ends, for work that would not return by itself.
    """
    stop = stop or threading.Event()

    def repeat() -> None:
        warn_at = 0.0
        while True:
            pause = seconds
            try:
                work()
            except Outage as outage:
                if time.monotonic() > warn_at and not stop.is_set():
                    log.warning("The %s will try again: %s", name, outage)
                    warn_at = time.monotonic() + WARN_SECONDS
                pause = max(seconds, 1)
            except BaseException as failure:
                on_failure(failure)
                return
            if stop.wait(pause):
                return

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
