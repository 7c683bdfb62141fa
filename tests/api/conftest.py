from contextlib import ExitStack

import pytest

from tests.support.embedded import InProcess
from tests.support.served import serving


@pytest.fixture
def serve(embedded):
    """Makes servers on stores of their own. Turns spell out their claims, unless `scripted=False`."""
    with ExitStack() as stack:
        yield lambda scripted=True, **settings: stack.enter_context(
            serving(embedded(scripted=scripted, **settings))
        )


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory):
    """For tests that store nothing, or nothing that another could meet."""
    store = InProcess(tmp_path_factory.mktemp("shared"), scripted=True)
    with serving(store) as served:
        yield served
    store.close()
