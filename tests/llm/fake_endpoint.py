"""An OpenAI-compatible server on loopback, whose answers a test scripts."""

import json
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


@dataclass
class Answer:
    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    hold: threading.Event | None = None
    """The answer is not sent until this is set."""
    trickle: bool = False


def completion(content, finish_reason="stop", refusal=None, **options):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, "refusal": refusal}
    usage = {"prompt_tokens": 900, "completion_tokens": 80}
    return Answer(
        {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}, **options
    )


def error(status, headers=None, **fields):
    return Answer({"error": fields}, status, headers or {})


def embeddings(request):
    """Bags of hashed words, not of unit length, in reverse order."""
    rows = []
    for index, text in enumerate(request["input"]):
        vector = np.zeros(64)
        for word in text.lower().split():
            vector[zlib.crc32(word.encode()) % 64] += 3
        rows.append({"index": index, "embedding": vector.tolist()})
    return Answer({"data": rows[::-1]})


class FakeEndpoint:
    """Gives the answers in `script` first, then whatever `respond` makes of each request."""

    def __init__(self):
        self.script = []
        self.respond = embeddings
        self.requests = []
        self.keys = set()
        self.paths = set()
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        serve = self._serve

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with suppress(ConnectionError):
                    serve(self)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(64)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _serve(self, handler):
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        with self._lock:
            self.requests.append(request)
            self.keys.add(handler.headers.get("Authorization"))
            self.paths.add(handler.path)
            answer = self.script.pop(0) if self.script else self.respond(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        while answer.hold and not (answer.hold.wait(0.02) or self._closing.is_set()):
            pass
        with self._lock:
            self._at_once -= 1
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        handler.send_response(answer.status)
        for name, value in answer.headers.items():
            handler.send_header(name, value)
        handler.end_headers()
        while answer.trickle and not self._closing.wait(0.02):
            handler.wfile.write(b" ")
        handler.wfile.write(body)

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
