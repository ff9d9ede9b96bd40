"""Targets that are no discs."""

import cv2
import numpy as np
import pytest

from pumpire_studio.tracking.detection.snapping import snap
from tests.tracking.support import backdrop, error, painted_scene, track_a


@pytest.mark.parametrize("degrees", [50, 70, 90])
@pytest.mark.parametrize("click", [(141, 120), (142, 119)])
def test_the_sharpened_tip_of_a_paper_is_no_disc(tmp_path, degrees, click):
    large, angle = np.full((640, 640, 3), (192, 168, 140), np.float32), np.radians(degrees)
    corners = [(324, 324), (1200, 324), (324 + 900 * np.cos(angle), 324 - 900 * np.sin(angle))]
    cv2.fillPoly(large, [np.int32(corners)], (230, 245, 250))
    tip, image = cv2.GaussianBlur(cv2.resize(large, (80, 80), interpolation=cv2.INTER_AREA), (0, 0), 1), backdrop()
    image[80:160, 100:180] = (2 * tip - cv2.GaussianBlur(tip, (0, 0), 2)).clip(0, 255)
    image = cv2.imdecode(cv2.imencode(".jpg", image.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 1)
    with painted_scene(tmp_path / "scene", [image]) as scene:
        assert snap(scene.recording, 0, click) is None


@pytest.mark.parametrize("blurs", [(0.6, 1.8), (1.8, 0.6)], ids=["softer", "sharper"])
def test_a_change_of_sharpness_is_not_taken_for_zoom(tmp_path, blurs):
    images = [backdrop((-2 * frame, 0)) for frame in range(10)]
    for frame, image in enumerate(images):
        image[80:160, 200 - 2 * frame : 280 - 2 * frame] = (205, 95, 100)
        image[80:120, 200 - 2 * frame : 240 - 2 * frame] = 255
        image[:] = cv2.GaussianBlur(image, (0, 0), blurs[frame > 0])
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (239.5, 119.5)})
    for frame, label in labels.items():
        assert label.state == "confident"
        assert blurs[0] > blurs[1] or label.radius_px == pytest.approx(4, abs=0.4)
        assert error(label, (239.5 - 2 * frame, 119.5)) < 0.5


def test_a_fine_print_that_blurs_away_is_not_called_hidden(tmp_path):
    down, across = np.mgrid[-20:21, -20:21]
    image = backdrop()
    image[100:141, 220:261] = (128 + 90 * np.cos(1.3 * np.hypot(across, 1.4 * down)))[..., None]
    warps = [cv2.getRotationMatrix2D((159.5, 119.5), 0, 1 - 0.04 * frame) for frame in range(1, 11)]
    later = [cv2.warpAffine(image, warp, (320, 240), borderMode=cv2.BORDER_REFLECT) for warp in warps]
    with painted_scene(tmp_path / "scene", [image, *(cv2.GaussianBlur(each, (0, 0), 1.1) for each in later)]) as scene:
        assert all(label.position for label in track_a(scene, {0: (240.5, 120)}).values())
