"""A Schema Registry on loopback, and an entry in Avro."""

import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import UUID

import fastavro

from tests.formats.vendors import START, body
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_connectors.formats.settings import FormatSettings

BARE = {"conversation_id": "c7", "role": "customer", "text": "Hello"}
GUID = UUID(int=7)
AVRO = {
    "type": "record",
    "name": "Entry",
    "fields": [
        *({"name": name, "type": "string"} for name in BARE),
        {"name": "timestamp", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    ],
}


@contextmanager
def fake_registry():
    """Answers look-ups by id and GUID. Its `decoder` is set up to use it."""
    schemas = {
        "/schemas/ids/1": {"schema": json.dumps(AVRO)},
        f"/schemas/guids/{GUID}": {"schema": json.dumps(AVRO)},
        "/schemas/ids/2": {"schema": "{}", "schemaType": "JSON"},
        "/schemas/ids/3": {"schema": 'syntax = "proto3";', "schemaType": "PROTOBUF"},
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            schema = schemas.get(self.path.partition("?")[0])
            status = server.failure or (200 if schema else 404)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(
                body(schema if status == 200 else {"error_code": status * 100 + 3, "message": ""})
            )

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.failure = None
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    server.decoder = RecordDecoder(
        FormatSettings(schema_registry={"url": f"http://127.0.0.1:{server.server_port}"})
    )
    yield server
    server.shutdown()
    server.server_close()


def avro():
    out = io.BytesIO()
    fastavro.schemaless_writer(out, AVRO, BARE | {"timestamp": START})
    return out.getvalue()


def frame(schema_id):
    return b"\0" + schema_id.to_bytes(4)
