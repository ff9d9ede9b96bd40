"""The cameras that can record, real and simulated, and their settings."""

import time
from dataclasses import dataclass
from typing import Self

from pumpire_studio.capture.isolation import IsolatedJob
from pumpire_studio.core.errors import PumpireError

FPS = 30
DEFAULT_FRAMES = 300
MOST_FRAMES_TO_COVER = 900
LONGEST_EXPOSURE_MS = 33.0  # any longer slows the stream
FULL_LASER_MW = 360
NO_CAMERA = "No RealSense camera was found; plug one straight into a USB 3 port."
_SEARCH_PATIENCE_S = 10


@dataclass(frozen=True)
class Camera:
    name: str
    serial: str | None = None
    problem: str | None = None
    """Why it cannot record, and what to do."""
    size: tuple[int, int] = (1280, 720)
    opener: str = "pumpire_studio.capture.camera.realsense:open_camera"
    """Makes a `streaming.Stream` of this camera in a child process, and adds what stops it to an `ExitStack`."""

    def __str__(self) -> str:
        return f"{self.name} ({self.serial})" if self.serial else self.name


SIMULATED_CAMERA = Camera(
    "Simulated camera (not real data)", opener="pumpire_studio.capture.camera.simulated:SimulatedStream"
)


@dataclass(frozen=True)
class Settings:
    exposure_ms: float | None = None
    """The colour camera's; None is automatic. With a fixed one, the gain follows the light until recording begins."""
    laser_mw: int = 150
    """The dot projector's power; 0 turns it off."""

    def __post_init__(self) -> None:
        if self.exposure_ms is not None and not 0.1 <= self.exposure_ms <= LONGEST_EXPOSURE_MS:
            raise PumpireError(f"At {FPS} fps the exposure must be 0.1 to {LONGEST_EXPOSURE_MS:g} ms.")
        if not 0 <= self.laser_mw <= FULL_LASER_MW:
            raise PumpireError(f"The laser's power must be 0 to {FULL_LASER_MW} mW.")


class CameraWatcher:
    """Notices real cameras being plugged in and out."""

    def __init__(self, job: str = "pumpire_studio.capture.camera.discovery:watch_cameras") -> None:
        self._child = IsolatedJob(job)
        self._deadline: float | None = time.monotonic() + _SEARCH_PATIENCE_S

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def poll(self, timeout: float = 0) -> list[Camera] | None:
        """The cameras, the first time and whenever they have changed. Raises once if the SDK cannot look."""
        if self._child.done:
            return None
        if (cameras := self._child.receive(timeout)) is not None:
            self._deadline = None
        elif self._deadline and time.monotonic() > self._deadline:
            self.close()
            raise PumpireError("The RealSense SDK hangs while it looks for cameras; unplug them and try again.")
        return cameras

    def close(self) -> None:
        self._child.close()


def list_cameras() -> list[Camera]:
    """The real cameras that are plugged in now."""
    with CameraWatcher() as watcher:
        while (cameras := watcher.poll(0.1)) is None:
            pass
    return cameras


def choose_camera(cameras: list[Camera], serial: str | None = None) -> Camera:
    if not cameras:
        raise PumpireError(NO_CAMERA)
    listed = ", ".join(map(str, cameras))
    matching = [camera for camera in cameras if serial in (None, camera.serial)]
    if not matching:
        raise PumpireError(f"No camera has the serial number {serial}; plugged in: {listed}.")
    usable = [camera for camera in matching if not camera.problem]
    if len(usable) > 1:
        raise PumpireError(f"Several cameras are plugged in ({listed}); choose one with --camera SERIAL.")
    return (usable or matching)[0]
