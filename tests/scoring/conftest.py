"""The same small workspace and release as the release tests use."""

from tests.publishing.conftest import release, workspace

__all__ = ["release", "workspace"]
