"""Recording a scene from a camera, which runs in a process of its own."""

import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

from pumpire_studio.capture.camera.coverage import CoverageMap
from pumpire_studio.capture.camera.devices import DEFAULT_FRAMES, FPS, Camera, Settings, choose_camera, list_cameras
from pumpire_studio.capture.camera.streaming import Start, Status, Stop
from pumpire_studio.capture.isolation import CLEANUP_PATIENCE_S, IsolatedJob
from pumpire_studio.capture.pairing import frames_missed
from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.core.lengths import format_length
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.scenes.recording import check_room
from pumpire_studio.scenes.scene import UNFINISHED_FILE, Scene, check_new_scene, finish_recording, is_scene

_PATIENCE_S = 5
STARTING_PATIENCE_S = 60  # a camera may need a reset, and Windows fills a new file with zeros


@dataclass(frozen=True)
class Recorded:
    folder: Path
    frames: int
    dropped: int
    interruption: str | None
    """What ended the recording, unless that was its length or a person."""
    covered: bool | None = None
    """Whether the take came near and far, around the stickers and over the image; None if they were not found."""
    true_length_m: float | None = None
    """Only the simulated camera knows it."""

    def __str__(self) -> str:
        if self.interruption:
            return f"{self.interruption} The {self.frames} frames so far are kept in {self.folder}."
        told = f"Recorded {self.frames} frames to {self.folder}, with {self.dropped or 'none'} dropped."
        if self.true_length_m:
            told += f" The simulated stickers are {format_length(round(self.true_length_m, 4))} apart."
        return told


class Recorder:
    """Previews a camera, and makes one recording. Call `poll` often; once `ended`, call `finish`."""

    def __init__(self, camera: Camera, settings: Settings | None = None) -> None:
        if camera.problem:
            raise PumpireError(camera.problem)
        self.camera = camera
        self.folder: Path | None = None
        """Where the recording goes, once it has been started."""
        self.fault: str | None = None
        self.status: Status | None = None
        """The newest that has come."""
        self._child = IsolatedJob(
            "pumpire_studio.capture.camera.streaming:stream_camera", camera, settings or Settings()
        )
        self.pid = self._child.pid
        self._deadline = time.monotonic() + STARTING_PATIENCE_S

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def ended(self) -> bool:
        return self._child.done

    def poll(self, timeout: float = 0) -> Status | None:
        """The newest status, if one has come since the last call."""
        newest = None
        try:
            while not self.ended and (status := self._child.receive(0 if newest else timeout)):
                newest = self.status = status
                starting = self.folder and not status.recorded
                self._deadline = time.monotonic() + (STARTING_PATIENCE_S if starting else _PATIENCE_S)
        except PumpireError as error:
            self.fault = str(error)
        if not self.ended and time.monotonic() > self._deadline:
            self.fault = "The camera's software stopped answering; plug the camera in again."
            self.close()
        return newest

    def apply(self, settings: Settings) -> None:
        self._child.send(settings)

    def start(
        self, folder: Path, frames: int = DEFAULT_FRAMES, until_covered: bool = False, details: Annotation | None = None
    ) -> None:
        """Recording begins as soon as the camera has warmed up."""
        check_place(folder, self.camera, frames)
        self.folder = folder.resolve()
        self._child.send(Start(self.folder, frames, until_covered, details))
        self._deadline = time.monotonic() + STARTING_PATIENCE_S

    def stop(self) -> None:
        self._child.send(Stop())

    def close(self) -> None:
        """Frames that were recorded stay, as a scene that is finished when it is first opened."""
        self._child.close(CLEANUP_PATIENCE_S + 0.5)

    def finish(self, progress: Progress = silent) -> Recorded:
        self.close()
        if not self.folder or not self._has_frames(self.folder):
            raise PumpireError(self.fault or "The recording was stopped before its first frame.")
        finish_recording(self.folder, progress)
        with Scene(self.folder) as scene:
            times = list(scene.recording.timestamps.values())
        dropped = sum(frames_missed(later - earlier, 1 / FPS) for earlier, later in pairwise(times))
        coverage = self.status.preview.coverage if self.status else CoverageMap()
        covered = not coverage.lacking if coverage.ninths else None
        true_length_m = self.status.true_length_m if self.status else None
        return Recorded(self.folder, len(times), dropped, self.fault, covered, true_length_m)

    def _has_frames(self, folder: Path) -> bool:
        """After a fault, a finished scene in the folder is one that somebody else put there first."""
        return (folder / UNFINISHED_FILE).exists() if self.fault else is_scene(folder)


def record_scene(
    scene: Path | str,
    camera: Camera | str | None = None,
    frames: int = DEFAULT_FRAMES,
    settings: Settings | None = None,
    progress: Progress = silent,
    until_covered: bool = False,
) -> Recorded:
    """Record from a camera, given as itself or by serial number; by default, from the only one plugged in.

    Ctrl+C, or a `progress` that cancels, stops early and keeps the frames so far. So does `until_covered`, once the
    take has seen the sheet's stickers from everywhere that guidance asks for.
    """
    folder = Path(scene)
    if not isinstance(camera, Camera):
        check_place(folder, Camera("Any"), frames)
        camera = choose_camera(list_cameras(), camera)
    with Recorder(camera, settings) as recorder:
        recorder.start(folder, frames, until_covered)
        try:
            while not recorder.ended:
                if status := recorder.poll(0.1):
                    progress(_stage(status), status.recorded, frames)
        except KeyboardInterrupt, Cancelled:
            recorder.stop()
            while not recorder.ended:
                recorder.poll(0.1)
        return recorder.finish(progress)


def _stage(status: Status) -> str:
    if status.warming_up:
        return "Warming up"
    return f"Recording at {status.fps:.0f} fps, {status.dropped} dropped. {status.preview.advice.text}."


def check_place(folder: Path, camera: Camera, frames: int) -> None:
    check_new_scene(folder)
    check_room(folder, camera.size, frames)
