import pytest

from tests.llm.fake_endpoint import FakeEndpoint
from tests.search.fake_server import FakeQdrant


@pytest.fixture
def qdrant():
    server = FakeQdrant()
    yield server
    server.close()


@pytest.fixture
def endpoint():
    fake = FakeEndpoint()
    yield fake
    fake.close()
