"""A worker on a real broker: latency, memory, the gain from a second worker, and restarts.

python -m benchmarks.worker [ENTRIES.jsonl[.gz]] [--only NAME ...]
"""

import argparse
import json
import os
import shutil
import threading
import time
from itertools import groupby
from pathlib import Path
from statistics import quantiles
from typing import Any

import httpx

from benchmarks.harness import Entries, deployment, load, many_callers, run, scratch_broker
from tests.support.broker import Broker, free_port
from tests.support.calls import call
from tests.support.product import eventually
from wespoke_connectors.kafka.consumers import poll, reading

TURNS = 20_000
LIVE_SECONDS = 40


def conversations(entries: Entries) -> list[Entries]:
    return [list(turns) for _, turns in groupby(entries, key=lambda entry: entry["conversation_id"])]


def started(product: Any, cores: list[int | None]) -> None:
    """Starts a worker on each core, or None for any, and waits until they have joined and warmed up."""
    for core in cores:
        worker = product.start("worker")
        if core is not None:
            os.sched_setaffinity(worker.pid, {core})
    for worker in product.processes:
        eventually(lambda: "Working on" in worker.log.read_text() or worker.poll() is not None)  # noqa: B023
        assert worker.poll() is None, worker.log.read_text()
    card = "C: My card is 4111 1111 1111 1111."
    product.ingest([entry for n in range(40) for entry in call(f"warm-{n}", card, who=f"warm-{n}")])
    product.caught_up()


def rate(broker: Broker, entries: Entries, cores: list[int | None]) -> float:
    """Turns a second by the clock, from the first entry of a backlog until no stage lags."""
    with deployment(broker) as product:
        started(product, cores)
        began = time.monotonic()
        product.ingest(entries + [end_of(turns) for turns in conversations(entries)])
        product.caught_up()
        return len(entries) / (time.monotonic() - began)


def end_of(turns: Entries) -> dict[str, Any]:
    last = turns[-1]
    return {"conversation_id": last["conversation_id"], "timestamp": last["timestamp"], "type": "end"}


def scale_out(broker: Broker, entries: Entries) -> None:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    one, two = rate(broker, entries, [first]), rate(broker, entries, [first, second])
    print(f"One worker on one core: {one:.0f} turns/s. Two, on a core each: {two:.0f} ({two / one:.2f} x)")


def latency(broker: Broker, entries: Entries) -> None:
    most = rate(broker, entries, [None])
    print(f"Most: {most:.0f} turns/s. From a batch closing to its profile:")
    for share in (1 / 2, 1 / 3):
        cuts = quantiles(delays(broker, entries, most * share), n=100)
        print(f"  at {most * share:.0f} turns/s, p50 {cuts[49]:.2f} s, p99 {cuts[98]:.2f} s")


def delays(broker: Broker, entries: Entries, turns_a_second: float) -> list[float]:
    """Each call comes whole with its `end`, from a new caller, so each takes the way through identity."""
    with deployment(broker) as product:
        started(product, [None])
        producer, closed, seen = product.producer(partitioner="murmur2_random", linger_ms=0), {}, {}

        def feed() -> None:
            began, sent = time.monotonic(), 0
            for turns in conversations(entries[: int(turns_a_second * LIVE_SECONDS)]):
                time.sleep(max(began + sent / turns_a_second - time.monotonic(), 0))
                for entry in (*turns, end_of(turns)):
                    producer.produce(product.topic("entries"), json.dumps(entry), entry["conversation_id"])
                closed[turns[0]["conversation_id"]], sent = time.monotonic(), sent + len(turns)
            producer.flush()

        feeder = threading.Thread(target=feed)
        with reading(
            product.cluster, dict.fromkeys(product.cluster.partitions([product.topic("profiles")]), 0)
        ) as reader:
            feeder.start()
            while feeder.is_alive() or closed.keys() - seen.keys():
                for message in (message for message in poll(reader, 0.1) if not message.error()):
                    for interaction in json.loads(message.value() or "{}").get("recent_interactions", []):
                        seen.setdefault(interaction["conversation_id"], time.monotonic())
    return [seen[name] - at for name, at in closed.items()]


def memory(broker: Broker, entries: Entries) -> None:
    """No call ends, and each one's turns are 10,000 entries apart."""
    texts = [f"C: {entry['text']}" for entry in entries]
    calls = [
        call(f"open-{n}", *(texts[(n + 10_000 * k) % len(texts)] for k in range(4)), who=f"crm-{n}")
        for n in range(10_000)
    ]
    with deployment(broker) as product:
        product.ingest([turns[seq] for seq in range(4) for turns in calls])
        cost = run(product, "worker", "--drain")
    print(f"10,000 open conversations: {cost.megabytes:.0f} MB, {40_000 / cost.cpu:.0f} turns a CPU-second")


def seconds_to_start(product: Any) -> tuple[float, float]:
    port, began = free_port(), time.monotonic()
    worker = product.start("worker", MONITORING_PORT=port)
    eventually(lambda: "Working on" in worker.log.read_text())
    joined = time.monotonic()
    eventually(lambda: httpx.get(f"http://127.0.0.1:{port}/readyz").is_success)
    ready = time.monotonic()
    product.caught_up()
    worker.terminate()
    worker.wait()
    return joined - began, ready - joined


def restart(broker: Broker, entries: Entries) -> None:
    """A worker is ready when it has loaded the state of all its partitions."""
    with deployment(broker) as product:
        product.ingest(many_callers(100_000))
        print(f"A backlog of 100,000 callers: {run(product, 'worker', '--drain').megabytes:.0f} MB")
        for state in ("kept", "wiped"):
            if state == "wiped":
                shutil.rmtree(product.data)
            product.ingest(
                [entry for n in range(60) for entry in call(f"{state}-{n}", "C: hi", who=f"{state}-{n}")]
            )
            joined, ready = seconds_to_start(product)
            print(
                f"Restart, state {state}: {joined:.1f} s to join its groups, {ready:.1f} s more to be ready"
            )
        for view in ("an empty", "a current"):
            print(f"`profile` with {view} view: {run(product, 'profile', 'crm-77').wall:.2f} s")


BENCHMARKS = {"latency": latency, "scale-out": scale_out, "memory": memory, "restart": restart}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="default: the project's own conversations")
    parser.add_argument("--turns", type=int, default=TURNS)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    arguments = parser.parse_args()
    entries = load(arguments.file, arguments.turns)
    with scratch_broker() as broker:
        for name in arguments.only:
            BENCHMARKS[name](broker, entries)


if __name__ == "__main__":
    main()
