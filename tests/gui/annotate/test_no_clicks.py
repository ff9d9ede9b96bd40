import math

import pytest

from pumpire_studio.scenes.scene import create_scene
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.gui.driver import SHIFT
from tests.support import A, stored, wall_scene


@pytest.mark.slow
def test_a_new_scene_is_approved_with_its_tape_and_two_keys(drive, tmp_path):
    clip = SimulatedClip("plain", 3, 24, 400, 225, sticker_mm=40)
    create_scene(folder := tmp_path / "desk", clip.info, clip)
    user = drive(tmp_path)
    assert user.page.sheet.isVisible()
    assert user.guidance.startswith("The stickers were found by machine.")
    user.type(f"{clip.length_m * 1000:.0f} mm")
    user.press("Return")
    user.wait()
    user.press("G")
    saved = stored(folder)
    assert saved.approved
    for name, true in clip.truth(20).items():
        assert saved.label(20, name).origin == "found"
        assert math.dist(saved.position(20, name), true.position) < 0.5


def test_with_no_sticker_of_the_sheet_it_says_so_and_asks_for_a_click(drive, tmp_path):
    user = drive(folder := wall_scene(tmp_path / "s"))
    assert user.guidance.startswith(
        "There is nothing to track yet: no red sticker of the printed sheet was found. Click the centre of sticker A"
    )
    assert (stored(folder).labels, user.page.frame_view.hasFocus()) == ({}, True)


def test_a_click_does_not_wait_for_the_search(drive, tmp_path):
    user = drive()
    user.window.workspace.open(wall_scene(tmp_path / "s"))
    assert user.guidance.startswith("Looking for")
    user.click(A, modifiers=SHIFT)
    assert user.guidance.startswith("Click the centre of sticker B")
