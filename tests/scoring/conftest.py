"""The same small workspace and release as the release tests use."""

from tests.release.conftest import release, workspace

__all__ = ["release", "workspace"]
