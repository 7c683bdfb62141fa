"""Runs the application on uvicorn."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from wespoke.api.app import create_app
from wespoke.api.service import Service

HANDLER_THREADS = 32
"""On Kafka an edit waits for a worker, and must not leave reads without a thread."""


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048)
    # Connections inherit it. A reply's body would otherwise wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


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
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(HANDLER_THREADS, "handler"))
        with self._service.running(self._fail):
            await super().serve(sockets)

    def _fail(self, failure: BaseException) -> None:
        self.failure, self.should_exit = failure, True
