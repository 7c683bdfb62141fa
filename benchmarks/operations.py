"""What counting, a replay and a switch-over cost: python -m benchmarks.operations [FILE]"""

import json
import sys
import time
from datetime import datetime
from pathlib import Path

from benchmarks.harness import deployment, load, run, save, scratch_broker
from wespoke.monitoring.metrics import Metric, Tally
from wespoke.monitoring.totals import Totals

TURNS = 5000


def counting_microseconds(steps: int = 2000, batches: int = 50) -> float:
    """The worst case: each turn is a batch of its own, with a mask, a claim and a profile update."""
    totals, began = Totals(), time.process_time()
    for _ in range(steps):
        tally = Tally()
        for _ in range(batches):
            tally.count(Metric.ENTRIES_TOTAL, "taken")
            tally.count(Metric.MASKS_TOTAL, "CARD")
            tally.count(Metric.CLAIMS_TOTAL, "fact")
            tally.observe(Metric.BATCH_ENTRIES, 1)
            tally.made_readable.append(began)
        totals.add(tally)
    return (time.process_time() - began) / (steps * batches) * 1e6


def main() -> None:
    print(f"Counting: {counting_microseconds():.1f} µs of CPU a turn")
    entries = load(Path(sys.argv[1]) if sys.argv[1:] else None, TURNS)
    print(f"{len(entries):,} turns in {len({entry['conversation_id'] for entry in entries}):,} conversations")
    with scratch_broker() as broker, deployment(broker) as product:
        name = f"{product.settings.broker.namespace}-next"
        run(product, "ingest", save(entries, product.folder / "entries.jsonl"))
        for title, arguments in {
            "Worker, for comparison": ("worker", "--drain"),
            "Replay that only copies": ("replay", name, "--since", "2999-01-01"),
            "Replay from the input": ("replay", name, "--from", "input"),
            "Replay with nothing new": ("replay", name),
            "Diff": ("diff", name),
            "Switch": ("replay", name, "--switch"),
        }.items():
            cost = run(product, *arguments)
            print(f"{title}: {cost.cpu:.1f} s of CPU, {cost.wall:.1f} s in all, {cost.megabytes:.0f} MB")
        ended = time.time()
        standby = json.loads(dict(product.records("control"))[b"replay/standby"])
        print(f"No store was live for {ended - datetime.fromisoformat(standby['since']).timestamp():.1f} s")


if __name__ == "__main__":
    main()
