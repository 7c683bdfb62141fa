import pytest

from tests.search.fake_server import FakeQdrant


@pytest.fixture
def qdrant():
    server = FakeQdrant()
    yield server
    server.close()
