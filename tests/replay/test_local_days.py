"""Due dates count on the caller's clock, however the entry reaches the extractor."""

from datetime import UTC, datetime

import pytest
from msgspec import json

from tests.formats.vendors import decode
from tests.support.calls import call
from tests.support.embedded import default_models
from wespoke_schemas.entry import Entry

PROMISE = call("c1", "C: My router is broken.", "A: I will call you back on Friday.")


@pytest.mark.parametrize(
    ("said_at", "settings"),
    [("2026-05-28T17:30:00-07:00", {}), ("2026-05-28 17:30", {"time_zone": "America/Los_Angeles"})],
)
def test_friday_said_on_thursday_evening_is_the_next_day(embedded, replay_of, said_at, settings):
    live = embedded()
    live.driver.ingest(decode([entry | {"timestamp": said_at} for entry in PROMISE], **settings))
    (item,) = live.profile("crm-1").open_items
    assert item.due_at == datetime(2026, 5, 29, tzinfo=UTC)
    assert "2026-05-29T00:30:00Z" in str(live.export())
    assert "17:30" not in str(live.export())

    replay = replay_of(live, models=default_models())
    assert replay.run() == {"messages": 1}
    assert replay.store.export() == live.export()


def test_an_entry_keeps_its_offset_on_a_hop_through_kafka():
    (entry,) = decode(PROMISE[0] | {"timestamp": "2026-05-28 17:30"}, time_zone="America/Los_Angeles")
    sent = json.encode(entry)
    for received in (json.decode(sent, type=Entry), *decode(sent)):
        assert received.timestamp.isoformat() == "2026-05-28T17:30:00-07:00"
