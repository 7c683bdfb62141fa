"""Counting, probes, provider checks and logs, without a broker."""

import json
import logging
import re
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
from aiokafka import ConsumerRecord, TopicPartition

from tests.llm.fake_endpoint import FakeEndpoint
from tests.operations.prometheus import total
from tests.support.broker import free_port
from tests.support.calls import call
from tests.support.product import eventually
from tests.support.served import serving
from wespoke.memory.stage import MemoryStage
from wespoke.monitoring import probes
from wespoke.monitoring.exposition import exposition
from wespoke.monitoring.logs import REPEAT_SECONDS, Formatter, Unrepeated
from wespoke.monitoring.monitor import Monitor
from wespoke.monitoring.settings import MonitoringSettings
from wespoke.settings import BadSettings
from wespoke_connectors.outage import Outage

SECRET = "my PIN is 4821"
CALL = call("c1", "C: fact allergy + latex", f"C: {SECRET}")


def counts():
    page = exposition("server", True, None).decode()
    return [total(page, name) for name in ("entries_total", "masks_total", "claims_total")]


def test_a_step_counts_only_once_it_commits(scripted, monkeypatch):
    def fail(*arguments):
        raise Outage("The disk is full.")

    store, before = scripted(), counts()
    with monkeypatch.context() as patch, pytest.raises(Outage):
        patch.setattr(MemoryStage, "apply", fail)
        store.ingest(CALL)
    assert counts() == before
    store.ingest(CALL)
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [2, 1, 1]


def test_an_embedded_server_reports_throughput_and_freshness(scripted):
    with serving(scripted(monitoring={"interval_seconds": 0.1})) as served:
        before = total(served.http.get("/metrics").text, "entry_to_readable_seconds_count")
        eventually(lambda: served.ok("GET", "/v1/status/history")["results"])
        served.ok("POST", "/v1/entries", CALL)
        assert total(served.http.get("/metrics").text, "entry_to_readable_seconds_count") > before
        status = eventually(lambda: (s := served.ok("GET", "/v1/status"))["processed_per_second"] and s)
        assert (status["mode"], status["healthy"]) == ("embedded", True)
        assert served.ok("GET", "/v1/dead-letters") == {"results": []}


def test_each_configured_provider_is_checked_and_no_credential_is_shown(scripted):
    nowhere = f"127.0.0.1:{free_port()}"
    with closing(FakeEndpoint()) as endpoint:
        store = scripted(
            llm={"model": "m", "base_url": endpoint.url},
            qdrant={"url": f"http://{nowhere}", "api_key": "hunter2"},
            redis={"url": f"redis://:hunter2@{nowhere}"},
            input={"schema_registry": {"url": f"http://{nowhere}", "basic.auth.user.info": "me:hunter2"}},
        )
        monitor = Monitor(store.store)
        monitor.refresh()
    status = monitor.status()
    up = {"storage": True, "llm": True, "qdrant": False, "redis": False, "schema-registry": False}
    assert {health.provider: health.up for health in status.providers} == up
    assert (status.healthy, len(status.problems), endpoint.requests) == (False, 3, [])
    assert "hunter2" not in str(status)


def test_an_outage_is_a_warning_with_its_cause_except_where_status_prints_it(scripted, caplog):
    monitor = Monitor(scripted(redis={"url": f"redis://:hunter2@127.0.0.1:{free_port()}"}).store)
    with monitor.running(pytest.fail):
        (logged,) = eventually(lambda: caplog.records)
        (problem,) = eventually(lambda: monitor.status().problems)
    assert (logged.levelname, logged.getMessage()) == ("WARNING", f"The provider {problem}")
    assert "refused" in caplog.text
    assert "hunter2" not in caplog.text

    caplog.clear()
    Monitor(scripted(redis={"url": f"redis://127.0.0.1:{free_port()}"}).store).refresh()
    assert caplog.records == []


def test_workers_share_a_machine_by_default_but_a_named_port_is_that_port(caplog):
    caplog.set_level(logging.INFO)
    with probes.answering(MonitoringSettings()) as first, probes.answering(MonitoringSettings()):
        ports = [int(port) for port in re.findall(r"on port (\d+) of 127\.0\.0\.1", caplog.text)]
        first.beat([])
        ready = [httpx.get(f"http://127.0.0.1:{port}/readyz", trust_env=False).status_code for port in ports]
        assert ready == [200, 503]
        with pytest.raises(BadSettings, match="in use"), probes.answering(MonitoringSettings(port=ports[0])):
            pass


def test_a_worker_whose_loop_has_stopped_is_not_alive(monkeypatch):
    vitals = probes.Vitals()
    vitals.beat(["Kafka is away."])
    assert vitals.answer("/healthz")[0] == 200
    monkeypatch.setattr(probes, "SILENT_SECONDS", 0)
    assert vitals.answer("/healthz")[0] == 503


RECORD = ConsumerRecord("t", 0, 7, 0, 0, b"k", SECRET.encode(), None, 1, 1, ())


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize(
    ("logger", "template", "arguments", "kept"),
    [
        ("faust.agents", "Crashed on %r in %s", (RECORD, "conversation"), "<ConsumerRecord> in conversation"),
        ("aiokafka.consumer", "%s at %d: %r", (TopicPartition("t", 0), 7, [SECRET.encode()]), "0] at 7"),
        ("mode.services", "Failed: %r", (KeyError(SECRET),), "Failed: KeyError"),
        ("presidio-analyzer", "Cannot read %s", (SECRET,), "Cannot read <str>"),
        ("asyncio", f"Task exception was never retrieved\nfuture: {SECRET}", (), "never retrieved"),
        ("other", "%(text)s", ({"text": SECRET},), "%(text)s"),
        ("other", ValueError(SECRET), (), "ValueError"),
        ("wespoke.worker", "It will try again: %s", (Outage("Qdrant answered 503."),), "answered 503"),
    ],
)
def test_a_library_cannot_log_a_record(logger, template, arguments, kept, as_json):
    record = logging.LogRecord(logger, logging.ERROR, "", 0, template, arguments, None)
    line = Formatter(as_json=as_json).format(record)
    assert kept in line
    assert "4821" not in line


def test_a_librarys_repeats_are_held_back_for_a_while():
    def passes(name, at):
        return unrepeated.filter(logging.makeLogRecord({"name": name, "msg": "No broker", "created": at}))

    unrepeated = Unrepeated()
    assert [passes("aiokafka", at) for at in (100, 101, 101 + REPEAT_SECONDS)] == [True, False, True]
    assert [passes("wespoke.worker.partition", 200) for _ in range(2)] == [True, True]


CRASH = """
import sys, threading, warnings
from wespoke.monitoring.logs import service_logs
from wespoke.monitoring.settings import MonitoringSettings

def read():
    try:
        int(sys.argv[1])
    except ValueError as error:
        raise RuntimeError(sys.argv[1]) from error

with service_logs(MonitoringSettings()):
    warnings.warn(sys.argv[1])
    thread = threading.Thread(target=read)
    thread.start()
    thread.join()
    read()
"""


def test_a_crash_is_logged_by_type_and_place_alone():
    done = subprocess.run([sys.executable, "-c", CRASH, SECRET], capture_output=True, text=True)
    _, *crashes = map(json.loads, done.stderr.splitlines())
    assert (done.returncode, len(crashes)) == (1, 2)
    assert all({"RuntimeError", "ValueError", "  <string>:8 in read"} <= {*c["traceback"]} for c in crashes)
    assert SECRET not in done.stderr
