"""A whole take for the software camera to film, there and back, with depth as its depth camera would see it."""

from pathlib import Path

import numpy as np

from pumpire_studio.capture.aligning import Aligner
from pumpire_studio.capture.camera.simulated import TILT
from pumpire_studio.scenes.recording import Frame
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.capture.footage import Footage
from tests.capture.software_camera import SoftwareCamera, lens

_BEYOND_THE_COLOUR_IMAGE_MM = 3000


class Tour(Footage):
    """Rendered once, into the home folder, since no computer renders it as fast as a camera films."""

    def __init__(self, size):
        frames, sticker_mm = (256, 20) if size[0] >= 1280 else (96, 40)
        self.clip = SimulatedClip("plain", 1, frames, *size, sticker_mm=sticker_mm, tilt=TILT)
        color_lens, true = lens(*size, 1), self.clip.info.intrinsics
        color_lens.fx, color_lens.fy, color_lens.ppx, color_lens.ppy = true.fx, true.fy, true.cx, true.cy
        self.camera = SoftwareCamera(size, color_lens=color_lens)
        file = Path.home() / f"tour-{size[0]}.npy"
        if not file.exists():
            self._render(file, size)
        self._frames = np.load(file, mmap_mode="r")

    def frame(self, number):
        last = len(self._frames) - 1
        return Frame(*self._frames[last - abs(number % (2 * last) - last)])

    def _render(self, file, size):
        depth, color = self.camera.depth.profile, self.camera.color.profile
        backwards = Aligner(depth.get_intrinsics(), color.get_intrinsics(), color.get_extrinsics_to(depth), 0.001)
        layout = np.dtype([("color", "u1", (*size[::-1], 3)), ("depth", "<u2", size[::-1])])
        stored = np.lib.format.open_memmap(file, "w+", layout, (len(self.clip),))
        for index, frame in enumerate(self.clip):
            raw = backwards.align(frame.depth)
            stored[index] = frame.color, np.where(raw, raw, _BEYOND_THE_COLOUR_IMAGE_MM)
        stored.flush()
