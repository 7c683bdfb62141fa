"""Times recall as an agent sees it, on the search benchmark's store: ten memories for each caller.

    python -m benchmarks.recall [--callers 100000] [--data DIR] [--kafka HOST:PORT]

Times are by the wall clock, through the typed client to a real `wespoke serve`, so run it on an idle machine.
The in-process reader follows a broker that is started for it, unless --kafka names one.
"""

import argparse
import os
import random
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path

import httpx
import numpy as np
from confluent_kafka.admin import AdminClient
from msgspec import json

from benchmarks.search import COMMON, NOW, Traffic, fill
from tests.support.broker import Broker, free_port
from wespoke.access.grant import Grant
from wespoke.access.keys import create_key
from wespoke.memory.ledger import HANDLES
from wespoke.memory.stage import MemoryStage
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke.store import Store, open_store
from wespoke_connectors.client.http import Client
from wespoke_connectors.client.reader import ProfileReader
from wespoke_connectors.kafka.cluster import Cluster
from wespoke_connectors.kafka.producers import Publisher, Record
from wespoke_connectors.kafka.settings import BrokerSettings
from wespoke_schemas.commands import Handles
from wespoke_schemas.entry import DEFAULT, Customer, Entry
from wespoke_schemas.profile import HandleOwner
from wespoke_schemas.topics import TOPICS, Topic, handle_key

SENDERS, TURNS = 16, 50


def add_profiles(store: Store, callers: int) -> list[str]:
    """Lets the memory stage fold every caller's ledger. Returns their external ids."""
    tables = store.tables
    owners = [key.split("/")[1] for key, _ in tables.scan(Topic.LEDGER) if key.endswith(f"/{HANDLES}")]
    owners = [owner for owner in owners if owner.startswith(("caller-", "further-", "frequent"))]
    traffic = Traffic()
    traffic.rng = np.random.default_rng(1)
    with tables.transaction():
        # The frequent caller took the place of many others.
        for number in range(len(owners), callers):
            owners.append(f"further-{number}")
            for topic, key, value in traffic.call(callers + number, owners[-1]):
                tables.write(topic, [(key, json.encode(value))])
        if tables.count(Topic.PROFILES) < len(owners):
            step = Step(tables, Topic.LEDGER, NOW)
            for owner in owners:
                handle = f"external_id:{owner}"
                MemoryStage(store.settings).apply([Handles(DEFAULT, owner, (handle,))], step)
                step.publish(Topic.HANDLES, handle_key(DEFAULT, handle), HandleOwner(owner))
            for topic, key, record in step.outputs:
                tables.write(topic, [(key, record)])
    store.index.update()
    return owners


def measure(name: str, times: int, work: Callable[[], object], server: int | None = None) -> None:
    """CPU time is this thread's and the whole server's. Other load on the machine disturbs it much less."""
    clocks = [time.CLOCK_THREAD_CPUTIME_ID]
    if server and sys.platform == "linux":
        clocks.append(~server << 3 | 2)  # What clock_getcpuclockid() gives.
    spent = []
    for _ in range(times):
        cpu, wall = sum(map(time.clock_gettime, clocks)), time.perf_counter()
        assert work()
        spent.append((time.perf_counter() - wall, sum(map(time.clock_gettime, clocks)) - cpu))
    (wall50, cpu50), (wall99, cpu99) = np.percentile(spent, [50, 99], axis=0) * 1000
    figures = f"p50 {wall50:.3f}, p99 {wall99:.3f} ms (CPU {cpu50:.3f}, {cpu99:.3f})"
    print(f"{name}: {figures}, at load {os.getloadavg()[0]:.1f}", flush=True)


@contextmanager
def serving(data: str, key: str) -> Iterator[tuple[Client, int]]:
    """A client, and the server's process id."""
    port, start = free_port(), time.perf_counter()
    command = [sys.executable, "-m", "wespoke", "serve", "--data", data, "--port", str(port)]
    with subprocess.Popen(command) as server, Client(f"http://127.0.0.1:{port}", key, timeout=120) as client:
        try:
            while server.poll() is None and not _answers(f"http://127.0.0.1:{port}/readyz"):
                time.sleep(0.1)
            client.search("frequent", "order")
            print(f"From the start to the first search's result: {time.perf_counter() - start:.1f} s")
            yield client, server.pid
        finally:
            server.terminate()


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, timeout=60).is_success
    except httpx.TransportError:
        return False


def reads(client: Client, server: int, owners: list[str]) -> None:
    traffic, rng = Traffic(), random.Random(0)
    search, timed = partial(_search, client, traffic), partial(measure, server=server)
    timed("The context block", 5000, lambda: client.context(rng.choice(owners)))
    timed("The same, after 100 calls", 300, lambda: client.context("frequent"))
    timed("A caller's search", 2000, lambda: search(rng.choice(owners)))
    timed("The same, with 1,000 memories", 200, lambda: search("frequent"))
    timed(
        "The context block with similar conversations",
        100,
        lambda: client.context(rng.choice(owners), query=traffic.text(8)),
    )


