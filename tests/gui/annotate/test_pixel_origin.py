import os
import subprocess
import sys

import numpy as np
import pytest

from pumpire_studio.gui.widgets.pictures import magnified
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import Scene, create_scene
from tests.support import CAMERA


@pytest.mark.parametrize("factor", [1, 1.5, 2])
def test_a_click_lands_on_what_is_painted_under_it_at_any_zoom(tmp_path, factor, request):
    command = [sys.executable, "-m", "tests.gui.annotate.click_probe", tmp_path]
    environment = os.environ | {"QT_SCALE_FACTOR": str(factor)}
    probe = subprocess.run(command, env=environment, cwd=request.config.rootpath, capture_output=True, text=True)
    assert probe.returncode == 0, probe.stderr
    ratios, scales, errors = np.loadtxt(probe.stdout.splitlines()).T
    assert set(ratios) == {factor}
    assert scales.min() < 1 < 60 < scales.max()
    assert errors.max() < 0.05, probe.stdout


@pytest.mark.parametrize("side", [51, 100])
def test_the_middle_of_a_crop_is_the_label(tmp_path, side):
    rows, columns = np.indices((48, 64))
    spot = np.uint8(np.rint(255 * np.exp(-((columns - 20.3) ** 2 + (rows - 30.8) ** 2) / 4)))
    info = RecordingInfo(intrinsics=CAMERA, depth_scale=0.001, device=Device(name="Test camera"))
    create_scene(tmp_path / "s", info, [Frame(np.dstack([spot] * 3), np.uint16(spot))])
    with Scene(tmp_path / "s") as scene:
        image = magnified(scene.recording, 0, (20.3, 30.8), 8, side)
    weights = np.frombuffer(image.constBits(), np.uint8).reshape(side, side, 4)[..., 0]
    offsets = [np.average(axis, weights=weights) - (side - 1) / 2 for axis in np.indices((side, side))]
    assert np.abs(offsets).max() * 16 / side < 0.02
