"""Qdrant's REST API on loopback, as far as wespoke uses it, answered by the client's local mode."""

import json
import threading
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer

from qdrant_client import QdrantClient, models


class FakeQdrant:
    """While `down` is set, it answers 503."""

    def __init__(self):
        self.client, self.down, self.refused = QdrantClient(":memory:"), False, 0
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if fake.down:
                    fake.refused += 1
                    return self.send_error(503)
                try:
                    result = fake._result(self.command, self.path.partition("?")[0], json.loads(body or "{}"))
                except ValueError:
                    return self.send_error(404)
                self.send_response(200)
                self.end_headers()
                text = json.dumps({"result": result}, default=lambda model: model.model_dump(mode="json"))
                return self.wfile.write(text.encode())

            do_GET = do_PUT = do_POST = do_DELETE = answer

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _result(self, method, path, body):
        client = self.client
        if path == "/collections":
            return client.get_collections()
        _, _, name, *rest = path.split("/")
        match method, "/".join(rest):
            case "GET", "exists":
                return {"exists": client.collection_exists(name)}
            case "GET", "":
                return client.get_collection(name)
            case "PUT", "":
                asked = models.CreateCollection(**body)
                return client.create_collection(name, asked.vectors, asked.sparse_vectors)
            case "DELETE", "":
                return client.delete_collection(name)
            case "PUT", "index":
                with warnings.catch_warnings(action="ignore"):
                    return client.create_payload_index(name, body["field_name"], body["field_schema"])
            case "PUT", "points":
                return client.upsert(name, models.PointsList(**body).points)
            case "POST", "points/delete":
                return client.delete(name, models.PointIdsList(**body))
            case "POST", "points/count":
                return client.count(name, models.CountRequest(**body).filter)
            case "POST", "points/scroll":
                asked = models.ScrollRequest(**body)
                return {"points": client.scroll(name, asked.filter, asked.limit)[0]}
            case "POST", "points/query/batch":
                return client.query_batch_points(name, models.QueryRequestBatch(**body).searches)
        raise NotImplementedError(f"{method} {path}")

    def collections(self):
        return [collection.name for collection in self.client.get_collections().collections]

    def points(self):
        return sum(self.client.count(name).count for name in self.collections())

    def lose_everything(self):
        self.client = QdrantClient(":memory:")

    def close(self):
        self._server.shutdown()
        self._server.server_close()
