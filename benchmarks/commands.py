"""Each command by the clock, on an embedded store of few callers and of many; and how ingest scales.

python -m benchmarks.commands [--callers N]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.harness import load, many_callers, run, save
from tests.support.calls import call
from tests.support.product import Wespoke

FEW = 100
WHO = "crm-77"


def commands(product: Wespoke, callers: int) -> dict[str, float]:
    folder = product.folder
    store, one = (
        save(many_callers(callers), folder / "all.jsonl"),
        save(call("new", "C: I live in Leeds.", who=WHO), folder / "one.jsonl"),
    )
    lines = {
        "ingest, the whole store": ["ingest", store],
        "ingest, one more call": ["ingest", one],
        "--help": ["--help"],
        "profile": ["profile", WHO],
        "context": ["context", WHO],
        "search, one caller": ["search", "late order", "--customer", WHO],
        "search, all callers": ["search", "late order"],
        "patterns": ["patterns"],
        "items list": ["items", "list", WHO],
        "items add": ["items", "add", WHO, "fact", "language", "Welsh"],
        "link": ["link", WHO, "+14155550132"],
        "export, one caller": ["export", WHO],
        "export": ["export"],
        "callers": ["callers"],
        "mask, the whole store's input": ["mask", store],
        "status": ["status"],
        "erase": ["erase", WHO, "--yes"],
        "reindex": ["reindex"],
    }
    return {name: run(product, *arguments).wall for name, arguments in lines.items()}


def scaling(folder: Path) -> None:
    """CPU time less start-up. No text repeats, so no cache flatters the larger input."""
    texts = list(
        dict.fromkeys(f"{entry['role'][0].upper()}: {entry['text']}" for entry in load(None, 20_000))
    )
    shapes = {
        "turns in one conversation": lambda n: call("long", *texts[:n]),
        "conversations of one caller": lambda n: [
            e for k in range(n) for e in call(f"c{k}", f"C:{texts[k][2:]}")
        ],
    }
    for number, (name, make) in enumerate(shapes.items()):
        one, small, large = (
            run(Wespoke(folder / f"{number}-{n}"), "ingest", save(make(n), folder / "scaling.jsonl")).cpu
            for n in (1, 1000, 10_000)
        )
        print(f"10,000 {name} cost {(large - one) / (small - one):.1f} times as much as 1,000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--callers", type=int, default=100_000)
    callers = parser.parse_args().callers
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (commands(Wespoke(Path(scratch) / f"callers-{n}"), n) for n in (FEW, callers))
        print(f"{'Seconds, with this many callers':<32}{FEW:>10,}{callers:>10,}")
        for name in few:
            print(f"{name:<32}{few[name]:>10.2f}{many[name]:>10.2f}", flush=True)
        scaling(Path(scratch))


if __name__ == "__main__":
    main()
