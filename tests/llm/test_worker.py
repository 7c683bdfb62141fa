"""The LLM stage in the Faust worker, on a real broker."""

import threading
from datetime import UTC, datetime

import pytest

from tests.llm.fake_endpoint import error
from tests.llm.model import beekeeper, finds_hives, hives
from tests.support.product import eventually
from wespoke.store import open_store
from wespoke_schemas.commands import Erase


@pytest.fixture
def cluster(on_kafka, endpoint):
    endpoint.respond = finds_hives
    on_kafka.variables |= {"LLM_MODEL": "m", "LLM_BASE_URL": endpoint.url, "LLM_BACKOFF_SECONDS": 0.01}
    return on_kafka


def test_a_drain_outlasts_an_outage_and_a_crash_and_counts_each_turn_once(cluster, endpoint):
    endpoint.respond = lambda request: finds_hives(request, hold=threading.Event())
    cluster.ingest([*beekeeper("long", hives=24), *beekeeper("short", who="crm-2")])
    worker = cluster.start("worker")
    eventually(lambda: endpoint.requests)
    worker.kill()
    worker.wait()

    endpoint.script, endpoint.respond = [error(429)] * 10, finds_hives
    cluster.drain()
    assert sorted(len(hives(record["profile"])) for record in cluster.export()) == [3, 24]
    results = [value for _, value in cluster.records("conversation-commands") if b'"Extracted"' in value]
    assert len(results) == 3


def test_an_erasure_reaches_waiting_turns_even_after_the_llm_was_switched_off(cluster, endpoint):
    cluster.ingest(beekeeper())
    worker = cluster.start("worker", CADENCE_MAX_AGE_SECONDS=0)
    eventually(lambda: "Queenie" in str(cluster.latest("llm")) and cluster.latest("profiles"))
    worker.terminate()
    worker.wait()

    del cluster.variables["LLM_MODEL"], cluster.variables["LLM_BASE_URL"]
    store = open_store(cluster.settings)
    store.send(Erase("default", "external_id:crm-1", datetime.now(UTC)))
    store.close()
    cluster.drain()
    assert (cluster.latest("llm"), cluster.latest("profiles"), endpoint.requests) == ({}, {}, [])
