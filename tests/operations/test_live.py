"""One worker, one server and a real Prometheus, shared by the tests. The last one kills the worker."""

import json
import math
import re
import uuid
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest

from tests.llm.fake_endpoint import FakeEndpoint, error
from tests.llm.model import beekeeper, finds_hives
from tests.operations.prometheus import Prometheus, alerts, dashboard_queries, promtool, scaling_query, total
from tests.search.fake_server import FakeQdrant
from tests.support.calls import call
from tests.support.embedded import decode
from tests.support.product import WespokeOnKafka, eventually
from tests.support.served import admin_token, start_server
from wespoke.replay import runs
from wespoke.store import open_store

CARD = "4111 1111 1111 1111"
AMBIGUOUS = call("dated", "C: I call hive 9 Queenie9.", who="crm-dated", timestamp="03/04/2026 10:00")[0]


def paying(name):
    return [*beekeeper(name, who=f"crm-{name}"), *call(f"{name}-card", f"C: My card is {CARD}", who=None)]


@pytest.fixture(scope="module")
def live(broker, tmp_path_factory):
    with ExitStack() as stack:
        endpoint, qdrant = (stack.enter_context(closing(fake())) for fake in (FakeEndpoint, FakeQdrant))
        endpoint.respond, endpoint.script = finds_hives, [error(500)]
        product = WespokeOnKafka(
            tmp_path_factory.mktemp("live"),
            broker,
            f"test-{uuid.uuid4().hex[:8]}",
            CADENCE_MAX_AGE_SECONDS=1,
            LLM_MODEL="m",
            LLM_BASE_URL=endpoint.url,
            LLM_MAX_AGE_SECONDS=0,
            LLM_ATTEMPTS=1,
            LLM_BACKOFF_SECONDS=0.01,
            MONITORING_INTERVAL_SECONDS=0.5,
            MONITORING_PORT=0,
            QDRANT_URL=qdrant.url,
        )
        stack.callback(product.close)
        store = stack.enter_context(open_store(product.settings, create=True))
        worker = product.start("worker")
        runs.replay(store, f"{product.settings.broker.namespace}-copy", None, print, partitions=1)
        served = start_server(product, admin_token(store), DATA=product.folder / "server")
        port = eventually(lambda: re.search(r"probes are on port (\d+)", worker.log.read_text()))[1]
        probes = stack.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)
        )
        targets = {"worker": f"127.0.0.1:{port}", "api": served.url.removeprefix("http://")}
        prometheus = stack.enter_context(closing(Prometheus(product.folder, targets)))
        eventually(lambda: probes.get("/readyz").is_success)
        prometheus.wait_for_scrapes()

        # A rate needs two scrapes, and a series with a new label begins at its first count.
        store.ingest(decode(paying("first")))
        product.caught_up()
        eventually(lambda: prometheus.query("wespoke_claims_total"))
        producer = product.producer()
        for value in (f'{{"text": "my card is {CARD}'.encode(), json.dumps(AMBIGUOUS).encode()):
            producer.produce(product.topic("entries"), value)
        producer.flush()
        store.ingest(decode([*paying("second"), *paying("first")]))
        product.caught_up()
        eventually(lambda: prometheus.query("sum(wespoke_claims_total)") == [6])
        yield SimpleNamespace(**locals())


def test_the_worker_counts_what_it_did(live):
    page = live.probes.get("/metrics").text
    promtool("check", "metrics", stdin=page)
    assert [total(page, "entries_total", outcome=outcome) for outcome in ("taken", "repeat")] == [10, 5]
    assert total(page, "batch_entries_sum") == 15
    assert total(page, "masks_total") == total(page, "masks_total", type="CARD") == 2
    assert total(page, "claims_total", kind="fact") == 6
    assert total(page, "dead_letters_total") == 2
    assert total(page, "llm_errors_total", type="unavailable") == 1
    assert total(page, "llm_tokens_total", type="prompt") == 900 * (len(live.endpoint.requests) - 1)
    # Each new caller's batch waited for its second, and its time came along through the identity stage.
    assert total(page, "entry_to_readable_seconds_count") >= 2
    assert total(page, "entry_to_readable_seconds_bucket", le="1.0") == 0


