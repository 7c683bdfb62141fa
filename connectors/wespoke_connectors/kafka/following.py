"""Keeps a long-running process's view of the cluster current."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wespoke_connectors.kafka.mirror import Mirror
from wespoke_connectors.outage import Outage
from wespoke_schemas.topics import Topic

RETRY_SECONDS = 1

log = logging.getLogger(__name__)


@contextmanager
def following(
    mirror: Mirror,
    topics: list[Topic],
    on_failure: Callable[[BaseException], None],
    changed: Callable[[set[Topic]], None] = lambda topics: None,
) -> Iterator[None]:
    """Follows the topics on a thread, through any outage, while the context lasts."""
    stop = threading.Event()

    def follow() -> None:
        try:
            while not stop.is_set():
                try:
                    mirror.follow(topics, stop, changed)
                except Outage as outage:
                    if not stop.is_set():
                        log.warning("The view will try again: %s", outage)
                    stop.wait(RETRY_SECONDS)
        except BaseException as failure:
            on_failure(failure)

    thread = threading.Thread(target=follow, name="view", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
