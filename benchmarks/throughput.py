"""Turns a CPU-second of the whole pipeline, beside the baselines and mem0 on the same turns.

python -m benchmarks.throughput [ENTRIES.jsonl[.gz] ...] [--turns N] [--only NAME ...]
"""

import argparse
import os
import subprocess
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from benchmarks.harness import Entries, deployment, load, run, save, scratch_broker
from tests.support.broker import ROOT, Broker
from tests.support.calls import call
from tests.support.product import Wespoke
from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.recall.search.searcher import Searcher
from wespoke.store import open_store

PEERS = ROOT / ".venv-peers/bin/python"
ROUNDS = 3
"""One run can be a tenth off, so the close contenders take turns, and each one's median counts."""
SLOW_PEERS = ("stock", "mem0")
SLOW_PEER_TURNS = 2000
"""The stock stack and mem0 cache nothing, so fewer turns give the same rate or a better one."""
WARM_UP = call("warm-up", "C: My name is Ann.", "C: 020 7946 0018", who="warm-up")
"""Its number loads Presidio, which the peers also do before their time is counted."""
CONTENDERS = {
    "stock": "Stock baseline",
    "tuned": "Tuned baseline",
    "mem0": "mem0, instant fake LLM",
    "embedded": "wespoke, embedded",
    "kafka": "wespoke, through Kafka",
}


def peer(name: str, entries: Entries, folder: Path) -> float:
    file = save(entries, folder / "peer.jsonl")
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment = os.environ | one_thread | {"TOKENIZERS_PARALLELISM": "false"}
    done = subprocess.run(
        [PEERS, ROOT / "benchmarks/peers.py", name, file], env=environment, capture_output=True
    )
    if done.returncode:
        raise SystemExit(f"{name} failed:\n{done.stderr.decode()[-2000:]}")
    return float(done.stdout.split()[-1])


def embedded(entries: Entries, folder: Path) -> float:
    """`wespoke ingest`, less the same command on one turn: the peers' start-up is not counted either."""
    start_up = run(Wespoke(folder / "small"), "ingest", save(WARM_UP, folder / "small.jsonl"))
    whole = run(Wespoke(folder / "whole"), "ingest", save(WARM_UP + entries, folder / "whole.jsonl"))
    print(
        f"    embedded: {whole.wall:.1f} s by the clock, {start_up.cpu:.1f} s of start-up, "
        f"{whole.megabytes:.0f} MB"
    )
    return whole.cpu - start_up.cpu


def through_kafka(entries: Entries, broker: Broker) -> float:
    """`worker --drain` and a reader that builds its index, less the same on one turn. Not the broker."""
    costs = []
    for sent in (WARM_UP, WARM_UP + entries):
        with deployment(broker) as product:
            product.ingest(sent)
            costs.append((run(product, "worker", "--drain"), run(product, "search", "anything")))
    (start_up, empty), (worker, reader) = costs
    print(
        f"    Kafka: worker {worker.wall:.1f} s by the clock, {start_up.cpu:.1f} s of start-up, "
        f"{worker.megabytes:.0f} MB; the reader's index {reader.cpu - empty.cpu:.1f} s"
    )
    return worker.cpu - start_up.cpu + reader.cpu - empty.cpu


def search_seconds(entries: Entries, folder: Path) -> float:
    """As for mem0: the median of a search within one caller, for each caller's first turn."""
    product, now, times = Wespoke(folder / "search"), datetime.now(UTC), []
    product.ingest(entries)
    with open_store(product.settings) as store:
        view, searcher = View(store, Grant(role="admin")), Searcher(store, store.models.embedder)
        for entry in (entry for entry in entries if entry["seq"] == 0):
            started = time.process_time()
            view.search(searcher, entry["text"] + " again", view.find(entry["customer"]["external_id"]), now)
            times.append(time.process_time() - started)
    return median(times)


def rate_of(name: str, entries: Entries, broker: Broker) -> float:
    if name == "kafka":
        return len(entries) / through_kafka(entries, broker)
    with tempfile.TemporaryDirectory() as scratch:
        if name == "embedded":
            return len(entries) / embedded(entries, Path(scratch))
        turns = entries[:SLOW_PEER_TURNS] if name in SLOW_PEERS else entries
        return len(turns) / peer(name, turns, Path(scratch))


def compare(entries: Entries, names: list[str], broker: Broker) -> None:
    runs: dict[str, list[float]] = {name: [] for name in names}
    for name in names + [name for name in names if name not in SLOW_PEERS] * (ROUNDS - 1):
        runs[name].append(rate_of(name, entries, broker))
    for name, rates in runs.items():
        rate, spread = median(rates), f"{min(rates):.0f} to {max(rates):.0f}"
        times = f"{rate / median(runs['tuned']):6.2f} x tuned" if "tuned" in runs else ""
        print(f"  {CONTENDERS[name]:<26}{rate:7.0f} turns a CPU-second ({spread}){times}", flush=True)
    if "mem0" in names:
        with tempfile.TemporaryDirectory() as scratch:
            few, folder = entries[:SLOW_PEER_TURNS], Path(scratch)
            ours, theirs = search_seconds(few, folder), peer("mem0-search", few, folder)
        print(f"  A caller's search, median CPU: wespoke {ours * 1000:.1f} ms, mem0 {theirs * 1000:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the project's own conversations")
    parser.add_argument("--turns", type=int, default=8000)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    arguments = parser.parse_args()
    with scratch_broker() as broker:
        for file in arguments.files or [None]:
            entries = load(file, arguments.turns)
            print(f"{file or 'Own conversations'}: {len(entries):,} turns", flush=True)
            compare(entries, arguments.only, broker)


if __name__ == "__main__":
    main()
