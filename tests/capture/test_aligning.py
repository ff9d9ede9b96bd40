import cv2
import numpy as np
import pytest

from pumpire_studio.core.camera import Intrinsics

pytest.importorskip("pyrealsense2")
from pumpire_studio.capture.aligning import Aligner, FrameAssembler
from pumpire_studio.capture.sdk import RawImage
from tests.capture.software_camera import SoftwareCamera, lens

SIZE = (640, 360)
MIDDLE = np.s_[40:-40, 60:-60]


def slanted_plane(camera):
    """In millimetres, for the software camera's depth lens or one near it: 0.5 m ahead, and turned by 35°."""
    across = (np.arange(camera.width) - camera.ppx) / camera.fx
    return np.tile(np.rint(500 / (1 + np.tan(np.radians(35)) * across)), (camera.height, 1)).astype(np.uint16)


def assembled(camera, depth):
    assembler = FrameAssembler(camera.device, camera.color.profile, camera.depth.profile, 0.001)
    assembler.add(RawImage(True, 0, np.zeros((SIZE[1], 3 * SIZE[0]), np.uint8), None))
    return assembler.add(RawImage(False, 0, depth.view(np.uint8), 0.001)).depth


@pytest.mark.parametrize("focal", [0.5, 0.49])
def test_a_colour_lens_as_wide_as_a_d455s_gets_no_holes(focal):
    camera = SoftwareCamera(SIZE, color_lens=lens(*SIZE, focal))
    plane = slanted_plane(camera.depth.profile.get_intrinsics())
    (plain,) = camera.aligned_by_the_sdk(np.zeros((*SIZE[::-1], 3), np.uint8), [plane])
    ours = assembled(camera, plane)
    assert not plain[MIDDLE].all(), "the SDK alone has the fault"
    assert ours.shape == plain.shape
    assert ours[MIDDLE].all()
    assert np.abs(ours.astype(int) - plain)[MIDDLE][plain[MIDDLE] > 0].max() <= 4


def test_plain_calibration_aligns_as_the_camera_does():
    distortion = (-0.05, 0.06, 0.0004, -0.0003, -0.02)
    camera = SoftwareCamera(SIZE, distortion=distortion)
    depth, color = (stream.profile.get_intrinsics() for stream in (camera.depth, camera.color))
    pinholes = [Intrinsics(width=640, height=360, fx=c.fx, fy=c.fy, cx=c.ppx, cy=c.ppy) for c in (depth, color)]
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(np.array([0, 0, 0.01]))[0], (0.015, 0.0002, 0.0003)
    image = np.random.default_rng(1).integers(400, 3000, SIZE[::-1], np.uint16)
    assert np.array_equal(
        Aligner.from_calibration(*pinholes, distortion, pose, 0.001).align(image), assembled(camera, image)
    )
