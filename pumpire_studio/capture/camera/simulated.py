"""The simulated camera as a live stream."""

import secrets
import time
from contextlib import ExitStack
from dataclasses import replace

from pumpire_studio.capture.camera.devices import DEFAULT_FRAMES, FPS, Camera, Settings
from pumpire_studio.scenes.recording import Frame, RecordingInfo
from pumpire_studio.simulation.simulator import SimulatedClip

TILT = 0.24  # takes the stickers to the top and the bottom of the image, as guidance asks


class SimulatedStream:
    """Plays a simulated clip no faster than a camera would. It has no exposure or laser to set."""

    warm_up_frames = 0
    least_range_m = 0.25
    behind = False

    def __init__(self, camera: Camera, cleanups: ExitStack) -> None:
        self._size, self._seed = camera.size, secrets.randbelow(2**31)
        self.begin(DEFAULT_FRAMES)

    @property
    def true_length_m(self) -> float:
        return self._clip.length_m

    def apply(self, settings: Settings) -> None:
        pass

    def describe(self) -> RecordingInfo:
        return self._clip.info

    def begin(self, frames: int) -> None:
        self._clip = SimulatedClip("plain", self._seed, frames, *self._size, tilt=TILT)
        self._index, self._due = 0, time.monotonic()

    def read(self) -> Frame:
        frame = replace(self._clip.frame(self._index), timestamp=self._index / FPS)
        self._index += 1
        self._due = max(self._due + 1 / FPS, time.monotonic())
        time.sleep(max(self._due - time.monotonic(), 0))
        return frame
