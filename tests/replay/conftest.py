import json

import pytest
from msgspec.structs import replace

from tests.support.embedded import InProcess, default_models
from tests.support.scripted import ScriptedExtractor
from wespoke.embedded.store import EmbeddedStore
from wespoke.extraction.base import Extraction
from wespoke.models import Models
from wespoke.replay import runs
from wespoke.settings import load_settings


class RewordingExtractor(ScriptedExtractor):
    """Finds what the scripted one does, in other words: every item gets another id."""

    def extract(self, batches):
        return [
            Extraction([replace(c, value=f"{c.value} anew") for c in found.claims], found.story, found.state)
            for found in super().extract(batches)
        ]


def rewording(settings):
    models = Models(settings)
    models.embedder, models.extractor = default_models().embedder, RewordingExtractor()
    return models


def plain(value):
    return json.loads(json.dumps(value))


class Replay:
    """A replay of an in-process store, with the rewording extractor unless `models` names others."""

    def __init__(self, live, folder, models=None, **overrides):
        settings = load_settings(environment={}, data=live.settings.data, **overrides)
        self.live, self.folder, self._opened = EmbeddedStore(settings, create=False), str(folder), None
        self.live.models = models or rewording(settings)

    def run(self, plan=None):
        return dict(runs.replay(self.live, self.folder, plan, lambda done, total: None))

    def switch(self):
        runs.switch(self.live, self.folder, lambda done, total: None)
        return self.store

    @property
    def store(self):
        self._opened = self._opened or InProcess(self.folder, scripted=True)
        return self._opened

    def close(self):
        self.live.close()
        if self._opened:
            self._opened.close()


@pytest.fixture
def replay_of(tmp_path):
    made = []

    def make(live, **options):
        made.append(Replay(live, tmp_path / f"replay-{len(made)}", **options))
        return made[-1]

    yield make
    for replay in made:
        replay.close()
