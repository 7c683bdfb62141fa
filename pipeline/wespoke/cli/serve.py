"""`wespoke serve`."""

import gc
import logging
import signal
import sys

import click

from wespoke.access.grant import Grant
from wespoke.access.keys import PREFIX, create_key
from wespoke.cli.options import with_settings
from wespoke.monitoring.logs import service_logs
from wespoke.settings import Settings
from wespoke.store import Store, open_store
from wespoke_schemas.topics import Topic

SWITCH_SECONDS = 0.0002
"""A read gives up the interpreter at each query. By default the pipeline's thread then keeps it for 5 ms."""

log = logging.getLogger(__name__)


@click.command()
@click.option("--port", type=click.IntRange(0, 65_535), help="0 takes any free one. [default: 8000]")
@click.option("--host", help="The address to listen on. [default: 127.0.0.1]")
@with_settings
def serve(settings: Settings, port: int | None, host: str | None) -> None:
    """Serve the HTTP API under /v1, and the console.

    Every request needs an API key. If the store has none, an admin's key is created and written once.

    Embedded, entries are processed as they arrive, and other commands keep working meanwhile. With --kafka
    the server follows the topics and is ready once it has caught up; start as many as your reads need.
    """
    import uvloop

    from wespoke.api.server import Server, listen
    from wespoke.api.service import Service

    host, port = host or settings.api.host, settings.api.port if port is None else port
    try:
        listener = listen(host, port)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    with listener, service_logs(settings.monitoring), open_store(settings, create=True) as store:
        server = Server(Service(store))
        _first_key(store)
        address = f"[{host}]" if ":" in host else host
        log.info("Serving on http://%s:%d", address, listener.getsockname()[1])
        # uvicorn raises the signal again once it has shut down, and the store must still be closed.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        sys.setswitchinterval(SWITCH_SECONDS)
        # A full collection would otherwise walk all that was imported, in the middle of a request.
        gc.freeze()
        uvloop.run(server.serve([listener]))
        if server.failure:
            raise server.failure


def _first_key(store: Store) -> None:
    if not store.tables.count(Topic.CONTROL, PREFIX):
        admin = Grant(role="admin")
        token = create_key(store, admin, "first", admin)[1]
        click.echo("This is the first API key, an admin's. It is shown only this once:", err=True)
        click.echo(token)
