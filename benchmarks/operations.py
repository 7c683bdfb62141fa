"""CPU time and memory of replay, export, status and dead-letter commands, on a small and a large store.

python -m benchmarks.operations [--turns N] [FILE]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from benchmarks.harness import Cost, Entries, deployment, load, print_table, run, save, scratch_broker
from tests.support.broker import Broker
from tests.support.product import Wespoke, WespokeOnKafka
from wespoke.replay.copies import prune_copy
from wespoke.store import open_store

FEW = 100
NO_RANGE = ("--since", "2999-01-01")

Rows = Iterator[tuple[str, str]]


def shown(cost: Cost) -> str:
    return f"{cost.cpu:.1f} s, {cost.megabytes:.0f} MB"


def embedded(entries: Entries) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        product = Wespoke(folder)
        run(product, "ingest", save(entries, product.folder / "entries.jsonl"))
        for title, arguments in {
            "Parquet export, with messages": ("export", "--parquet", "out", "--messages"),
            "Replay that only copies": ("replay", "next", *NO_RANGE),
            "Replay from the messages": ("replay", "next", "--from", "messages"),
            "Diff": ("diff", "next"),
            "Switch": ("replay", "next", "--switch"),
        }.items():
            yield title, shown(run(product, *arguments))


def on_kafka(broker: Broker, entries: Entries) -> Rows:
    with deployment(broker) as product:
        name = f"{product.settings.broker.namespace}-next"
        yield "Ingest", shown(run(product, "ingest", save(entries, product.folder / "entries.jsonl")))
        yield "Status, with all of them waiting", shown(run(product, "status", status=1))
        for title, arguments in {
            "Worker, for comparison": ("worker", "--drain"),
            "Parquet export, with messages": ("export", "--parquet", "out", "--messages"),
            "Replay that only copies": ("replay", name, *NO_RANGE),
            "Replay from the input": ("replay", name, "--from", "input"),
            "Replay with nothing new": ("replay", name),
            "Diff": ("diff", name),
        }.items():
            yield title, shown(run(product, *arguments))
        yield "A worker's pass over a copy", pruning(product, name)
        yield "Switch", shown(run(product, "replay", name, "--switch"))
        ended, standby = time.time(), json.loads(dict(product.records("control"))[b"replay/standby"])
        yield "No store is live for", f"{ended - datetime.fromisoformat(standby['since']).timestamp():.1f} s"


def pruning(product: WespokeOnKafka, name: str) -> str:
    began = time.process_time()
    with open_store(replace(product.settings, data=str(product.folder / "empty"))) as view:
        prune_copy(view, name)
    return f"{time.process_time() - began:.1f} s"


def dead_letters(broker: Broker, entries: Entries) -> Rows:
    """Every entry is refused for its date, which a setting then mends."""
    with deployment(broker) as product:
        producer = product.producer()
        for entry in entries:
            producer.produce(product.topic("entries"), json.dumps(entry | {"timestamp": "03/04/2026 10:00"}))
        producer.flush()
        run(product, "worker", "--drain")
        letters = product.lines("dead-letters", "list", "--json")
        assert len(letters) == len(entries)
        yield "Status", shown(run(product, "status", status=1))
        yield "List", shown(run(product, "dead-letters", "list"))
        first = "{topic}/{partition}/{offset}".format(**letters[0])
        yield "Dismiss one", shown(run(product, "dead-letters", "dismiss", first))
        redrive = run(product, "dead-letters", "redrive", "--all", INPUT_DATE_ORDER="dmy")
        yield "Re-drive all", shown(redrive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="Entries, as JSON Lines.")
    parser.add_argument("--turns", type=int, default=5000)
    options = parser.parse_args()
    sizes = [load(options.file, turns) for turns in (FEW, options.turns)]
    heading = [
        f"{len(entries):,} turns, {len({e['conversation_id'] for e in entries}):,} calls" for entries in sizes
    ]
    with scratch_broker() as broker:
        for title, measure in {
            "On Kafka": partial(on_kafka, broker),
            "Embedded": embedded,
            "Dead letters": partial(dead_letters, broker),
        }.items():
            small, large = (dict(measure(entries)) for entries in sizes)
            print_table([title, *heading], ([name, small[name], large[name]] for name in small))


if __name__ == "__main__":
    main()
