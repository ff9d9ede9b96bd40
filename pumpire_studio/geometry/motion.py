"""The camera's motion through a whole recording. It depends on no label, so it is measured once and kept on disk."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np

from pumpire_studio.core.files import staged_file
from pumpire_studio.core.progress import Progress, counted
from pumpire_studio.geometry.odometry import FEATURES, RelativePose, View, measure_steps
from pumpire_studio.scenes.recording import Recording

_METHOD_VERSION = 3  # raise it when odometry changes, so that caches are measured again
_STEPS_PER_JOB = 8
_MOST_THREADS = 4


@dataclass(frozen=True)
class CameraMotion:
    """Step i leads from frame `numbers[i]` to the next. The other fields stack those of `odometry.RelativePose`."""

    numbers: np.ndarray
    transforms: np.ndarray
    metric: np.ndarray
    flows: np.ndarray
    scene_depths: np.ndarray

    @cached_property
    def places(self) -> dict[int, int]:
        """Each frame's index in `numbers`."""
        return {number: place for place, number in enumerate(self.numbers.tolist())}

    @cached_property
    def poses(self) -> np.ndarray:
        """(frames, 4, 4), from the first camera's coordinates to each one's. They drift, as any odometry does."""
        return np.array(list(accumulate(self.transforms, lambda pose, step: step @ pose, initial=np.eye(4))))

    @cached_property
    def corners(self) -> np.ndarray:
        """How many each step rests on. Among bare walls there are few, and a step may slide along their edges."""
        return np.isfinite(self.flows[:, :, 0, 0]).sum(axis=1)

    @cached_property
    def stretches(self) -> np.ndarray:
        """For each frame, a number that it shares with the frames that metric steps join it to."""
        return np.concatenate([[0], np.cumsum(~self.metric)])


def camera_motion(recording: Recording, progress: Progress) -> CameraMotion:
    key = hashlib.sha256(f"{_METHOD_VERSION} {recording.info.recording_id}".encode()).hexdigest()[:16]
    path = recording.path.parent / "cache" / f"motion-{key}.npz"
    motion = _read(path)
    if motion is None or not motion.places.keys() >= set(recording.numbers):
        motion = _measure(recording, progress)
        with suppress(OSError):  # a read-only scene is measured each time
            path.parent.mkdir(exist_ok=True)
            with staged_file(path) as aside, aside.open("wb") as file:
                np.savez(file, **{field.name: getattr(motion, field.name) for field in fields(motion)})
    return motion


def _read(path: Path) -> CameraMotion | None:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            motion = CameraMotion(**arrays)
        steps = len(motion.numbers) - 1
    except Exception:  # zipfile and numpy have many ways to report damage, and each means the same here
        return None
    shapes = [getattr(motion, field.name).shape for field in fields(motion)]
    return motion if shapes == [(steps + 1,), (steps, 4, 4), (steps,), (steps, FEATURES, 2, 2), (steps,)] else None


def _measure(recording: Recording, progress: Progress) -> CameraMotion:
    def measure_run(numbers: Sequence[int]) -> list[RelativePose]:
        views = (View(recording, number) for number in numbers)
        return list(measure_steps(views, recording.intrinsics))

    numbers = recording.numbers
    runs = [numbers[first : first + _STEPS_PER_JOB + 1] for first in range(0, len(numbers) - 1, _STEPS_PER_JOB)]
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        jobs = [pool.submit(measure_run, run) for run in runs]
        steps = [step for job in counted(jobs, "Following the camera", progress) for step in job.result()]
    finally:
        pool.shutdown(cancel_futures=True)
    return CameraMotion(
        numbers=np.array(numbers),
        transforms=np.reshape([step.transform for step in steps], (-1, 4, 4)),
        metric=np.array([step.metric for step in steps], bool),
        flows=np.reshape([step.flow for step in steps], (-1, FEATURES, 2, 2)),
        scene_depths=np.array([step.scene_depth for step in steps]),
    )
