"""However entries come, the memory is the same. These run the real extractor."""

import json
import random
import time
from collections import defaultdict

import pytest

from tests.support.calls import traffic
from tests.support.product import eventually
from wespoke_connectors.tables import Tables
from wespoke_schemas.topics import Topic


def reordered(entries, rng):
    """Conversations interleaved at random, each in its own order, with some entries repeated later."""
    queues = defaultdict(list)
    for entry in entries:
        queues[entry["conversation_id"]].append(entry)
    turns = [entry["conversation_id"] for entry in entries]
    result = []
    for name in rng.sample(turns, len(turns)):
        result.append(queues[name].pop(0))
        if rng.random() < 0.2:
            result.append(rng.choice(result))
    return result


def pieces(entries, rng):
    cuts = sorted(rng.sample(range(1, len(entries)), len(entries) // 3))
    return [entries[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


@pytest.mark.parametrize("seed", range(8))
def test_duplicates_order_batches_and_a_second_ingest_change_nothing(embedded, seed):
    rng, entries = random.Random(seed), traffic(seed, conversations=20, callers=4)
    expected = embedded().ingest(entries).export()
    assert sum(len(export["items"]) for export in expected) >= 8

    disturbed = embedded().ingest(*pieces(reordered(entries, rng), rng))
    assert disturbed.export() == expected
    assert disturbed.ingest(entries).export() == expected
    assert embedded().ingest(rng.sample(entries, len(entries))).export() == expected


def test_killing_an_ingest_and_running_it_again_loses_and_doubles_nothing(wespoke, embedded):
    entries, rng = traffic(1, conversations=700, callers=60), random.Random(1)
    file = wespoke.folder / "calls.jsonl"
    file.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    wespoke.ingest([])
    tables = Tables(wespoke.data / "store.sqlite")
    for _ in range(3):
        stored = tables.count(Topic.MEMORIES)
        process = wespoke.start("ingest", file)
        eventually(lambda: tables.count(Topic.MEMORIES) > stored or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.1))
        process.kill()
        process.wait()
    tables.close()
    wespoke.run("ingest", file)
    assert wespoke.export("--messages") == json.loads(json.dumps(embedded().ingest(entries).export()))
