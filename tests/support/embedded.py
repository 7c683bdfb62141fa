"""The embedded store in the test's own process, for tests that take many steps."""

import json
from datetime import UTC, datetime
from functools import cache

import msgspec

from tests.support.product import READ_AT
from wespoke.embedded.driver import Driver
from wespoke.embedded.store import EmbeddedStore
from wespoke.models import Models
from wespoke.recall.reader import Reader
from wespoke.settings import Settings, load_settings
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_schemas.memory import Memory
from wespoke_schemas.topics import Topic

AT = datetime.fromisoformat(READ_AT)


@cache
def default_models():
    return Models(Settings())


def decode(entries):
    decoder = RecordDecoder(Settings().input)
    return [
        entry for row in entries for entry in decoder.decode(json.dumps(row).encode(), {}, datetime.now(UTC))
    ]


class InProcess:
    """`overrides` are tables of settings: `memory={"message_days": 0}`."""

    def __init__(self, folder, **overrides):
        self.settings = load_settings(environment={}, data=str(folder), **overrides)
        self.store = EmbeddedStore(self.settings, create=True)
        self.tables, self.reader = self.store.tables, Reader(self.store.tables, self.settings)
        self.driver = Driver(
            self.settings, self.store.deployment.keyring(self.settings), self.tables, default_models()
        )
        self.store.driver = self.driver

    def ingest(self, *calls):
        """Each argument is a list of entries, and is an ingest of its own. The index is not updated."""
        for entries in calls:
            self.driver.ingest(decode(entries))
        return self

    def export(self):
        return msgspec.to_builtins([self.reader.export(profile) for profile in self.reader.profiles(AT)])

    def profile(self, who, space="default", pool="default"):
        return self.reader.profile(space, pool, self.reader.find(space, who)[1], AT)

    def conversations(self, who):
        return sorted(interaction.conversation_id for interaction in self.profile(who).recent_interactions)

    def messages(self):
        memories = (msgspec.json.decode(value, type=Memory) for _, value in self.tables.scan(Topic.MEMORIES))
        return [memory.text for memory in memories if memory.kind == "message"]

    def close(self):
        self.store.close()
