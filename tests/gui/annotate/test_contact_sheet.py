import numpy as np
import pytest
from PySide6.QtCore import QRectF

from pumpire_studio.gui.widgets.pictures import crosshaired, to_qimage
from pumpire_studio.review.actions import set_scene
from tests.support import labelled_scene


@pytest.mark.parametrize("extra", ["", "CD"])
def test_the_crops_fill_the_sheet_and_zoom_keeps_the_current_one_in_view(drive, tmp_path, extra):
    set_scene(labelled_scene(tmp_path / "s", [1000] * 64), new_stickers=list(extra))
    user = drive(tmp_path)
    user.press("C", "2", "End")
    sheet = user.page.sheet
    fitted, whole = sheet.tiles(), QRectF(sheet.rect())
    assert all(whole.contains(tile.area) for tile in fitted)
    assert sum(tile.area.width() ** 2 for tile in fitted) > 0.72 * whole.width() * whole.height()
    user.press("+")
    assert sheet.tiles()[127].area.width() > 1.8 * fitted[127].area.width()
    assert whole.contains(sheet.tiles()[127].area)
    user.press("Home")
    assert whole.contains(sheet.tiles()[64].area)
    user.press("R")
    assert sheet.tiles() == fitted


@pytest.mark.parametrize("side", [41, 82])
@pytest.mark.parametrize("ground", [0, 128, 255])
def test_the_crosshair_is_central_and_shows_on_any_ground(side, ground):
    image = crosshaired(to_qimage(np.full((side, side, 3), ground, np.uint8)))
    contrast = np.abs(np.frombuffer(image.constBits(), np.uint8).reshape(side, side, 4)[..., 1].astype(int) - ground)
    assert contrast[side // 2, 0] == contrast[0, side // 2] >= 127
    assert np.array_equal(contrast, contrast[::-1, ::-1])
