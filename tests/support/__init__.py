"""Fixtures and data that tests and benchmarks share."""

import pytest

pytest.register_assert_rewrite("tests.support.product", "tests.support.chaos")
