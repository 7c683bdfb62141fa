"""Runs the application on uvicorn."""

import asyncio
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from wespoke.api.app import create_app
from wespoke.api.problems import log_bug
from wespoke.api.service import Service
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused

HANDLER_THREADS = 32
"""On Kafka an edit waits for a worker, and must not leave reads without a thread."""
SWITCH_SECONDS = 0.0002
"""A read gives up the interpreter at each query. By default the pipeline's thread then keeps it for 5 ms."""


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=2048)


class Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        config = uvicorn.Config(
            create_app(service),
            lifespan="off",
            ws="none",
            access_log=False,
            log_config=None,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=30,
        )
        super().__init__(config)
        self._service = service
        self.failure: BaseException | None = None
        """What stopped the server, if it was not told to stop."""

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        """Returns once the requests under way are answered, and the background work has ended."""
        sys.setswitchinterval(SWITCH_SECONDS)
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(HANDLER_THREADS, "handler"))
        with self._service.running(self._fail):
            await super().serve(sockets)

    def _fail(self, failure: BaseException) -> None:
        if not isinstance(failure, StoreRefused | Outage | OSError):
            log_bug(failure, "working in the background")
            failure = Outage("The server stopped because of the fault above.")
        self.failure, self.should_exit = failure, True
