"""Partitions that extract at the same time."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.product import eventually
from wespoke.extraction.pooled import PooledExtractor


def crowd(requests, broken=()):
    """Holds the first request's extraction until all the others wait. Returns the futures and the calls."""
    calls, go = [], threading.Event()

    def extract(batches):
        calls.append(sorted(batches))
        go.wait()
        if len(calls) in broken:
            raise OSError("no model")
        return [batch.upper() for batch in batches]

    pooled = PooledExtractor(extract)
    with ThreadPoolExecutor(len(requests)) as threads:
        futures = [threads.submit(pooled.extract, requests[0])]
        eventually(lambda: calls)
        futures += [threads.submit(pooled.extract, request) for request in requests[1:]]
        eventually(lambda: len(pooled._requests) == len(requests))
        go.set()
    return futures, calls


def test_those_who_wait_share_one_extraction_and_each_gets_its_own():
    futures, calls = crowd([["a"], ["b", "c"], [], ["d"]])
    assert [future.result() for future in futures] == [["A"], ["B", "C"], [], ["D"]]
    assert calls == [["a"], ["b", "c", "d"]]


def test_a_failure_reaches_one_thread_and_the_others_are_still_served():
    futures, _ = crowd([["a"], ["b"], ["c"]], broken=[2])
    served = [future.result() for future in futures if not future.exception()]
    assert served in ([["A"], ["B"]], [["A"], ["C"]])
