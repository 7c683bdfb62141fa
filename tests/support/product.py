"""The `wespoke` command, run as a user runs it."""

import json
import os
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient

from wespoke.cluster.lag import lags
from wespoke.settings import load_settings
from wespoke_connectors.kafka.cluster import Cluster
from wespoke_connectors.kafka.consumers import poll, position_after, reading

COMMAND = str(Path(sys.executable).with_name("wespoke"))
READ_AT = "2026-07-01T00:00:00Z"


def eventually(check, seconds=90):
    """The first true result of `check`. The limit only ends a test that would never pass."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.2)
    return result


class Wespoke:
    """One deployment. `variables` are settings without their prefix: `BROKER_PARTITIONS="2"`."""

    def __init__(self, folder, **variables):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self.variables = {"DATA": str(self.data), **variables}
        self.processes = []

    def environment(self, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("WESPOKE_")}
        return inherited | {
            f"WESPOKE_{name}": str(value) for name, value in (self.variables | variables).items()
        }

    @property
    def settings(self):
        return load_settings(environment=self.environment())

    def run(self, *arguments, stdin="", status=0, **variables):
        done = subprocess.run(
            [COMMAND, *map(str, arguments)],
            input=stdin,
            env=self.environment(**variables),
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def start(self, *arguments, through=(), **variables):
        """A process in the background, whose output is in the file `process.log`. `through` launches it."""
        log = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*through, COMMAND, *map(str, arguments)],
                env=self.environment(**variables),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self.processes.append(process)
        return process

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def ingest(self, entries, **options):
        return self.run(
            "ingest", "-", stdin="".join(json.dumps(entry) + "\n" for entry in entries), **options
        )

    def lines(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, **options).stdout.split("\n") if line]

    def export(self, *who, **variables):
        return self.lines("export", *who, "--at", READ_AT, **variables)

    def profile(self, who, *options):
        return self.lines("profile", who, "--json", "--at", READ_AT, *options)[0]


class WespokeOnKafka(Wespoke):
    def __init__(self, folder, broker, namespace, **variables):
        defaults = {"BROKER_PARTITIONS": 2, "BROKER_SESSION_TIMEOUT_SECONDS": 6}
        super().__init__(folder, KAFKA=broker.address, BROKER_NAMESPACE=namespace, **defaults | variables)
        self.broker = broker

    @cached_property
    def cluster(self):
        return Cluster(self.broker.address, self.settings.broker)

    @cached_property
    def admin(self):
        return AdminClient(self.cluster.config())

    def topic(self, name):
        return self.cluster.name(name)

    def drain(self, **variables):
        return self.run("worker", "--drain", **variables)

    def lags(self):
        return lags(self.cluster, self.settings)

    def caught_up(self):
        """Waits for the running workers to finish all that has been produced."""
        eventually(lambda: not any(lag.records for lag in self.lags()), seconds=180)

    def producer(self, **config):
        """Somebody else's producer, with librdkafka's defaults. The topics exist when it is returned."""
        cluster = self.cluster
        cluster.create_topics()
        return Producer(cluster.config({name.replace("_", "."): value for name, value in config.items()}))

    def records(self, name):
        """Every committed record of a topic, as (key, value)."""
        cluster, found = self.cluster, []
        unread = dict.fromkeys(cluster.partitions([cluster.name(name)]), 0)
        with reading(cluster, unread) as consumer:
            while unread:
                for message in poll(consumer, 1):
                    if message.error():
                        unread.pop(position_after(message)[0], None)
                    else:
                        found.append((message.key(), message.value()))
        return found

    def latest(self, name):
        """A compacted topic of JSON, as compaction will leave it."""
        return {key.decode(): json.loads(value) for key, value in dict(self.records(name)).items() if value}


def same_as_embedded(product, embedded, entries):
    """Asserts that a deployment, read from an empty folder, holds what an undisturbed embedded run does."""
    exports = product.export("--messages", DATA=product.folder / "empty")
    assert exports == json.loads(json.dumps(embedded().ingest(entries).export()))
    assert any(export["items"] for export in exports)
    return exports
