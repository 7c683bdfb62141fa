"""The embedded store in the test's own process, for tests that take many steps."""

import json
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import msgspec

from tests.support.product import READ_AT
from tests.support.scripted import ScriptedExtractor
from wespoke.access.grant import Grant
from wespoke.access.view import View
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


@cache
def scripted_models():
    models, real = Models(Settings()), default_models()
    models.masker, models.embedder, models.extractor = real.masker, real.embedder, ScriptedExtractor()
    return models


def decode(entries):
    decoder = RecordDecoder(Settings().input)
    return [
        entry for row in entries for entry in decoder.decode(json.dumps(row).encode(), {}, datetime.now(UTC))
    ]


class InProcess:
    """`overrides` are tables of settings: `memory={"message_days": 0}`."""

    def __init__(self, folder, scripted=False, **overrides):
        self.settings = load_settings(environment={}, data=str(folder), **overrides)
        self.store = EmbeddedStore(self.settings, create=True)
        self.store.models = scripted_models() if scripted else default_models()
        self.tables, self.driver = self.store.tables, self.store.driver
        self.reader = Reader(self.tables, self.settings)

    def view(self, pool=None, role="admin", **grant):
        return View(self.store, Grant(role=role, **grant), pool)

    def ingest(self, *calls):
        """Each argument is a list of entries, and is an ingest of its own. The index is not updated."""
        for entries in calls:
            self.driver.ingest(decode(entries))
        return self

    def export(self):
        views = [self.view(space=space) for space in self.reader.spaces()]
        return msgspec.to_builtins(
            [v.holdings(profile, messages=True) for v in views for profile in v.profiles(AT)]
        )

    def profile(self, who, space="default", pool=None):
        view = self.view(pool, space=space)
        return view.profile(view.find(who), AT)

    def conversations(self, who):
        return sorted(interaction.conversation_id for interaction in self.profile(who).recent_interactions)

    def values(self, who, **scope):
        return sorted(item.value for item in self.profile(who, **scope).items())

    def later(self, **interval):
        """Steps the pipeline as if that much time had passed."""
        self.driver.step([], now=datetime.now(UTC) + timedelta(**interval))

    def disk(self):
        """Every byte in the data folder."""
        return b"".join(file.read_bytes() for file in Path(self.settings.data).rglob("*") if file.is_file())

    def messages(self):
        memories = (msgspec.json.decode(value, type=Memory) for _, value in self.tables.scan(Topic.MEMORIES))
        return [memory.text for memory in memories if memory.kind == "message"]

    def close(self):
        self.store.close()
