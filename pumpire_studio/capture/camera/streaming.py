"""The loop that previews and records a camera. Runs in a child process, whose parent is a `recorder.Recorder`."""

import pkgutil
import threading
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Protocol

from pumpire_studio.capture.camera.devices import FPS, Camera, Settings
from pumpire_studio.capture.camera.guidance import Advice, Guide, Preview, reduced
from pumpire_studio.capture.isolation import Link
from pumpire_studio.capture.pairing import frames_missed
from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.scenes.choice import CHOSEN_FRAMES
from pumpire_studio.scenes.live import LiveScene
from pumpire_studio.scenes.recording import Frame, RecordingInfo

_FRAMES_PER_LOOK = 2
_FRAMES_PER_LOOK_WHEN_BEHIND = 15  # the parent takes a long silence for a hang


class Stream(Protocol):
    warm_up_frames: int
    least_range_m: float
    """Nearer than this the sensor is blind."""

    @property
    def true_length_m(self) -> float | None: ...

    @property
    def behind(self) -> bool:
        """Whether frames are piling up unread."""

    def apply(self, settings: Settings) -> None: ...

    def describe(self) -> RecordingInfo: ...

    def begin(self, frames: int) -> None:
        """A recording of at most this many frames starts with the next `read`."""

    def read(self) -> Frame:
        """Waits for the next frame."""


@dataclass(frozen=True)
class Start:
    folder: Path
    frames: int
    until_covered: bool
    details: Annotation | None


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
    true_length_m: float | None


def open_stream(link: Link, camera: Camera, settings: Settings) -> Stream:
    stream: Stream = pkgutil.resolve_name(camera.opener)(camera, link.cleanups)
    stream.apply(settings)
    return stream


def stream_camera(link: Link, camera: Camera, settings: Settings) -> None:
    """Send a `Status` many times a second, and obey `Settings`, `Start` and `Stop`, until one recording has ended."""
    stream = open_stream(link, camera, settings)
    lookout = _Lookout(link, stream)
    meter, scene, until_covered, seen = Meter(), None, False, 0
    with ExitStack() as stack:
        stack.callback(lookout.wait)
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
                if until_covered and lookout.covered and scene.count >= CHOSEN_FRAMES:
                    return
            lookout.offer(frame, seen, warming_up, meter, scene.count if scene else 0)
            for order in () if warming_up else _waiting_orders(link):
                match order:
                    case Settings() as changed:
                        stream.apply(changed)
                    case Start(folder, frames, until_covered, details):
                        scene = stack.enter_context(LiveScene(folder, stream.describe(), frames, details))
                        stream.begin(frames)
                        meter = Meter()
                    case Stop():
                        return


def _waiting_orders(link: Link) -> list[object]:
    """Only the last of a run of one kind: a slider sends settings faster than a camera takes them."""
    orders = [link.orders.get() for _ in range(link.orders.qsize())]
    return [list(run)[-1] for _, run in groupby(orders, type)]


class Meter:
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


class _Lookout:
    """Guidance on a thread of its own, which skips frames so that the recording never waits for it."""

    def __init__(self, link: Link, stream: Stream) -> None:
        self.covered = False
        self._link, self._stream = link, stream
        info = stream.describe()
        self._guide, self._depth_scale = Guide(info, stream.least_range_m), info.depth_scale
        self._looking: threading.Thread | None = None
        self._looked_at = -_FRAMES_PER_LOOK_WHEN_BEHIND

    def offer(self, frame: Frame, seen: int, warming_up: bool, meter: Meter, recorded: int) -> None:
        stream = self._stream
        due = seen - self._looked_at >= (_FRAMES_PER_LOOK_WHEN_BEHIND if stream.behind else _FRAMES_PER_LOOK)
        if due and self._link.idle and not (self._looking and self._looking.is_alive()):
            figures = (warming_up, meter.fps, recorded, meter.dropped, stream.least_range_m, stream.true_length_m)
            look = partial(self._look, frame, seen / FPS, recorded > 0)
            self._looked_at = seen
            self._looking = threading.Thread(target=lambda: self._link.send(Status(look(), *figures)), daemon=True)
            self._looking.start()

    def wait(self) -> None:
        """So that the parent has the last status before it hears of the end."""
        if self._looking:
            self._looking.join()

    def _look(self, frame: Frame, time_s: float, recording: bool) -> Preview:
        try:
            preview = self._guide.look(frame, time_s, recording)
        except Exception as error:  # a bug here must not cost a take
            return Preview(*reduced(frame, self._depth_scale), Advice("No guidance", f"It failed with {error!r}."))
        self.covered = not preview.coverage.lacking
        return preview
