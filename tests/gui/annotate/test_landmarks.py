import re
from threading import Event

import numpy as np
import pytest
from PySide6.QtTest import QTest
from scipy.spatial.transform import Rotation

from pumpire_studio.core.camera import back_project, nearest_pixel
from pumpire_studio.core.masks import Region
from pumpire_studio.gui.annotate.landmarks.map_view import plan_axes
from pumpire_studio.review.actions import set_scene
from pumpire_studio.review.propagation import NeedsClick
from pumpire_studio.review.tracking import track_scene
from tests.gui.driver import LEFT, SHIFT
from tests.support import B, labelled_scene, simulated_scene, stored, wall_scene


def wait_for_landmarks(user):
    user.wait()
    user.qtbot.waitUntil(lambda: not user.page.landmarks.deriving.busy, timeout=120_000)
    return user.page.landmarks


def measured_cm(user):
    return float(re.match(r"([\d.]+) cm ± [\d.]+ mm", user.guidance)[1])


@pytest.mark.slow
def test_two_landmarks_are_measured_in_the_frame_and_from_above(drive, tmp_path):
    clip = simulated_scene(folder := tmp_path / "desk", frames=32, size=(640, 360))
    labelled = track_scene(folder, 0, {name: true.position for name, true in clip.truth(0).items()})
    set_scene(folder, f"{clip.length_m:.4f} m")
    user = drive(folder)
    user.press("Shift+M")
    found, recording = wait_for_landmarks(user).found, user.session.recording
    pixels = found.pixels[0][ends := [np.nanargmin(found.pixels[0, :, 0]), np.nanargmax(found.pixels[0, :, 1])]]
    for pixel in pixels:
        user.click(pixel)
    true = back_project(pixels, clip.exact_depth(0)[*nearest_pixel(pixels).T[::-1]], recording.intrinsics.matrix)
    assert (in_frame := measured_cm(user)) == pytest.approx(100 * np.linalg.norm(true[0] - true[1]), rel=0.02)
    assert stored(folder).labels == labelled.labels

    user.press("Shift+V")
    plot = user.page.map.plot
    for point in (found.poses[20, :3, 3], *found.points[ends[::-1]]):
        QTest.mouseClick(plot.viewport(), LEFT, pos=plot.mapFromScene(user.page.map.on_screen(point)))
    assert user.session.frame == 20
    assert measured_cm(user) == pytest.approx(in_frame, rel=0.2)  # from above, others lie under each

    user.press("L")
    user.type(f"{2 * clip.length_m:.4f} m")
    user.press("Return")
    assert user.page.landmarks.found is None
    assert np.nanmedian(wait_for_landmarks(user).found.depths) == pytest.approx(2 * np.nanmedian(found.depths), 0.01)

    left_half = Region(anchors=dict.fromkeys(range(32), (0, 0, 320, 360)))
    user.session.apply("Mask", lambda annotation: annotation.but(masks=(left_half,)))
    assert np.nanmin(wait_for_landmarks(user).found.pixels[..., 0]) > 320


def test_without_landmarks_it_says_why(drive, tmp_path):
    user = drive(labelled_scene(tmp_path / "s", length_m=None, approved=False))
    user.press("Esc", "Shift+V")
    assert "tape length is typed" in user.page.map.summary.text()
    user.press("L")
    user.type("50")
    user.press("Return")
    wait_for_landmarks(user)
    assert "could not be reconstructed" in user.page.map.summary.text()


def test_an_edit_neither_waits_for_the_reconstruction_nor_starts_it_again(drive, tmp_path, monkeypatch, qtbot):
    starts = []

    def endless(recording, progress):
        starts.append(recording)
        while not Event().wait(0.01):
            progress("Reconstructing", 0, 0)

    monkeypatch.setattr("pumpire_studio.gui.annotate.landmarks.state.reconstruct", endless)
    user = drive(folder := labelled_scene(tmp_path / "s"))
    qtbot.waitUntil(lambda: bool(starts))
    user.press("F", "2")
    user.click((B[0], B[1] + 9), modifiers=SHIFT)
    user.wait()
    assert (stored(folder).position(0, "B")[1], len(starts)) == (B[1] + 9, 1)
    assert user.page.landmarks.reconstructing.busy


def test_the_reconstruction_waits_for_the_search_for_the_stickers(drive, tmp_path, monkeypatch, qtbot):
    events = []

    def search(*arguments):
        Event().wait(0.2)
        events.append("searched")
        raise NeedsClick("none")

    monkeypatch.setattr("pumpire_studio.tracking.scene_tracker.find_sheet_stickers", search)
    monkeypatch.setattr("pumpire_studio.gui.annotate.landmarks.state.reconstruct", lambda *_: events.append("begun"))
    drive(wall_scene(tmp_path / "s"))
    qtbot.waitUntil(lambda: "begun" in events)
    assert events[0] == "searched"


@pytest.mark.parametrize("tilt", [0, 25, 60])
def test_the_plan_is_level_however_far_the_camera_looks_down(tilt):
    poses = np.tile(np.eye(4), (20, 1, 1))
    turns = [(yaw, -tilt) for yaw in np.linspace(-30, 30, 20)]
    poses[:, :3, :3] = Rotation.from_euler("YX", turns, degrees=True).as_matrix()
    poses[3] = np.nan
    assert plan_axes(poses) == pytest.approx(np.array([[1, 0], [0, 0], [0, 1]]), abs=0.07)
