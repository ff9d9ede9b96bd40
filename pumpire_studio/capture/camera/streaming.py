"""The loop that previews and records a camera. Runs in a child process, whose parent is a `recorder.Recorder`."""

import pkgutil
import secrets
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Protocol

from pumpire_studio.capture.camera.devices import DEFAULT_FRAMES, FPS, Camera, Settings
from pumpire_studio.capture.camera.guidance import Preview, preview
from pumpire_studio.capture.isolation import Link
from pumpire_studio.capture.pairing import frames_missed
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.scenes.live import LiveScene
from pumpire_studio.scenes.recording import Frame, RecordingInfo
from pumpire_studio.simulation.simulator import SimulatedClip

_PREVIEW_EVERY_S = 0.055  # every other frame


class Stream(Protocol):
    warm_up_frames: int
    least_range_m: float
    """Nearer than this the sensor is blind; 0 if unknown."""

    def apply(self, settings: Settings) -> None: ...

    def describe(self) -> RecordingInfo: ...

    def begin(self, frames: int) -> None:
        """A recording of this many frames starts with the next `read`."""

    def read(self) -> Frame:
        """Waits for the next frame."""


@dataclass(frozen=True)
class Start:
    folder: Path
    frames: int


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Status:
    preview: Preview
    warming_up: bool
    fps: float
    recorded: int
    dropped: int
    """Since the recording began or, before that, since the camera warmed up."""
    least_range_m: float


def stream_camera(link: Link, camera: Camera, settings: Settings) -> None:
    """Send a `Status` many times a second, and obey `Settings`, `Start` and `Stop`, until one recording has ended."""
    stream: Stream = pkgutil.resolve_name(camera.opener)(camera, link.cleanups)
    stream.apply(settings)
    depth_scale = stream.describe().depth_scale
    meter, scene, seen, shown_at = _Meter(), None, 0, 0.0
    with ExitStack() as stack:
        while not scene or scene.count < scene.capacity:
            frame = stream.read()
            seen += 1
            warming_up = seen < stream.warm_up_frames
            meter.count(frame)
            if warming_up:
                meter.dropped = 0  # the SDK's timestamps leap once it has matched the camera's clock to ours
            if scene:
                try:
                    scene.append(frame)
                except OSError as error:
                    raise PumpireError(f"The disk took no more frames ({explain(error).rstrip('.')}).") from None
            if link.idle and time.monotonic() - shown_at > _PREVIEW_EVERY_S:
                shown_at, recorded = time.monotonic(), scene.count if scene else 0
                link.send(
                    Status(
                        preview(frame, depth_scale, stream.least_range_m),
                        warming_up,
                        meter.fps,
                        recorded,
                        meter.dropped,
                        stream.least_range_m,
                    )
                )
            for order in () if warming_up else _waiting_orders(link):
                match order:
                    case Settings() as changed:
                        stream.apply(changed)
                    case Start(folder, frames):
                        scene = stack.enter_context(LiveScene(folder, stream.describe(), frames))
                        stream.begin(frames)
                        meter = _Meter()
                    case Stop():
                        return


def _waiting_orders(link: Link) -> list[object]:
    """Only the last of a run of one kind: a slider sends settings faster than a camera takes them."""
    orders = [link.orders.get() for _ in range(link.orders.qsize())]
    return [list(run)[-1] for _, run in groupby(orders, type)]


class _Meter:
    def __init__(self) -> None:
        self.dropped = 0
        self._arrivals: deque[float] = deque(maxlen=FPS + 1)
        self._timestamp: float | None = None

    def count(self, frame: Frame) -> None:
        if self._timestamp is not None:
            self.dropped += frames_missed(frame.timestamp - self._timestamp, 1 / FPS)
        self._timestamp = frame.timestamp
        self._arrivals.append(time.perf_counter())

    @property
    def fps(self) -> float:
        steps = len(self._arrivals) - 1
        return steps / (self._arrivals[-1] - self._arrivals[0]) if steps else 0


class SimulatedStream:
    """Plays a simulated clip no faster than a camera would. It has no exposure or laser to set."""

    warm_up_frames = 0
    least_range_m = 0.25

    def __init__(self, camera: Camera, cleanups: ExitStack) -> None:
        self._size, self._seed = camera.size, secrets.randbelow(2**31)
        self.begin(DEFAULT_FRAMES)

    def apply(self, settings: Settings) -> None:
        pass

    def describe(self) -> RecordingInfo:
        return self._clip.info

    def begin(self, frames: int) -> None:
        self._clip = SimulatedClip("plain", self._seed, frames, *self._size)
        self._index, self._due = 0, time.monotonic()

    def read(self) -> Frame:
        frame = replace(self._clip.frame(self._index), timestamp=self._index / FPS)
        self._index += 1
        self._due = max(self._due + 1 / FPS, time.monotonic())
        time.sleep(max(self._due - time.monotonic(), 0))
        return frame
