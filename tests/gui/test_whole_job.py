import json

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from pumpire_studio.gui.transfer.export_dialog import ExportDialog
from pumpire_studio.gui.transfer.import_dialog import ImportDialog
from pumpire_studio.review.actions import approve_scene, set_scene
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import create_scene
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.clips import plain_folder
from tests.gui.driver import LEFT, PLAIN, SHIFT
from tests.support import CAMERA


def export_and_score(user):
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    user.qtbot.waitUntil(lambda: dialog.summary.text().startswith("Ready"))
    user.push(dialog.export_button)
    scores = user.window.commands.scores
    user.qtbot.waitUntil(lambda: scores.board is not None, timeout=60_000)
    assert scores.isVisible()
    return scores


def test_from_dropped_frames_to_scores_by_clicks_and_keys(drive, tmp_path, qtbot):
    clip = SimulatedClip("plain", 5, 80, 480, 270)
    (tmp_path / "work").mkdir()
    user, dropped = drive(tmp_path / "work"), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(plain_folder(tmp_path / "desk", clip))])
    user.window.dropEvent(QDropEvent(QPointF(600, 300), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
    user.push(user.dialog(ImportDialog).go)
    qtbot.waitUntil(lambda: user.session.is_open, timeout=60_000)
    user.activate()
    user.press("Shift+Right")
    for true in clip.truth(user.session.frame).values():
        user.click(np.round(true.position))
    user.type(f"{clip.length_m * 1000:.0f}mm")
    user.press("Return")
    user.push(user.page.inspector.tags["indoor"])
    user.wait()
    user.press("G")
    scores = export_and_score(user)

    assert scores.board.splits["normal"]["sensor"].metrics["re"] < 0.01
    released = json.loads((scores.release / "scenes" / "desk" / "scene.json").read_bytes())
    assert (len(released["frames"]), released["environment"]) == (64, "indoor")
    for frame in released["frames"]:
        for name, true in clip.truth(frame["source_frame"]).items():
            assert frame["points"][name] == pytest.approx(true.position, abs=0.4)
    scores.frame_requested.emit("desk", 41)
    assert (user.page.frame_view.isVisible(), user.session.frame) == (True, 41)


def test_the_pixel_origin_holds_from_the_click_to_the_score(drive, tmp_path):
    """Only the two pixels that the clicks round to have any depth."""
    depth = np.zeros((48, 64), np.uint16)
    depth[0, 0] = depth[21, 41] = 2000
    info = RecordingInfo(intrinsics=CAMERA, depth_scale=0.001, device=Device(name="Test camera"))
    create_scene(folder := tmp_path / "work" / "s", info, [Frame(np.zeros((48, 64, 3), np.uint8), depth)] * 10)
    user = drive(folder)
    for frame in range(10):
        user.session.show("frame")
        for sticker, point in (("A", (-0.4, 0.49)), ("B", (40.51, 21.49))):
            user.session.go_to(frame, sticker)
            user.click(point, modifiers=SHIFT)
    user.wait()
    length = float(np.hypot(40.91, 21) * 2 / 80)
    set_scene(folder, f"{length:.6f} m")
    approve_scene(folder)
    scores = export_and_score(user)
    released = json.loads((scores.release / "scenes" / "s" / "scene.json").read_bytes())
    assert [frame["points"] for frame in released["frames"]] == [{"A": [-0.4, 0.49], "B": [40.51, 21.49]}] * 10
    metrics = scores.board.splits["all"]["sensor"].metrics
    assert (metrics["ae"], metrics["coverage"]) == (pytest.approx(0, abs=1e-6), 1)
