"""The mirror, on a real Redis."""

import json
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.support.calls import call
from tests.support.product import eventually
from tests.support.redis import Redis
from wespoke.access.grant import Grant
from wespoke.control.people import erase
from wespoke.mirroring import Mirroring
from wespoke_connectors import changes
from wespoke_connectors.outage import Outage
from wespoke_connectors.redis.copy import RedisCopy
from wespoke_schemas.topics import handle_key


class Mirrored(Redis):
    def key(self, kind, who):
        record = self.client.get(f"wespoke:handle:{handle_key('default', f'external_id:{who}')}")
        return f"wespoke:{kind}:default/default/{record and json.loads(record)['individual_id']}"

    def read(self, kind, who):
        return json.loads(self.client.get(self.key(kind, who)) or "null")

    def holds(self, word):
        return any(word.encode() in (self.client.get(key) or b"") for key in self.client.scan_iter())


@pytest.fixture
def server(tmp_path):
    server = Mirrored(tmp_path)
    server.start()
    yield server
    server.close()


@pytest.fixture
def mirrored(scripted, server):
    store = scripted(redis={"url": server.url})
    store.ingest(live("c1", "C: fact pet = heron", who="ann"), call("c2", "C: fact pet = walrus", who="bob"))
    with closing(RedisCopy(store.settings.redis)) as copy, closing(Mirroring(store.store, copy)) as mirroring:
        mirroring.update()
        yield store, mirroring


def live(*arguments, **fields):
    return call(*arguments, at=datetime.now(UTC).replace(tzinfo=None).isoformat(), **fields)


def test_profiles_and_sessions_follow_the_store_and_expire(mirrored, server):
    store, mirroring = mirrored
    store.ingest(live("c1", "C: fact pet = heron", "A: Your PIN?", "C: 4821", who="ann"))
    mirroring.update()

    assert server.read("profile", "ann")["facts"][0]["value"] == "heron"
    assert [m["text"] for m in server.read("sessions", "ann")[0]["messages"]][1:] == ["Your PIN?", "<PIN>"]
    assert server.read("sessions", "bob") is None
    assert 25 * 60 < server.client.ttl(server.key("sessions", "ann")) < 31 * 60
    assert all(0 < server.client.ttl(key) <= 86_400 for key in server.client.scan_iter())


@pytest.mark.parametrize(
    "trouble", ["none", "Redis is down", "Redis restores a snapshot", "the log overflows"]
)
def test_an_erasure_reaches_redis(mirrored, server, trouble):
    store, mirroring = mirrored
    server.client.set("somebody:else", "theirs")
    server.client.save()
    if trouble == "Redis is down":
        server.close()

    erase(store.store, Grant(role="admin"), "ann")

    if trouble == "Redis is down":
        with pytest.raises(Outage):
            mirroring.update()
        server.start()
    elif trouble == "Redis restores a snapshot":
        mirroring.update()
        server.close()
        server.start()
    elif trouble == "the log overflows":
        with store.tables.transaction():
            rows = [("default/none", b"{}"), ("default/none", None)] * (changes.MOST_KEPT // 2)
            store.tables.write("handles", rows)
    assert server.holds("heron")
    mirroring.update()
    assert (server.holds("heron"), server.holds("walrus"), server.holds("theirs")) == (False, True, True)
    assert len(server.client.keys("wespoke:*")) == 3


def test_the_command_catches_up_with_what_it_missed(wespoke, scripted, server):
    store = scripted().ingest(call("c1", "C: fact pet = heron", who="ann"))
    variables = {"DATA": store.settings.data, "REDIS_URL": server.url}
    wespoke.run("mirror", "--once", **variables)
    assert server.holds("heron")

    erase(store.store, Grant(role="admin"), "ann")
    process = wespoke.start("mirror", **variables)
    eventually(lambda: not server.holds("heron"))
    store.ingest(call("c2", "C: fact pet = walrus", who="bob"))
    eventually(lambda: server.holds("walrus"))
    process.terminate()
    assert process.wait() == 0


def test_on_kafka(on_kafka, server):
    on_kafka.ingest(live("c1", "C: My parcel is at the depot.", who="ann"))
    on_kafka.start("worker", DATA=on_kafka.folder / "worker", CADENCE_MAX_AGE_SECONDS=0.2)
    on_kafka.start("mirror", DATA=on_kafka.folder / "mirror", REDIS_URL=server.url)
    assert eventually(lambda: server.read("sessions", "ann"))[0]["messages"][0]["text"].endswith("depot.")
    on_kafka.run("erase", "ann", "--yes")
    eventually(lambda: server.client.keys() == [b"wespoke:stamp"])
