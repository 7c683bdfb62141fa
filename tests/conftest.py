import os
import uuid
from functools import partial

import pytest
from hypothesis import settings

from tests.llm.fake_endpoint import FakeEndpoint
from tests.support.broker import Broker
from tests.support.embedded import InProcess
from tests.support.product import Wespoke, WespokeOnKafka

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """One broker for the whole run. WESPOKE_TEST_KAFKA=PORT:DIR reuses one that is already up."""
    if running := os.environ.get("WESPOKE_TEST_KAFKA"):
        port, _, folder = running.partition(":")
        yield Broker(folder, port=int(port))
        return
    broker = Broker(tmp_path_factory.mktemp("kafka"))
    try:
        broker.start()
        yield broker
    finally:
        broker.stop()


@pytest.fixture
def wespoke(tmp_path):
    """The command, on an embedded store of its own."""
    product = Wespoke(tmp_path / "embedded")
    yield product
    product.close()


@pytest.fixture
def on_kafka(tmp_path, broker):
    """The command, on topics of its own."""
    product = WespokeOnKafka(tmp_path / "kafka", broker, f"test-{uuid.uuid4().hex[:8]}")
    yield product
    product.close()


@pytest.fixture
def embedded(tmp_path):
    """Makes embedded stores in this process, with the real models."""
    made = []

    def make(**overrides):
        made.append(InProcess(tmp_path / f"store-{len(made)}", **overrides))
        return made[-1]

    yield make
    for store in made:
        store.close()


@pytest.fixture
def scripted(embedded):
    """Like `embedded`, but turns spell out their claims: see `ScriptedExtractor`."""
    return partial(embedded, scripted=True)


@pytest.fixture
def endpoint():
    """A stand-in for a model's OpenAI-compatible endpoint, on loopback."""
    fake = FakeEndpoint()
    yield fake
    fake.close()
