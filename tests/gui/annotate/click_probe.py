"""Finds a spot on the painted screen, clicks it, and prints how far the label lands from the spot's true place."""

import math
import sys
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.workspace.main_window import MainWindow
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import create_scene
from tests.gui.driver import SHIFT, drag
from tests.support import CAMERA


def spot_on_screen(widget):
    image = widget.grab().toImage()
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4).astype(float)
    redness = np.clip(pixels[..., 2] - pixels[..., 1], 0, None)
    rows, columns = np.indices(redness.shape) + 0.5
    return QPointF(np.average(columns, weights=redness), np.average(rows, weights=redness)) / image.devicePixelRatio()


app, preferences = QApplication([]), Preferences()
preferences["loupe"] = False
for camera in (CAMERA, CAMERA.but(width=1280, height=720)):
    spot, size = (camera.width * 0.52 + 0.07, camera.height * 0.47), (camera.height, camera.width)
    rows, columns = np.indices(size)
    color = np.zeros((*size, 3), np.uint8)
    color[..., 0] = np.rint(255 * np.exp(-((columns - spot[0]) ** 2 + (rows - spot[1]) ** 2) / 4))
    folder = Path(sys.argv[1], str(camera.width))
    info = RecordingInfo(intrinsics=camera, depth_scale=0.001, device=Device(name="Test camera"))
    create_scene(folder, info, [Frame(color, np.zeros(size, np.uint16))])
    window = MainWindow(preferences)
    window.resize(1366, 768)
    window.show()
    window.workspace.open(folder)
    app.processEvents()
    view = window.page.frame_view
    for _ in range(8):
        on_screen = spot_on_screen(view)
        drag(view, on_screen, modifiers=SHIFT)
        print(
            view.devicePixelRatioF(), view.viewport.scale, math.dist(window.session.annotation.position(0, "A"), spot)
        )
        window.session.undo()
        view.zoom(1.9, on_screen)
    window.close()
