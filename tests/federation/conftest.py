import contextlib

import pytest

from tests.federation.support import make_federation


@pytest.fixture
def federation(tmp_path):
    """Makes federations of real processes, and ends them after the test."""
    with contextlib.ExitStack() as stack:

        def make(name="job", **options):
            return stack.enter_context(make_federation(tmp_path / name, **options))

        yield make
