import pytest

from pumpire_studio.publishing.export import export_release
from tests.privacy.conftest import face_model  # noqa: F401
from tests.publishing.support import HARD_DEPTHS_MM
from tests.support import labelled_scene


@pytest.fixture
def workspace(tmp_path):
    labelled_scene(tmp_path / "workspace" / "desk")
    labelled_scene(tmp_path / "workspace" / "glass", HARD_DEPTHS_MM)
    return tmp_path / "workspace"


@pytest.fixture
def release(workspace, tmp_path):
    return export_release(workspace, tmp_path / "release", license="MIT").path
