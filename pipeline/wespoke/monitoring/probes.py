"""A worker's /healthz, /readyz and /metrics. They answer from its start, while the models still load."""

import errno
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from msgspec import json

from wespoke.monitoring.exposition import CONTENT_TYPE, exposition
from wespoke.monitoring.monitor import Monitor
from wespoke.monitoring.settings import MonitoringSettings
from wespoke.settings import BadSettings
from wespoke_schemas.status import Status

DEFAULT_PORTS = range(9464, 9528)
SILENT_SECONDS = 60
ESSENTIAL = ("kafka", "storage", "embedding")
"""Without any other provider, profiles still flow."""

log = logging.getLogger(__name__)


class Vitals:
    """What the worker tells its probes."""

    def __init__(self) -> None:
        self.monitor: Monitor | None = None
        self._beat_at: float | None = None
        self._unready: Sequence[str] = ["The worker is starting."]

    def beat(self, unready: Sequence[str]) -> None:
        """From the event loop: it is running, and this is what the worker still waits for."""
        self._beat_at, self._unready = time.monotonic(), unready

    @property
    def alive(self) -> bool:
        """No provider's outage counts, since a restart would not mend it."""
        return self._beat_at is None or time.monotonic() < self._beat_at + SILENT_SECONDS

    def answer(self, path: str) -> tuple[HTTPStatus, str, bytes]:
        if path == "/healthz":
            return _verdict(self.alive, {"alive": self.alive})
        if path not in ("/readyz", "/metrics"):
            return HTTPStatus.NOT_FOUND, "text/plain", b"Try /metrics, /healthz or /readyz.\n"
        status = self.monitor.status() if self.monitor else None
        unready = [*self._unready, *essentials_down(status)]
        if path == "/metrics":
            return HTTPStatus.OK, CONTENT_TYPE, exposition("worker", not unready, status)
        providers = status.providers if status else []
        return _verdict(not unready, {"ready": not unready, "waiting_for": unready, "providers": providers})


def essentials_down(status: Status | None) -> list[str]:
    providers = status.providers if status else []
    return [
        f"{found.provider} is down." for found in providers if found.provider in ESSENTIAL and not found.up
    ]


def _verdict(good: bool, body: object) -> tuple[HTTPStatus, str, bytes]:
    return HTTPStatus.OK if good else HTTPStatus.SERVICE_UNAVAILABLE, "application/json", json.encode(body)


@contextmanager
def answering(settings: MonitoringSettings) -> Iterator[Vitals]:
    vitals = Vitals()

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, content_type, body = vitals.answer(self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Probes come every few seconds."""

    with _bound(settings, Handler) as server:
        log.info("Metrics and probes are on port %d of %s.", server.server_address[1], settings.host)
        threading.Thread(target=server.serve_forever, args=(0.2,), name="probes", daemon=True).start()
        try:
            yield vitals
        finally:
            server.shutdown()


def _bound(
    settings: MonitoringSettings, handler: Callable[..., BaseHTTPRequestHandler]
) -> ThreadingTCPServer:
    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: Any, client_address: Any) -> None:
            log.debug("A probe's connection failed.", exc_info=True)

    for port in (*DEFAULT_PORTS, 0) if settings.port is None else (settings.port,):
        try:
            return Server((settings.host, port), handler)
        except OSError as error:
            if settings.port is not None or error.errno != errno.EADDRINUSE:
                raise BadSettings(
                    f"Cannot listen on monitoring.host and monitoring.port ({port}): {error.strerror}."
                ) from None
    raise AssertionError
