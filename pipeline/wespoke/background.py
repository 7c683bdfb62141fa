"""Work that a long-running process repeats on a thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wespoke_connectors.outage import Outage

log = logging.getLogger(__name__)


@contextmanager
def repeating(
    name: str, work: Callable[[], None], seconds: float, on_failure: Callable[[BaseException], None]
) -> Iterator[None]:
    """Calls `work` on a thread, at once and then after each pause, and through any outage."""
    stop = threading.Event()

    def repeat() -> None:
        failing = False
        while True:
            try:
                work()
                failing = False
            except Outage as outage:
                if not failing and not stop.is_set():
                    log.warning("The %s will try again: %s", name, outage)
                failing = True
            except BaseException as failure:
                on_failure(failure)
                return
            if stop.wait(max(seconds, failing)):
                return

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
