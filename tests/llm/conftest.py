from datetime import datetime, timedelta

import pytest

from tests.llm.model import finds_hives
from tests.support.embedded import default_models
from wespoke.embedded.driver import Driver
from wespoke.models import Models


@pytest.fixture
def with_llm(embedded, endpoint):
    endpoint.respond = finds_hives

    def make(agent=None, **settings):
        store = embedded(
            llm={"model": "m", "base_url": endpoint.url, "backoff_seconds": 0.001} | settings, agent=agent
        )
        models, loaded = Models(store.settings), default_models()
        models.masker, models.embedder, models.extractor = loaded.masker, loaded.embedder, loaded.extractor
        store.store.models = models
        store.driver = store.store.driver = Driver(store.store)
        return store

    return make


@pytest.fixture
def clock(monkeypatch):
    """Moves the embedded driver's clock forward."""

    class Clock(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + cls.ahead

    monkeypatch.setattr("wespoke.embedded.driver.datetime", Clock)
    return Clock
