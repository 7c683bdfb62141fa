"""CloudEvents, Kinesis and the Schema Registry."""

import base64
from datetime import timedelta

import pytest

from tests.formats import vendors
from tests.formats.registry import BARE, GUID, avro, fake_registry, frame
from tests.formats.vendors import NOW, START, body, decode
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.outage import Outage

ROW = BARE | {"timestamp": START.isoformat()}
EVENT = {"specversion": "1.0", "type": "entry", "source": "/ivr", "id": "e1", "time": START.isoformat()}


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
    with fake_registry() as server:
        yield server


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
