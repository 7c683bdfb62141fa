"""Feeds entries to a cluster while its workers are killed, wiped, frozen, added and removed."""

import json
import random
import shutil
import signal
import time

from tests.support.product import eventually


def send(on_kafka, producer, entries):
    for entry in entries:
        producer.produce(on_kafka.topic("entries"), json.dumps(entry), entry["conversation_id"])
    assert producer.flush(60) == 0


def progress(on_kafka):
    return sum(lag.committed for lag in on_kafka.lags() if lag.stage == "conversation")


def kill_repeatedly(on_kafka, entries, kills, seed):
    """Two workers share the work. Each kill falls at a random moment while some entries are in flight."""
    rng, producer = random.Random(seed), on_kafka.producer(partitioner="murmur2_random")
    folders = [on_kafka.folder / name for name in ("a", "b")]

    def start(n):
        return on_kafka.start("worker", DATA=folders[n], CADENCE_MAX_AGE_SECONDS=0.2)

    workers, share = [start(0), start(1)], -(-len(entries) // kills)
    for first in range(0, len(entries), share):
        before = progress(on_kafka)
        send(on_kafka, producer, entries[max(first - rng.randrange(20), 0) : first + share])
        eventually(lambda: progress(on_kafka) > before)  # noqa: B023
        time.sleep(rng.uniform(0, 0.4))
        assert [worker.poll() for worker in workers] == [None, None], [w.log.read_text() for w in workers]
        victim = rng.randrange(2)
        workers[victim].send_signal(signal.SIGKILL)
        workers[victim].wait()
        if rng.random() < 0.4:
            shutil.rmtree(folders[victim], ignore_errors=True)
        workers[victim] = start(victim)
    on_kafka.caught_up()
