"""Times the console's list of callers, over HTTP, on a store of made-up profiles.

    python -m benchmarks.callers [--callers 100000] [--kafka]

With --kafka the profiles are produced to a scratch broker, and the server reads them from there. It needs
Linux. On a busy machine, go by the server's CPU time.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

from msgspec import json

from benchmarks.harness import deployment, scratch_broker
from tests.support.product import Wespoke, eventually
from tests.support.served import Served, start_server
from wespoke.cluster.store import ClusterStore
from wespoke.store import open_store
from wespoke_connectors.kafka.producers import Record
from wespoke_connectors.tables import Row
from wespoke_schemas.profile import Evidence, Identities, Interaction, Item, Profile
from wespoke_schemas.topics import Topic, profile_key

BUDGET_MILLISECONDS = 100
REPEATS = 40
SYLLABLES = [
    "an",
    "bé",
    "chi",
    "do",
    "el",
    "fa",
    "gus",
    "ha",
    "ir",
    "jo",
    "ka",
    "lin",
    "mü",
    "no",
    "ro",
    "sa",
]
NAMES = ["".join(parts).title() for parts in product(SYLLABLES, repeat=3)]


def profile(number: int) -> Profile:
    """About 2.5 KB: a name, five more items, three handles and three conversations."""
    rng = random.Random(number)
    at = datetime(2026, 7, 1, tzinfo=UTC) - timedelta(seconds=rng.randrange(30_000_000))
    first, last = rng.choice(NAMES), rng.choice(NAMES)

    def fact(key: str, value: str) -> Item:
        return Item(
            id=rng.randbytes(8).hex(),
            kind="fact",
            key=key,
            value=value,
            confidence=0.9,
            observed_at=at,
            expires_at=None,
            evidence=(Evidence(f"call-{number}-0", f"entry-{number}"),),
            source="stated",
            polarity=None,
            due_at=None,
        )

    others = ("address", "employer", "device", "plan", "pet")
    return Profile(
        space="default",
        pool="default",
        individual_id=rng.randbytes(12).hex(),
        identities=Identities(
            (f"crm-{number}",), (f"+1415{number:07d}",), (f"{first}.{last}{number}@example.com".lower(),)
        ),
        topics=("billing", "outages"),
        facts=(fact("name", f"{first} {last}"), *(fact(key, rng.choice(NAMES)) for key in others)),
        interaction_count=3,
        recent_interactions=tuple(
            Interaction(f"call-{number}-{n}", at - timedelta(days=n), "voice", "support", "resolved")
            for n in range(3)
        ),
    )


def fill(wespoke: Any, callers: int) -> None:
    rows: Iterator[Row] = (
        (profile_key(made.space, made.pool, made.individual_id), json.encode(made))
        for made in map(profile, range(callers))
    )
    with open_store(wespoke.settings, create=True) as store:
        while batch := list(islice(rows, 10_000)):
            if isinstance(store, ClusterStore):
                store.publisher.publish(Record(store.cluster.name(Topic.PROFILES), *row) for row in batch)
            else:
                with store.tables.transaction():
                    store.tables.write(Topic.PROFILES, batch)


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(served: Served, callers: int) -> bool:
    """Whether every kind of request met the budget."""
    rng = random.Random(0)

    def find(query: str = "", token: str | None = None, **more: object) -> Any:
        return served.ok("POST", "/v1/callers/list", {"query": query, **more}, token=token)

    def anyone() -> Profile:
        return profile(rng.randrange(callers))

    deep = find("crm-1", limit=200)
    for _ in range(25):
        deep = find("crm-1", limit=200, after=deep["next"]) if deep["next"] else deep
    no_phones = served.key(role="reader", hidden_fields=["phone"])
    asked = {
        "The first page": find,
        "A page far down": partial(find, after=deep["next"] or ""),
        "Two letters of a name": lambda: find(rng.choice(NAMES)[:2]),
        "A full name": lambda: find(anyone().facts[0].value),
        "A phone number": lambda: find(anyone().identities.phone[0]),
        "An e-mail address": lambda: find(anyone().identities.email[0]),
        "Nobody's name": partial(find, "Quentin Zyx"),
        "Five words that all have, and one that none has": partial(find, "crm example .com @ 415 zyx"),
        "Everybody's area code, with a key that sees no phone": partial(find, "+1415000", no_phones),
        "The count, pools and agents": partial(served.ok, "GET", "/v1/callers/overview"),
    }
    worst = 0.0
    print(f"{'Request':<56}{'median ms':>10}{'p95 ms':>10}{'CPU ms':>10}")
    for name, ask in asked.items():
        times, before = [], cpu_seconds(served.process.pid)
        for _ in range(REPEATS):
            started = time.perf_counter()
            ask()
            times.append((time.perf_counter() - started) * 1000)
        worst = max(worst, p95 := statistics.quantiles(times, n=20)[-1])
        cpu = (cpu_seconds(served.process.pid) - before) * 1000 / REPEATS
        print(f"{name:<56}{statistics.median(times):>10.1f}{p95:>10.1f}{cpu:>10.1f}")
    return worst <= BUDGET_MILLISECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--callers", type=int, default=100_000)
    parser.add_argument("--kafka", action="store_true")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        if arguments.kafka:
            wespoke = stack.enter_context(deployment(stack.enter_context(scratch_broker())))
        else:
            wespoke = Wespoke(stack.enter_context(tempfile.TemporaryDirectory()))
            stack.callback(wespoke.close)
        fill(wespoke, arguments.callers)
        started = time.monotonic()
        served = start_server(wespoke)
        with open_store(wespoke.settings) as store:
            eventually(lambda: not store.tables.execute("SELECT 1 FROM callers WHERE words IS NULL LIMIT 1"))
        listed = served.ok("GET", "/v1/callers/overview")["callers"]
        print(f"{listed:,} callers were listed {time.monotonic() - started:.0f} s after the first start.")
        if not measure(served, arguments.callers):
            raise SystemExit(f"A request took more than {BUDGET_MILLISECONDS} ms.")


if __name__ == "__main__":
    main()
