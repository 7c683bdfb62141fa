import pytest

from wespoke.masking.masker import Masker
from wespoke.masking.settings import MaskingSettings


@pytest.fixture(scope="session")
def masker():
    return Masker(MaskingSettings())
