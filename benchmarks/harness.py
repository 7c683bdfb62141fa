"""What the benchmarks share: input, the CPU time and memory of a command, and tables."""

import gzip
import json
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tests.support.broker import ROOT, Broker
from tests.support.calls import call
from tests.support.product import WespokeOnKafka
from training.corpus import read

MEASURED = Path(__file__).with_name("measured.py")

Entries = list[dict[str, Any]]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def run(product: Any, *arguments: object, status: int = 0, **variables: object) -> Cost:
    """The cost of a `wespoke` command, which must exit with that status."""
    with tempfile.NamedTemporaryFile("r") as report:
        launcher = sys.executable, "-S", MEASURED, report.name
        process = product.start(*arguments, through=launcher, **variables)
        process.wait()
        figures = report.read().split()
    if figures[:1] != [str(status)]:
        raise SystemExit(f"{arguments!r} failed:\n{process.log.read_text()[-2000:]}")
    return Cost(*map(float, figures[1:]))


def own_entries() -> Iterator[dict[str, Any]]:
    """The project's own conversations of four turns or more, each with a caller of its own."""
    files = sorted((ROOT / "training/data").glob("*.txt"), key=lambda file: file.name[2:])
    conversations = (turns for file in files for turns in read(file)[0] if len(turns) >= 4)
    for n, turns in enumerate(conversations):
        at = datetime(2026, 1, 1) + timedelta(minutes=n)
        yield from call(
            f"own-{n}", *(f"{t.speaker}: {t.text}" for t in turns), at=at.isoformat(), who=f"crm-{n}"
        )


def load(file: Path | None, turns: int) -> Entries:
    if file is None:
        return list(islice(own_entries(), turns))
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in islice(lines, turns)]


def many_callers(count: int) -> Entries:
    """One short call each. The lines repeat, so that a large store is made in minutes."""
    lines = ["My name is Ann Lee and my order is late.", "I prefer email for updates.", "My bill is wrong."]
    return [call(f"call-{n}", f"C: {lines[n % len(lines)]}", who=f"crm-{n}")[0] for n in range(count)]


def save(entries: Entries, file: Path) -> Path:
    file.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return file


@contextmanager
def scratch_broker() -> Iterator[Broker]:
    with tempfile.TemporaryDirectory() as folder:
        broker = Broker(folder, eager=False)
        try:
            broker.start()
            yield broker
        finally:
            broker.stop()


@contextmanager
def deployment(broker: Broker, **variables: object) -> Iterator[Any]:
    """New topics, with the default settings."""
    defaults = {"BROKER_PARTITIONS": "", "BROKER_SESSION_TIMEOUT_SECONDS": ""}
    with tempfile.TemporaryDirectory() as folder:
        product = WespokeOnKafka(folder, broker, f"bench-{uuid.uuid4().hex[:8]}", **defaults | variables)
        try:
            yield product
        finally:
            product.close()


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as the docs have it."""
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
