"""A Kafka cluster as a store: writes are produced, and reads come from a local view of its topics."""

import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from msgspec import json

from wespoke.deployment import DEPLOYMENT_KEY, Deployment
from wespoke.settings import Settings
from wespoke.stage import addressed
from wespoke_connectors.kafka.cluster import Cluster
from wespoke_connectors.kafka.mirror import Mirror
from wespoke_connectors.kafka.producers import FencedWriter, Publisher, Record
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused, Tables
from wespoke_schemas.commands import Command
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic

FILE = "view.sqlite"
SETTLE_ATTEMPTS = 5


class ClusterStore:
    def __init__(self, settings: Settings, *, create: bool) -> None:
        assert settings.kafka
        self.settings = settings
        self.cluster = Cluster(settings.kafka, settings.broker)
        self.tables = Tables(Path(settings.data) / FILE, durable=False)
        self.mirror = Mirror(self.cluster, self.tables)
        if create:
            self.cluster.create_topics()
        record = self._deployment() or (self._settle() if create else None)
        if record is None:
            raise StoreRefused(f"Nothing has been written to Kafka at {settings.kafka} yet. Start a worker.")
        self.deployment = json.decode(record, type=Deployment)
        self.deployment.check_format()

    def _deployment(self) -> bytes | None:
        self.catch_up(Topic.CONTROL)
        return self.tables.get(Topic.CONTROL, DEPLOYMENT_KEY)

    def _settle(self) -> bytes:
        """Of several processes that start at once, the fence lets exactly one choose the hash key."""
        for attempt in range(1, SETTLE_ATTEMPTS + 1):
            try:
                writer = FencedWriter(self.cluster, Topic.CONTROL)
                if record := self._deployment():
                    return record
                record = json.encode(Deployment.new(self.settings))
                writer.commit([Record(self.cluster.name(Topic.CONTROL), DEPLOYMENT_KEY, record)])
                return record
            except Outage:
                if attempt == SETTLE_ATTEMPTS:
                    raise
                time.sleep(attempt)
        raise AssertionError

    @cached_property
    def publisher(self) -> Publisher:
        return Publisher(self.cluster)

    def catch_up(self, *topics: Topic) -> None:
        self.mirror.catch_up(topics)

    def ingest(self, entries: Iterable[Entry]) -> None:
        topic = self.cluster.name(Topic.ENTRIES)
        self.publisher.publish(Record(topic, entry.conversation_id, json.encode(entry)) for entry in entries)

    def send(self, *commands: Command) -> None:
        outputs = map(addressed, commands)
        self.publisher.publish(Record(self.cluster.name(topic), key, value) for topic, key, value in outputs)

    def close(self) -> None:
        self.tables.close()
