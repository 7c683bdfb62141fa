"""The HTTP API on loopback: on a thread over an in-process store, or as the command."""

import asyncio
import re
import threading
from contextlib import contextmanager

import httpx

from tests.support.product import eventually
from wespoke.access.grant import Grant
from wespoke.access.keys import create_key
from wespoke.api.server import Server, listen
from wespoke.api.service import Service
from wespoke_connectors.client.http import Client


class Served:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self.http = httpx.Client(base_url=url, timeout=120, trust_env=False)

    def request(self, method, path, body=None, token=None, **options):
        headers = {"Authorization": f"Bearer {token or self.token}"} | options.pop("headers", {})
        return self.http.request(method, path, json=body, headers=headers, **options)

    def ok(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.is_success, response.text
        return response.json()

    def key(self, **grant):
        return self.ok("POST", "/v1/keys", {"name": "test", **grant})["token"]

    def client(self, **grant):
        return Client(self.url, self.key(**grant) if grant else self.token, timeout=120)


def admin_token(store, space="default"):
    admin = Grant(space=space, role="admin")
    return create_key(store, admin, "test", admin)[1]


@contextmanager
def serving(in_process):
    server = Server(Service(in_process.store))
    with listen("127.0.0.1", 0) as listener:
        served = Served(f"http://127.0.0.1:{listener.getsockname()[1]}", admin_token(in_process.store))
        served.store, served.app = in_process, server.config.app
        thread = threading.Thread(target=lambda: asyncio.run(server.serve([listener])))
        thread.start()
        try:
            yield served
        finally:
            served.http.close()
            server.should_exit = True
            thread.join()
    assert server.failure is None


def start_server(product, token=None, **variables):
    """`wespoke serve`, once it is ready. Without a token, the one that it writes at its first start."""
    process = product.start("serve", "--port", 0, **variables)

    def announced():
        assert process.poll() is None, process.log.read_text()
        return re.search(r"http://127\.0\.0\.1:\d+", process.log.read_text())

    url = eventually(announced)[0]
    served = Served(url, token or re.search(r"wsp_\w+", process.log.read_text())[0])
    served.process = process
    eventually(lambda: served.http.get("/readyz").is_success)
    return served
