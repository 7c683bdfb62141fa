"""`wespoke serve` as a process, embedded and on Kafka, and the examples in the docs."""

import json
import os
import re
import runpy
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.support.broker import ROOT, free_port
from tests.support.calls import call
from tests.support.product import eventually
from tests.support.served import serving, start_server
from wespoke.store import open_store
from wespoke_connectors.client.http import Client
from wespoke_connectors.client.reader import ProfileReader
from wespoke_schemas.api import NewItem

EXAMPLES = ROOT / "docs/examples"
SAID = ("A: Who am I speaking with?", "C: My name is Amara Okafor.", "C: My card is 4111 1111 1111 1111")


def now():
    return datetime.now(UTC).replace(tzinfo=None).isoformat()


def test_embedded(wespoke):
    api = start_server(wespoke, MONITORING_LOG_LEVEL="debug")
    assert api.http.get("/v1/profiles").status_code == 401
    assert api.http.get("/healthz").json() == {"status": "ok"}
    taken = wespoke.run("serve", "--port", api.url.rpartition(":")[2], status=1)
    assert "Cannot listen" in taken.stderr

    client = api.client()
    client.send(call("c1", *SAID, who="crm-7731"))
    assert "Amara" in wespoke.run("search", "name", "--customer", "crm-7731").stdout
    wespoke.ingest(call("c2", "C: My parcel is at the depot.", who="crm-2"))
    assert "depot" in client.search("crm-2", "parcel", ["message"])[0].text
    api.request("GET", "/v1/profiles/crm-7731?at=Okafor")

    client.send(call("c3", "C: The last words.", who="crm-3"))
    api.process.kill()
    api.process.wait()
    assert not files_hold(wespoke.data, b"4111 1111")
    assert not any(word in api.process.log.read_text() for word in ("crm-7731", "Okafor", "4111 1111"))

    again = start_server(wespoke, api.token)
    assert again.client().search("crm-3", "words", ["message"])[0].text == "The last words."
    assert "wsp_" not in again.process.log.read_text()
    again.process.terminate()
    assert again.process.wait() == 0


def test_the_voice_agent_is_told_what_the_last_call_said(serve):
    api = serve(scripted=False)
    variables = os.environ | {"WESPOKE_URL": api.url, "WESPOKE_API_KEY": api.key(agent_id="voice")}

    def ring(said):
        command = [sys.executable, EXAMPLES / "voice_agent.py", "+14155550132"]
        done = subprocess.run(command, input=said, env=variables, capture_output=True, text=True, check=True)
        assert not done.stderr
        return done.stdout

    assert "Amara" not in ring("Hello, my name is Amara Okafor.\nThat is all.\n")
    assert 'Name: "Amara Okafor"' in ring("Hello again.\n")


def test_the_voice_agent_takes_a_call_while_the_server_is_down(monkeypatch, capsys):
    monkeypatch.setattr("wespoke_connectors.client.http.SEND_WAITS", ())
    take_call = runpy.run_path(str(EXAMPLES / "voice_agent.py"))["take_call"]
    with Client(f"http://127.0.0.1:{free_port()}", "wsp_key") as memory:
        take_call(memory, "+14155550132", ["Hello.", "That is all."])
    printed = capsys.readouterr()
    assert printed.out.count("anything else?") == 2
    assert sum(map(int, re.findall(r"Entries not kept: (\d+)", printed.err))) == 5


def test_the_guides_snippets_run(serve, monkeypatch, capsys):
    api = serve(scripted=False)
    monkeypatch.setenv("WESPOKE_URL", api.url)
    monkeypatch.setenv("WESPOKE_API_KEY", api.key(agent_id="voice"))
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / "docs/agents.md").read_text(), re.DOTALL)
    exec("\n".join(snippet for snippet in snippets if "ProfileReader" not in snippet), {})
    printed = capsys.readouterr().out
    for line in ('Name: "Amara Okafor"', "name Amara Okafor", "Keeps bees", "customer My name is"):
        assert line in printed


def test_a_replica_is_not_ready_until_it_has_caught_up(on_kafka, monkeypatch):
    class Opened:
        store = open_store(on_kafka.settings, create=True)

    confirm, released = Opened.store.mirror.confirm, []

    def held_back(topics, stop):
        eventually(lambda: released or stop.is_set())
        confirm(topics, stop)

    monkeypatch.setattr(Opened.store.mirror, "confirm", held_back)
    with Opened.store, serving(Opened) as api:
        assert [api.request("GET", path).status_code for path in ("/healthz", "/readyz", "/v1/profiles")] == [
            200,
            503,
            503,
        ]
        assert api.http.get("/v1/profiles").status_code == 401
        released.append(True)
        eventually(lambda: api.http.get("/readyz").is_success)
        assert api.ok("GET", "/v1/profiles")["items"] == []


@pytest.fixture
def downstream(on_kafka):
    """Starts the example consumer, and gives the file of its output."""
    output, started = on_kafka.folder / "overdue.jsonl", []

    def start():
        command = [
            sys.executable,
            EXAMPLES / "follow_profiles.py",
            on_kafka.broker.address,
            on_kafka.topic("profiles"),
        ]
        with output.open("w") as file:
            started.append(subprocess.Popen(command, stdout=file))
        return lambda: [json.loads(line)["overdue"] for line in output.read_text().splitlines()]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_replicas_and_readers_follow_kafka(on_kafka, downstream):
    first = start_server(on_kafka)
    writer, overdue = first.client(agent_id="support"), downstream()
    assert writer.send(call("c1", *SAID, who={"phone": "+14155550132"}, at=now())).accepted == 3
    assert len(on_kafka.records("entries")) == 3
    assert not writer.save("crm-2", "Keeps bees").done

    on_kafka.start("worker", DATA=on_kafka.folder / "worker", CADENCE_MAX_AGE_SECONDS=0.2)
    eventually(lambda: writer.profile("+14155550132") and writer.profile("crm-2"))
    eventually(lambda: writer.sessions("+14155550132"))
    replica = on_kafka.folder / "replica"
    second = start_server(on_kafka, first.token, DATA=replica).client()
    assert second.search("+14155550132", "card", ["message"])[0].text == "My card is <CARD>"

    with ProfileReader(
        on_kafka.broker.address, default_region="US", broker=on_kafka.settings.broker
    ) as reader:
        at, profile = datetime.now(UTC), second.profile("+14155550132")
        assert reader.profile("(415) 555-0132", at) == second.profile("+14155550132", at)
        assert reader.profile("somebody else") is None

        promise = NewItem(
            kind="open_item", key="callback", value="about the boiler", due_at=datetime(2026, 1, 1)
        )
        assert second.add_item(profile, promise)
        assert "boiler" in second.context("+14155550132")
        eventually(lambda: "boiler" in reader.context("+14155550132") and overdue() == [["about the boiler"]])

        assert first.client().erase("+14155550132").done
        assert writer.profile("+14155550132") is None
        eventually(lambda: not reader.profile("+14155550132") and overdue()[-1] == [])
    eventually(lambda: not files_hold(replica, b"Okafor"))
    assert second.profile("+14155550132") is None


def files_hold(folder, word):
    """Files come and go while the index is rewritten, and a look that meets that counts as a yes."""
    try:
        return any(word in file.read_bytes() for file in folder.rglob("*") if file.is_file())
    except FileNotFoundError:
        return True
