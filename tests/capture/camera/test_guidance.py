import shutil
import subprocess

import cv2
import numpy as np
import pytest

from pumpire_studio.capture.camera.guidance import preview
from pumpire_studio.scenes.recording import Frame
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.support import studio


def test_advice_on_blur_and_range():
    def advice(color=None, depth=None):
        frame = Frame(sharp.color if color is None else color, sharp.depth if depth is None else depth)
        return " ".join(preview(frame, 0.001, 0.254).advice)

    sharp = SimulatedClip("plain", 5).frame(0)
    assert advice() == ""
    assert advice(color=np.full_like(sharp.color, 128)) == "", "a blank wall is not blur"
    for smear in ((15, 1), (1, 15)):
        assert "Blurred" in advice(color=cv2.blur(sharp.color, smear))
    assert "Too close" in advice(depth=np.minimum(sharp.depth, 290))
    assert "Hardly any depth" in advice(depth=0 * sharp.depth)


@pytest.mark.skipif(not shutil.which("gs"), reason="needs Ghostscript")
@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_the_printed_stickers_and_ruler_have_their_stated_sizes(tmp_path, paper):
    assert studio("sticker-sheet", tmp_path / "sheet.pdf", "--paper", paper).returncode == 0
    tenths_of_a_millimetre = ["-r254", "-sDEVICE=png16m", "-dPDFSTOPONERROR", "-dGraphicsAlphaBits=4"]
    subprocess.run(["gs", "-q", *tenths_of_a_millimetre, "-o", "page.png", "sheet.pdf"], cwd=tmp_path, check=True)
    inked = (cv2.imread(tmp_path / "page.png").min(axis=2) < 128).astype(np.uint8)
    boxes = cv2.connectedComponentsWithStats(inked)[2][1:]
    discs = boxes[boxes[:, cv2.CC_STAT_HEIGHT] > 100]
    assert len(discs) == 42
    assert np.abs(discs[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]] - 200).max() <= 1
    assert boxes[:, cv2.CC_STAT_WIDTH].max() == pytest.approx(1500, abs=3)
