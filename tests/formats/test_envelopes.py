"""CloudEvents, Kinesis and the Schema Registry."""

import base64
import io
import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import UUID

import fastavro
import pytest

from tests.formats import vendors
from tests.formats.vendors import NOW, START, body, decode
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_connectors.outage import Outage

BARE = {"conversation_id": "c7", "role": "customer", "text": "Hello"}
ROW = BARE | {"timestamp": START.isoformat()}
EVENT = {"specversion": "1.0", "type": "entry", "source": "/ivr", "id": "e1", "time": START.isoformat()}
GUID = UUID(int=7)
AVRO = {
    "type": "record",
    "name": "Entry",
    "fields": [
        *({"name": name, "type": "string"} for name in BARE),
        {"name": "timestamp", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    ],
}


def test_cloud_events_in_every_mode_give_one_entry_with_the_events_time_and_identity():
    (entry,) = decode(EVENT | {"data": BARE}, "wespoke")
    assert entry.timestamp == START
    assert decode([EVENT | {"data_base64": base64.b64encode(body(BARE)).decode()}], "wespoke") == [entry]
    assert decode(BARE, "wespoke", {f"ce_{name}": value.encode() for name, value in EVENT.items()}) == [entry]
    assert decode(EVENT | {"data": BARE, "source": "/web"})[0].entry_id != entry.entry_id


def test_the_entrys_own_id_outranks_the_events_and_a_batch_gets_one_each():
    assert decode(EVENT | {"data": BARE | {"entry_id": "own"}})[0].entry_id == "own"
    assert len({entry.entry_id for entry in decode(EVENT | {"data": [BARE, BARE]})}) == 2


def test_kinesis_gives_live_voice_its_time():
    data = base64.b64encode(body(vendors.lens_voice()[1])).decode()
    lambda_event = {
        "Records": [{"kinesis": {"data": data, "approximateArrivalTimestamp": START.timestamp()}}]
    }
    fetched = {
        "Records": [{"Data": data, "PartitionKey": "k", "ApproximateArrivalTimestamp": START.isoformat()}]
    }
    for batch in (lambda_event, fetched):
        assert decode(batch, "contact-lens", now=NOW + timedelta(days=9))[0].timestamp == START


@pytest.fixture
def registry():
    """A loopback server that answers the registry's look-ups by id and GUID."""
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


def test_framed_json_needs_no_registry_and_avro_says_that_it_does():
    assert decode(frame(9) + body(ROW)) == decode(b"\1" + GUID.bytes + body(ROW)) == decode(ROW)
    with pytest.raises(BadInput, match=r"input\.schema_registry\.url"):
        decode(frame(1) + avro())


def test_every_framing(registry):
    for value, headers in (
        (frame(1) + avro(), {}),
        (b"\1" + GUID.bytes + avro(), {}),
        (avro(), {"__value_schema_id": b"\1" + GUID.bytes}),
        (frame(2) + body(ROW), {}),
    ):
        assert registry.decoder.decode(value, headers, NOW) == decode(ROW)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (frame(1) + avro()[:9], "Avro"),
        (frame(3) + b"x", "neither"),
        (frame(4) + b"x", "not have"),
        (b"\0\0", "cut"),
    ],
)
def test_a_bad_framed_record(registry, value, cause):
    with pytest.raises(BadInput, match=cause):
        registry.decoder.decode(value, {}, NOW)


@pytest.mark.parametrize("status", [401, 503])
def test_a_failing_registry_is_an_outage_until_the_schema_is_known(registry, status):
    value, registry.failure = frame(1) + avro(), status
    with pytest.raises(Outage, match=str(status)):
        registry.decoder.decode(value, {}, NOW)
    for registry.failure in (None, status):
        assert registry.decoder.decode(value, {}, NOW) == decode(ROW)


def test_a_stopped_registry_is_an_outage(registry):
    registry.shutdown()
    registry.server_close()
    with pytest.raises(Outage, match="cannot be reached"):
        registry.decoder.decode(frame(1) + avro(), {}, NOW)
