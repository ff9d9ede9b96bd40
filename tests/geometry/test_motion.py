import numpy as np
import pytest

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.geometry.motion import camera_motion
from pumpire_studio.geometry.reconstruction import reconstruct
from pumpire_studio.scenes.recording import DamagedFrames, Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import Scene, create_scene
from tests.support import damage, wall_scene


@pytest.mark.parametrize("brightest", [12, 256])
def test_pure_noise_gives_no_pose_and_no_landmark(tmp_path, brightest):
    camera, rng = Intrinsics(width=320, height=240, fx=300, fy=300, cx=160, cy=120), np.random.default_rng(0)
    info = RecordingInfo(intrinsics=camera, depth_scale=0.001, device=Device(name="Capped"))
    colors = rng.integers(0, brightest, (20, 240, 320, 3), np.uint8)
    create_scene(tmp_path / "capped", info, (Frame(color, np.zeros((240, 320), np.uint16)) for color in colors))
    with Scene(tmp_path / "capped") as scene:
        assert (camera_motion(scene.recording).stretches == -1).all()
        assert not reconstruct(scene.recording).is_sound


@pytest.mark.parametrize("frame", [0, 5, 11])
def test_a_damaged_frame_is_named_wherever_it_lies(tmp_path, frame):
    damage(folder := wall_scene(tmp_path / "wall"), frame)
    with Scene(folder) as scene, pytest.raises(DamagedFrames, match=f"frame {frame};"):
        camera_motion(scene.recording)
