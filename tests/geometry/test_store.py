import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pumpire_studio.core.errors import Cancelled
from pumpire_studio.geometry.motion import camera_motion
from pumpire_studio.geometry.reconstruction import reconstruct
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import SimulatedClip

CLIP = SimulatedClip("plain", seed=7, frames=64, width=320, height=180)


@pytest.fixture(scope="module")
def frames():
    return [CLIP.frame(index) for index in range(16)]


@pytest.fixture
def folder(frames, tmp_path):
    create_scene(tmp_path / "own", CLIP.info, frames)
    return tmp_path / "own"


def measured(folder, measure=camera_motion):
    """The result, and whether it had to be made."""
    stages = []
    with Scene(folder) as scene:
        return measure(scene.recording, lambda stage, done, total: stages.append(stage)), bool(stages)


def test_a_reconstruction_is_made_once_and_outlives_dropped_frames(folder, tmp_path):
    first, was_made = measured(folder, reconstruct)
    assert was_made
    assert len(first.points)
    with Scene(folder) as scene:
        create_scene(tmp_path / "thinned", CLIP.info, map(scene.recording.original, range(0, 16, 2)))
    shutil.copytree(folder / "cache", tmp_path / "thinned" / "cache")
    for again, was_made in (measured(each, reconstruct) for each in (folder, tmp_path / "thinned")):
        assert not was_made
        assert np.array_equal(again.points, first.points)


@pytest.mark.parametrize("change", ["pixels", "camera"])
def test_a_result_is_never_reused_for_other_content(folder, frames, tmp_path, change):
    measured(folder)
    info = CLIP.info.but(intrinsics=CLIP.info.intrinsics.but(fx=240.0)) if change == "camera" else CLIP.info
    create_scene(tmp_path / "other", info, frames[::-1] if change == "pixels" else frames)
    shutil.copytree(folder / "cache", tmp_path / "other" / "cache")
    assert measured(tmp_path / "other")[1]


@pytest.mark.parametrize("damage", ["empty", "cut short", "flipped bit", "other arrays", "not a folder"])
def test_a_damaged_or_unwritable_cache_is_harmless(folder, damage):
    first, _ = measured(folder)
    (path,) = (folder / "cache").iterdir()
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= damage == "flipped bit"
    path.write_bytes(content[: {"empty": 0, "cut short": 5000}.get(damage)])
    if damage == "other arrays":
        np.savez(path, numbers=np.arange(16))
    if damage == "not a folder":
        path.unlink()
        path.parent.rmdir()
        path.parent.touch()
    again, was_made = measured(folder)
    assert was_made
    assert np.array_equal(again.poses, first.poses)


def test_threads_share_one_measurement_and_a_cancelled_one_leaves_nothing(folder):
    def cancel(stage, done, total):
        if done == 5:
            raise Cancelled

    with Scene(folder) as scene, ThreadPoolExecutor(3) as pool:
        with pytest.raises(Cancelled):
            camera_motion(scene.recording, cancel)
        assert not (folder / "cache").exists()
        assert len({id(motion) for motion in pool.map(camera_motion, [scene.recording] * 3)}) == 1
