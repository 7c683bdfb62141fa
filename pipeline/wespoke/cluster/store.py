"""A Kafka cluster as a store: writes are produced, and reads come from a local view of its topics."""

import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from wespoke.cluster.folder import claim, drop_shared_index
from wespoke.cluster.lag import passed_through
from wespoke.deployment import DEPLOYMENT_KEY, Deployment
from wespoke.replay.standing import inherited_topics, require_live
from wespoke.settings import Settings
from wespoke.stage import addressed
from wespoke.store import Store
from wespoke_connectors.formats.records import NORMALISED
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
EFFECT_SECONDS = 20


class ClusterStore(Store):
    def __init__(self, settings: Settings, *, create: bool) -> None:
        assert settings.kafka
        self._claim = claim(Path(settings.data), settings.broker.namespace)
        super().__init__(settings, Tables(Path(settings.data) / FILE, durable=False))
        self.cluster = Cluster(settings.kafka, settings.broker)
        self.mirror = Mirror(self.cluster, self.tables)
        try:
            drop_shared_index(self.tables)
            self._adopt(self._open(create))
        except BaseException:
            self.close()
            raise
        if inherited := inherited_topics(self.tables):
            topics = dict.fromkeys(self.cluster.describe(inherited), "wespoke") | settings.input.topics
            self.settings = replace(settings, input=replace(settings.input, topics=topics))

    def _open(self, create: bool) -> bytes:
        control = self.cluster.name(Topic.CONTROL)
        exists = bool(self.cluster.describe([control]))
        record = self._deployment() if exists else None
        if create:
            self.cluster.create_topics()
            return record or self._settle()
        if record is None:
            lack = f"nothing in {control}" if exists else f"no topic {control}"
            raise StoreRefused(
                f"Kafka at {self.settings.kafka} has {lack} yet. Start a worker, or give one that is "
                "starting a few seconds."
            )
        return record

    def _deployment(self) -> bytes | None:
        self.mirror.catch_up([Topic.CONTROL])
        if (record := self.tables.get(Topic.CONTROL, DEPLOYMENT_KEY)) is None:
            require_live(self.tables)  # A discarded namespace keeps the name of the one that replaced it.
        return record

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
        """Also every topic that this view has loaded before, so that an erasure reaches all of it."""
        self.mirror.catch_up({*topics, *self.mirror.loaded()})

    def ingest(self, entries: Iterable[Entry]) -> None:
        topic = self.cluster.name(Topic.ENTRIES)
        self.publisher.publish(
            Record(topic, entry.conversation_id, json.encode(entry), headers={NORMALISED: b"1"})
            for entry in entries
        )

    def send(self, *commands: Command) -> bool:
        require_live(self.tables)
        outputs = map(addressed, commands)
        self.publisher.publish(Record(self.cluster.name(topic), key, value) for topic, key, value in outputs)
        # A switch-over that began after this check will find the commands.
        self.mirror.catch_up([Topic.CONTROL])
        require_live(self.tables)
        done = passed_through(self.cluster, EFFECT_SECONDS)
        if done:
            self.catch_up()
        return done

    def put(self, topic: Topic, key: str, value: object | None) -> None:
        if topic is Topic.CONTROL:
            require_live(self.tables)
        encoded = None if value is None else json.encode(value)
        self.publisher.publish([Record(self.cluster.name(topic), key, encoded)])
        if topic is Topic.CONTROL:
            self.mirror.catch_up([topic])
            require_live(self.tables)

    def close(self) -> None:
        super().close()
        self._claim.close()