def _search(client: Client, traffic: Traffic, who: str) -> object:
    return client.search(who, f"what did they say about the {traffic.text(4)}")


def beside_writes(client: Client, server: int, owners: list[str]) -> None:
    """Each sender is one conversation, and waits for each turn to be committed."""
    traffic, rng = Traffic(), random.Random(1)
    traffic.rng = np.random.default_rng(2)
    search, timed = partial(_search, client, traffic), partial(measure, server=server)

    def send(conversation: str, seq: int) -> int:
        turn = Entry(
            conversation_id=conversation,
            seq=seq,
            timestamp=datetime.now(UTC),
            role="agent" if seq % 2 else "customer",
            text=" ".join(rng.choices(COMMON.split(), k=9)),
            customer=Customer(external_id=conversation),
        )
        return client.send([turn]).accepted

    def talk(stop: threading.Event, pause: float) -> int:
        conversation, turns = secrets.token_hex(8), count()
        while not stop.wait(pause):
            send(conversation, next(turns))
        return next(turns)

    conversation, numbers = secrets.token_hex(8), count()
    timed("One entry, until it is readable", TURNS, lambda: send(conversation, next(numbers)))
    for senders, pause in ((4, 0.1), (SENDERS, 0)):
        with ThreadPoolExecutor(senders) as pool:
            stop, start = threading.Event(), time.perf_counter()
            sent = [pool.submit(talk, stop, pause) for _ in range(senders)]
            timed(
                f"The context block beside {senders} senders",
                2000,
                lambda: client.context(rng.choice(owners)),
            )
            timed(f"A caller's search beside {senders} senders", 300, lambda: search(rng.choice(owners)))
            stop.set()
        print(
            f"They sent {sum(s.result() for s in sent) / (time.perf_counter() - start):.0f} entries a second."
        )


@contextmanager
def own_broker() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        broker = Broker(folder)
        try:
            broker.start()
            yield broker.address
        finally:
            broker.stop()


def in_process(store: Store, kafka: str, owners: list[str]) -> None:
    broker, rng = (
        BrokerSettings(namespace=f"benchmark-{secrets.token_hex(4)}", partitions=2),
        random.Random(0),
    )
    cluster = Cluster(kafka, broker)
    cluster.create_topics()
    try:
        for topic in (Topic.HANDLES, Topic.PROFILES):
            Publisher(cluster).publish(Record(cluster.name(topic), *row) for row in store.tables.scan(topic))
        start = time.perf_counter()
        with ProfileReader(kafka, broker=broker) as reader:
            print(f"The reader's start: {time.perf_counter() - start:.1f} s")
            measure("An in-process profile", 50_000, lambda: reader.profile(rng.choice(owners)))
            measure("The same, after 100 calls", 2000, lambda: reader.profile("frequent"))
            measure("An in-process context block", 20_000, lambda: reader.context(rng.choice(owners)))
    finally:
        admin = AdminClient(cluster.config())
        for deleted in admin.delete_topics([cluster.name(topic) for topic in TOPICS]).values():
            deleted.result()


def report_memory(server: int) -> None:
    if (status := Path(f"/proc/{server}/status")).exists():
        sizes = dict(line.split()[:2] for line in status.read_text().splitlines() if line.startswith("Rss"))
        own, mapped = (int(sizes[name]) / 1024 for name in ("RssAnon:", "RssFile:"))
        print(f"The server holds {own:.0f} MiB, Qdrant Edge's included, and maps {mapped:.0f} MiB of files.")


def run(data: str, callers: int, kafka: str | None) -> None:
    with open_store(Settings(data=data), create=True) as store:
        if not store.tables.count(Topic.MEMORIES):
            fill(store, callers)
        owners = add_profiles(store, callers)
        print(
            *(f"{store.tables.count(topic):,} {topic}" for topic in (Topic.PROFILES, Topic.MEMORIES)),
            sep=", ",
        )
        key = create_key(store, Grant(role="admin"), "benchmark", Grant(role="agent", agent_id="support"))[1]
        with nullcontext(kafka) if kafka else own_broker() as address:
            in_process(store, address, owners)
    with serving(data, key) as (client, server):
        reads(client, server, owners)
        report_memory(server)
        beside_writes(client, server, owners)
        report_memory(server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--callers", type=int, default=100_000)
    parser.add_argument("--data")
    parser.add_argument("--kafka")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run(arguments.data or scratch, arguments.callers, arguments.kafka)


if __name__ == "__main__":
    main()
