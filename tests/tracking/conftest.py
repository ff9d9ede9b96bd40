from contextlib import ExitStack
from functools import cache

import pytest

from pumpire_studio.capture.simulator import SimulatedClip
from pumpire_studio.scenes.scene import Scene, create_scene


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
