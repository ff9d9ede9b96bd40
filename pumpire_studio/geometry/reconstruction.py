"""A scene's landmarks and its camera's path, up to scale. It depends on no label, tape reading or sensor depth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.geometry.bundle import Bundle
from pumpire_studio.geometry.motion import camera_motion
from pumpire_studio.geometry.projection import Lens, Observations, Points, Poses, places_in_runs
from pumpire_studio.geometry.store import Kept
from pumpire_studio.scenes.recording import Recording

_FEWEST_FRAMES = 8
_FEWEST_LANDMARKS = 60
_LEAST_POSED = 0.4
_LARGEST_FOCAL_ERROR = 0.05


@dataclass(frozen=True, eq=False)
class Reconstruction(Kept):
    NAME, VERSION = "reconstruction", 2

    matrices: np.ndarray
    """(F, 4, 4), world to camera at the middle row; NaN for a frame that could not be placed."""
    twists: np.ndarray
    lens_error: np.ndarray
    points: np.ndarray
    """(n, 3), in the world's own unit."""
    sigmas: np.ndarray
    strain: np.ndarray
    """The standard deviation of one length against another, beyond what their ends' `sigmas` give."""
    seen: np.ndarray
    """(F, n): where each landmark was found whole."""
    sightings: np.ndarray
    """(m, 2): the pixel for each true entry of `seen`."""

    @cached_property
    def posed(self) -> set[int]:
        return set(self.numbers[np.isfinite(self.matrices[:, 0, 0])].tolist())

    @property
    def is_sound(self) -> bool:
        """A few points, a short part of the take or an unlikely lens can fit the images well and yet be wrong."""
        is_whole = len(self.posed) >= _LEAST_POSED * len(self.numbers)
        return is_whole and len(self.points) >= _FEWEST_LANDMARKS and abs(self.lens_error[0]) < _LARGEST_FOCAL_ERROR

    def bundle(self, stated: Intrinsics, numbers: Sequence[int]) -> Bundle:
        """The frames `numbers`, which must be posed, with the landmarks that each sees."""
        places = [self.places[number] for number in numbers]
        poses = replace(Poses.of_matrices(self.matrices[places]), twists=self.twists[places])
        frames, points = np.nonzero(self.seen[places])
        counts = self.seen.sum(axis=1)
        rows = (np.cumsum(counts) - counts)[places][frames] + places_in_runs(frames)
        seen = Observations(frames, points, self.sightings[rows].astype(float), np.ones(len(rows)))
        return Bundle(Lens(stated, tuple(self.lens_error)), poses, Points.at(self.points, poses.centres[0]), seen)


def reconstruct(recording: Recording, progress: Progress = silent) -> Reconstruction:
    """Takes several seconds the first time, and is then kept with the scene. A weak scene gives one with no points."""
    return Reconstruction.of(recording, _measure, progress)


def _measure(recording: Recording, progress: Progress) -> Reconstruction:
    motion, numbers = camera_motion(recording, progress), np.array(recording.numbers)
    places = np.array([motion.places[number] for number in recording.numbers])
    stretches = motion.stretches[places]
    longest = places[stretches == np.bincount(stretches[stretches >= 0], minlength=1).argmax()]
    matrices, twists = np.full((len(numbers), 4, 4), np.nan), np.zeros((len(numbers), 6))
    refined = None
    if len(longest) >= _FEWEST_FRAMES:
        from pumpire_studio.geometry.refinement.passes import Refinement  # it loads numba

        refined = Refinement(recording, motion, longest, progress).run()
    if refined is None:
        nothing = np.empty((0, 3)), np.empty(0), np.array(0.0), np.empty((len(numbers), 0), bool), np.empty((0, 2))
        return Reconstruction(numbers, matrices, twists, np.array(Lens(recording.intrinsics).error), *nothing)
    bundle, posed = refined.bundle, np.searchsorted(places, refined.places)
    matrices[posed], twists[posed] = bundle.poses.matrices, bundle.poses.twists
    seen = np.zeros((len(numbers), len(bundle.points)), bool)
    seen[posed[bundle.seen.frames], bundle.seen.points] = True
    lens, strain, pixels = np.array(bundle.lens.error), np.array(refined.strain), bundle.seen.pixels.astype(np.float32)
    return Reconstruction(numbers, matrices, twists, lens, bundle.points.places, refined.sigmas, strain, seen, pixels)