def test_every_query_of_the_dashboard_the_alerts_and_the_autoscaler_has_data(live):
    measured = [re.sub(r" (>|==) [\d *]+$|^absent", "", rule["expr"]) for rule in alerts().values()]
    for query in (*dashboard_queries(), *measured, scaling_query()):
        assert any(map(math.isfinite, live.prometheus.values(query))), query
    eventually(lambda: live.prometheus.active_alerts() == {"WespokeDeadLetters"})


def test_the_api_reports_it_to_those_who_may_monitor(live):
    status = eventually(lambda: (found := live.served.ok("GET", "/v1/status"))["healthy"] and found)
    assert {stage["stage"]: stage["workers"] for stage in status["stages"]} == dict.fromkeys(
        ("conversation", "identity", "memory", "llm", "index"), 1
    )
    assert [health["provider"] for health in status["providers"]] == ["kafka", "llm", "qdrant", "storage"]
    history = live.served.ok("GET", "/v1/status/history")["results"]
    assert max(sample["processed_per_second"] for sample in history) > 0
    assert len(live.served.ok("GET", "/v1/dead-letters")["results"]) == 2
    reader = live.served.key(role="agent")
    for path in ("/v1/status", "/v1/status/history", "/v1/dead-letters"):
        assert live.served.request("GET", path, token=reader).status_code == 403


def test_qdrants_outage_shows_but_leaves_the_worker_ready(live):
    live.qdrant.down = True
    try:
        live.store.ingest(decode(paying("third")))
        eventually(lambda: total(live.probes.get("/metrics").text, "outages_total", stage="index"))
        eventually(lambda: "WespokeProviderDown" in live.prometheus.active_alerts())
        ready = live.probes.get("/readyz")
        assert ready.is_success
        assert {"provider": "qdrant", "up": False, "cause": "It answered 503."} in ready.json()["providers"]
    finally:
        live.qdrant.down = False


def test_a_dead_letter_is_redriven_once_its_cause_is_mended(live):
    product = live.product
    listed = product.run("dead-letters", "list").stdout
    assert len(listed.splitlines()) == 2
    assert "Recent dead letters: 2." in product.run("status", status=None).stdout
    eventually(lambda: "Records refused" in live.worker.log.read_text())

    redriven = product.run("dead-letters", "redrive", "--all", status=1, INPUT_DATE_ORDER="dmy")
    assert "Re-drove 1; 1 still refused" in redriven.stderr
    eventually(lambda: "2026-04-03" in str(product.latest("profiles")))
    (left,) = product.lines("dead-letters", "list", "--json")
    product.run("dead-letters", "dismiss", "{topic}/{partition}/{offset}".format(**left))
    assert live.served.ok("GET", "/v1/dead-letters")["results"] == []
    assert not re.search("4111 |Queenie", listed + redriven.stderr + str(product.records("dead-letters")))


def test_logs_are_json_and_neither_they_nor_the_metrics_hold_anything_of_a_caller(live):
    logs = live.worker.log.read_text() + live.served.process.log.read_text()
    assert all(json.loads(line).keys() >= {"time", "level", "message"} for line in logs.splitlines())
    pages = live.probes.get("/metrics").text + live.served.http.get("/metrics").text
    assert not re.search("4111 1111|Queenie|crm-", logs + pages)


def test_lag_shows_when_every_worker_is_dead(live):
    live.product.caught_up()
    live.worker.kill()
    live.store.ingest(decode(beekeeper("unread")))
    eventually(lambda: "WespokeNoWorkers" in live.prometheus.active_alerts())
    assert live.prometheus.values(scaling_query()) == [4]
    (age,) = live.prometheus.values("max(wespoke_oldest_unprocessed_seconds)")
    eventually(lambda: live.prometheus.values("max(wespoke_oldest_unprocessed_seconds)")[0] > age > 0)

    shown = live.product.run("status", status=1).stdout
    assert "No worker runs these stages: conversation" in shown
    assert re.search(r"\.entries/\d +4 ", shown)
    assert live.product.lines("status", "--json", status=1)[0]["freshness_seconds"] > age
