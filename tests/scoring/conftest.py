"""The same small workspace and release as the release tests use, and a simulated one with exact landmarks."""

import pytest

from tests.publishing.conftest import release, workspace
from tests.scoring.simulated import exact_release

__all__ = ["release", "workspace"]


@pytest.fixture(scope="session")
def exact(tmp_path_factory):
    """The release, which tests must not change, and its oracle."""
    return exact_release(tmp_path_factory.mktemp("exact"))
