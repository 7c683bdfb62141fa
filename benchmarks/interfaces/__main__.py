"""Times every command, route, client call and tool, on a small embedded store and on a large one.

    python -m benchmarks.interfaces [PART...] [--callers SMALL LARGE] [--data DIR] [--only-stores]

Times are by the clock, so run it on an idle machine. At the default sizes it needs 8 GB of disk.
"""

import argparse
import os
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks.harness import print_table, scratch_broker
from benchmarks.interfaces import agents, commands, routes, server
from benchmarks.interfaces.coverage import untimed
from benchmarks.interfaces.stores import Sample
from benchmarks.interfaces.timing import Figures


@contextmanager
def tables(samples: list[Sample], *headings: str) -> Iterator[list[tuple[Sample, list[Figures]]]]:
    """Each store with its column of each table, to fill. They are printed in the end, also if cut short."""
    columns = [(sample, [Figures() for _ in headings]) for sample in samples]
    try:
        yield columns
    finally:
        for number, heading in enumerate(headings):
            figures = [own[number] for _, own in columns]
            rows = ([title, *(column.get(title, "") for column in figures)] for title in figures[0])
            print_table([heading, *(f"{sample.callers:,} callers" for sample in samples)], rows)


def time_server(samples: list[Sample]) -> None:
    headings = "In a call, ms: p50; p99", "Other routes, ms: p50; p99", "Tools, ms: p50; p99", "The server"
    with tables(samples, *headings) as columns:
        for sample, (in_a_call, others, tools, own) in columns:
            with server.serving(sample, own) as asker:
                in_a_call |= routes.time_requests(asker, routes.IN_A_CALL) | server.time_beside_writes(asker)
                others |= routes.time_requests(asker, routes.OTHERS)
                tools |= agents.time_tools(asker)


def time_commands(samples: list[Sample]) -> None:
    with tables(samples, "Command, s") as columns:
        for sample, (figures,) in columns:
            for title, figure in commands.time_commands(sample):
                figures[title] = figure


def time_reader(samples: list[Sample]) -> None:
    with scratch_broker() as broker, tables(samples, "The in-process reader, ms: p50; p99") as columns:
        for sample, (figures,) in columns:
            figures |= agents.time_reader(sample, broker)


def time_scaling(samples: list[Sample]) -> None:
    small, large = commands.SCALES
    print_table(["`ingest`", f"CPU of {large:,} against {small:,}"], commands.ingest_scaling())


PARTS = {"commands": time_commands, "server": time_server, "reader": time_reader, "scaling": time_scaling}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Some of: {', '.join(PARTS)}.")
    parser.add_argument("--callers", type=int, nargs="+", default=[1000, 100_000], help="Each 500 or more.")
    parser.add_argument("--data", type=Path, help="Keeps the stores, and uses those of an earlier run.")
    parser.add_argument("--only-stores", action="store_true", help="Makes the stores, and times nothing.")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS) or min(arguments.callers) < 500:
        parser.error("see --help for the parts and the sizes")
    if missing := untimed():
        raise SystemExit(f"Nothing times these: {', '.join(missing)}")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.data or Path(scratch)).resolve()
        sizes = [] if arguments.parts == ["scaling"] else arguments.callers
        samples = [Sample(folder / str(callers), callers) for callers in sizes]
        for part in () if arguments.only_stores else arguments.parts or PARTS:
            try:
                PARTS[part](samples)
            except (Exception, SystemExit):  # The other parts' figures are still wanted.
                traceback.print_exc()
                failed.append(part)
    if failed:
        raise SystemExit(f"These parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
