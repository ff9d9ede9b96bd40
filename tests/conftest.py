import os
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import SimulatedClip

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PUMPIRE_FACE_MODEL"] = str(Path(__file__).with_name("no-face-model.onnx"))  # so that no test downloads it
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip the tests marked slow")


def pytest_collection_modifyitems(items):
    """The manual's examples take longest, and at the end they would leave the other workers idle."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


def pytest_runtest_setup(item):
    if item.config.getoption("quick") and item.get_closest_marker("slow"):
        pytest.skip("slow")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """Keeps settings, caches, logs and the SDK's own files out of the real home folder."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface")))
    monkeypatch.setenv("HOME", str(home))
    for kind in ("CONFIG", "CACHE", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for kind, folder in (("LOCAL_APPDATA", "data"), ("PERSONAL", "Documents")):  # platformdirs, on Windows
        monkeypatch.setenv(f"WIN_PD_OVERRIDE_{kind}", str(home / folder))
    return home


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real recordings are not beside this checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Gives the open scene and the clip of a kind. Tests must not save to the scene, which they share."""
    with ExitStack() as scenes:

        @cache
        def of_kind(kind):
            clip = SimulatedClip(kind, seed=7, frames=64, width=640, height=360)
            folder = tmp_path_factory.mktemp("simulated") / kind
            create_scene(folder, clip.info, clip)
            return scenes.enter_context(Scene(folder)), clip

        yield of_kind
