import pytest

from tests.llm.fake_endpoint import FakeEndpoint


@pytest.fixture
def endpoint():
    fake = FakeEndpoint()
    yield fake
    fake.close()
