"""A server's start, its memory, its reads beside writes, and its return after a kill."""

import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from benchmarks.interfaces.routes import CONTEXT, SEARCH, WEBHOOK_SECRET, Asker, time_requests
from benchmarks.interfaces.stores import FREQUENT, Sample
from benchmarks.interfaces.timing import Figures, rounded
from tests.support.served import admin_token, start_server
from wespoke.store import open_store

LOADS = {"four senders that pause": (4, 0.1), "sixteen that do not": (16, 0)}
_STARTING = "From the start to the first search's result"
_WEBHOOKS = {f"API_{vendor}_SECRETS": f'["{WEBHOOK_SECRET}"]' for vendor in ("TWILIO", "SLACK")}


def _start(sample: Sample) -> tuple[Asker, str]:
    """Also the seconds until its first search's result."""
    with open_store(sample.wespoke.settings) as store:
        token = admin_token(store)
    started = time.monotonic()
    asker = Asker(sample, start_server(sample.wespoke, token, **_WEBHOOKS))
    asker.client.search(FREQUENT, "order")
    return asker, rounded(time.monotonic() - started)


def _stop(asker: Asker) -> None:
    asker.served.process.terminate()
    asker.served.process.wait()


@contextmanager
def serving(sample: Sample, figures: Figures) -> Iterator[Asker]:
    """Adds the server's own figures. It is killed in the end, just after a write, and started once more."""
    with open_store(sample.wespoke.settings) as store:
        store.index.update()
        # The first start makes the console's list of callers.
        first, _ = _start(sample)
        while store.tables.execute("SELECT 1 FROM callers WHERE words IS NULL LIMIT 1"):
            time.sleep(0.2)
    _stop(first)
    asker, figures[f"{_STARTING}, s"] = _start(sample)
    try:
        asker.client.similar("order")  # It waits until the index has been read into the system's cache.
        yield asker
        figures.update(_memory(asker.served.process.pid))
        asker.client.send(sample.new_turns(1000))
        asker.client.search(FREQUENT, "order")
        asker.served.process.kill()
        asker.served.process.wait()
        asker, figures[f"{_STARTING} after `kill -9`, s"] = _start(sample)
    finally:
        _stop(asker)


def _memory(pid: int) -> Figures:
    if not (status := Path(f"/proc/{pid}/status")).exists():
        return {}
    sizes = dict(line.split()[:2] for line in status.read_text().splitlines() if line.startswith("Rss"))
    return {"Memory in the end, without mapped files, MiB": rounded(int(sizes["RssAnon:"]) / 1024)}


def time_beside_writes(asker: Asker) -> Figures:
    """Each sender is one conversation, and waits for each turn to be committed."""
    figures = {}

    def talk(stop: threading.Event, pause: float) -> int:
        name, numbers = secrets.token_hex(8), count()
        own = {"conversation_id": name, "customer": {"external_id": name}}
        while not stop.wait(pause):
            (turn,) = asker.sample.new_turns(1)
            asker.client.send([turn | own | {"seq": next(numbers)}])
        return next(numbers)

    for load, (senders, pause) in LOADS.items():
        with ThreadPoolExecutor(senders) as pool:
            stop, started = threading.Event(), time.monotonic()
            sent = [pool.submit(talk, stop, pause) for _ in range(senders)]
            try:
                reads = time_requests(asker, [CONTEXT, SEARCH])
            finally:
                stop.set()
        rate = sum(turns.result() for turns in sent) / (time.monotonic() - started)
        figures |= {f"{title}, beside {load}": figure for title, figure in reads.items()}
        figures[f"Entries a second from {load}"] = rounded(rate)
    return figures
