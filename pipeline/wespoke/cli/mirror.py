"""`wespoke mirror`."""

import logging
import signal
import threading
from contextlib import ExitStack, closing

import click
from filelock import FileLock, Timeout

from wespoke.cli.options import with_settings
from wespoke.cluster.store import ClusterStore
from wespoke.mirroring import TOPICS, Mirroring
from wespoke.monitoring.logs import service_logs
from wespoke.settings import BadSettings, Settings
from wespoke.store import Store, open_store
from wespoke_connectors.background import repeating
from wespoke_connectors.redis.copy import RedisCopy

POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


@click.command()
@click.option("--once", is_flag=True, help="Make Redis equal to the store, and exit.")
@with_settings
def mirror(settings: Settings, once: bool) -> None:
    """Keep a copy of profiles and live sessions in the Redis that redis.url names. Run only one.

    Whatever was erased while Redis or this command was down is deleted as soon as both are back.
    """
    if not settings.redis.url:
        raise BadSettings("Set redis.url, or WESPOKE_REDIS_URL, such as redis://127.0.0.1:6379.")
    with ExitStack() as stack:
        store = stack.enter_context(open_store(settings))
        try:
            stack.enter_context(FileLock(store.tables.path.with_suffix(".mirror.lock"), timeout=0))
        except Timeout:
            raise click.ClickException(f"Another mirror is running on {settings.data}.") from None
        store.catch_up(*TOPICS)
        copy = stack.enter_context(closing(RedisCopy(settings.redis)))
        mirroring = stack.enter_context(closing(Mirroring(store, copy)))
        if once:
            mirroring.update()
        else:
            with service_logs(settings.monitoring):
                _until_stopped(store, mirroring)


def _until_stopped(store: Store, mirroring: Mirroring) -> None:
    stop, failures = threading.Event(), []

    def fail(failure: BaseException) -> None:
        failures.append(failure)
        stop.set()

    def update() -> None:
        # A view that may have missed an erasure renews nothing, so that its copies expire.
        if not isinstance(store, ClusterStore) or store.mirror.current:
            mirroring.update()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with ExitStack() as stack:
        if isinstance(store, ClusterStore):
            stack.enter_context(store.mirror.following(TOPICS, fail))
        stack.enter_context(repeating("mirror", update, POLL_SECONDS, fail))
        log.info("Mirroring to Redis.")
        stop.wait()
    if failures:
        raise failures[0]
