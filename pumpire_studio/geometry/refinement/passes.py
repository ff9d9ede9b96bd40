"""From rough poses to landmarks: follow patches, adjust, find every patch in every keyframe, and adjust again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pumpire_studio.core.progress import Progress
from pumpire_studio.geometry.bundle import Bundle, Shutter, adjust_on_best, resect
from pumpire_studio.geometry.flow import FlowImage, read_ahead
from pumpire_studio.geometry.motion import CameraMotion
from pumpire_studio.geometry.projection import Lens, Observations, Poses, Projection
from pumpire_studio.geometry.refinement.features import FeatureTracks
from pumpire_studio.geometry.refinement.patches import Matches, Patches, Pyramid, View
from pumpire_studio.geometry.refinement.trust import (
    INLIER_SIGMAS,
    shared_uncertainty,
    trusted_landmarks,
    unmodelled_error,
)
from pumpire_studio.geometry.store import STAGE
from pumpire_studio.scenes.recording import Recording

_FEWEST_KEYFRAMES, _MOST_KEYFRAMES = 64, 120
_KEYFRAME_FLOW = 0.03  # of the image's width
_GRID = 13
_FEWEST_POINTS = 12
_POINTS_TO_POSE = 400
_FIRST_TREMOR, _LEAST_TREMOR = 2e-3, 1e-4
_GREY_STEP = 0.5


@dataclass(frozen=True)
class Refined:
    places: np.ndarray
    """Of the frames that have a pose, in the camera's motion."""
    bundle: Bundle
    sigmas: np.ndarray
    strain: float


class Refinement:
    """Of the frames at `places` in the camera's motion, which must share a stretch."""

    def __init__(self, recording: Recording, motion: CameraMotion, places: np.ndarray, progress: Progress) -> None:
        self._recording, self._motion, self._places, self._progress = recording, motion, places, progress
        self._rough = Poses.of_matrices(motion.poses[places])
        self._keys = _keyframes(motion, places, recording.intrinsics.width)
        self._done = 0

    def run(self) -> Refined | None:
        """None if the images hold too little to go on."""
        patches, bundle = self._follow()
        if len(patches) < _FEWEST_POINTS:
            return None
        bundle, _ = self._adjust(bundle, Shutter(self._velocities(bundle.poses)[self._keys], 0, _FIRST_TREMOR))
        floor = unmodelled_error(bundle)

        matches = [_find(patches, bundle, Pyramid(grey), bundle.poses[[key]]) for key, grey in self._walk(self._keys)]
        sigmas = np.hypot([frame.sigmas for frame in matches], floor)
        bundle = replace(bundle, seen=Observations.of_table(np.array([frame.pixels for frame in matches]), sigmas))
        assert bundle.shutter
        tremor = max(float(bundle.shutter.tremors(bundle.poses).std()) * 1.2, _LEAST_TREMOR)
        shutter = Shutter(self._velocities(bundle.poses)[self._keys], bundle.shutter.readout, tremor)
        bundle, core = self._adjust(bundle, shutter)

        mismatches = np.ma.masked_invalid([frame.central_mismatch for frame in matches])
        usual = np.ma.median(mismatches, axis=0).filled(1) + _GREY_STEP
        clear = np.array([frame.in_clear_view(usual) for frame in matches])
        bundle, trusted, own = trusted_landmarks(bundle, patches, matches, clear)
        if trusted.sum() < _FEWEST_POINTS:
            return None
        shared, strain = shared_uncertainty(core, bundle.points.places)
        bundle = self._fill_in(bundle, patches[trusted], floor, usual[trusted])
        posed = np.bincount(bundle.seen.frames, minlength=len(bundle.poses)) >= _FEWEST_POINTS
        seen = bundle.seen[posed[bundle.seen.frames]].of_frames(np.cumsum(posed) - 1)
        bundle = replace(bundle, poses=bundle.poses[posed], seen=seen)
        return Refined(self._places[posed], bundle, np.hypot(own, shared), strain)

    def _walk(self, frames: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        numbers = self._motion.numbers[self._places[frames]].tolist()
        for index, grey in enumerate(read_ahead(self._recording.grey, numbers)):
            self._done += 1
            self._report()
            yield index, grey

    def _report(self) -> None:
        self._progress(STAGE, self._done, len(self._places) + len(self._keys))

    def _follow(self) -> tuple[Patches, Bundle]:
        tracks = FeatureTracks(Lens(self._recording.intrinsics), self._rough[self._keys])
        for key, grey in self._walk(self._keys):
            tracks.follow(key, pyramid := Pyramid(grey), FlowImage(grey))
            if key % 2 == 0:
                depths = self._motion.depths[self._places[self._keys[key]]]
                tracks.seed(key, pyramid, depths[np.isfinite(depths[:, 2])])
        return tracks.finish()

    def _adjust(self, bundle: Bundle, shutter: Shutter) -> tuple[Bundle, Bundle]:
        """Twice, since a first adjustment shows which tracks are the best."""
        bundle, _ = adjust_on_best(bundle.with_shutter(shutter), 5, _GRID, self._report)
        return adjust_on_best(bundle, 5, _GRID, self._report)

    def _fill_in(self, keyframes: Bundle, patches: Patches, floor: float, usual: np.ndarray) -> Bundle:
        """With the frames between the keyframes too. Each is posed by a few landmarks, and then searched for all."""
        assert keyframes.shutter
        shutter = keyframes.shutter._replace(velocities=self._velocities(keyframes.poses))
        poses = replace(self._carried(keyframes.poses), twists=shutter.readout * shutter.velocities)
        poses[self._keys] = keyframes.poses
        views, scale = [keyframes.seen.of_frames(self._keys)], self._scale(keyframes.poses)
        between = np.setdiff1d(np.arange(len(poses)), self._keys)
        for index, grey in self._walk(between):
            frame, pyramid = int(between[index]), Pyramid(grey)
            pose, own = poses[[frame]], shutter._replace(velocities=shutter.velocities[[frame]])
            if len(views[-1]) >= _FEWEST_POINTS:  # the frame before is a better start than the nearest keyframe
                start = _moved_with(self._rough[[frame]], self._rough[[frame - 1]], poses[[frame - 1]], scale)
                pose = replace(start, twists=pose.twists)
            for rows in (slice(None, None, len(patches) // _POINTS_TO_POSE + 1), slice(None)):
                matches = _find(patches, keyframes, pyramid, pose, rows)
                sigmas = np.where(matches.in_clear_view(usual[rows]), np.hypot(matches.sigmas, floor), np.nan)
                seen = Observations.of_table(matches.pixels[None], sigmas[None])
                placed = resect(Bundle(keyframes.lens, pose, keyframes.points[rows], seen, own), (5, 1))
                pose = placed.poses
            poses[[frame]] = pose
            views.append(seen[placed.misses < INLIER_SIGMAS].of_frames(np.array([frame])))
        seen = Observations.joined(views)
        return Bundle(keyframes.lens, poses, keyframes.points, seen[np.argsort(seen.frames, kind="stable")])

    def _scale(self, keyframes: Poses) -> float:
        """Of the refined world against the rough one."""
        own, rough = (np.diff(poses.centres, axis=0) for poses in (keyframes, self._rough[self._keys]))
        return float(np.median((np.linalg.norm(own, axis=1) + 1e-4) / (np.linalg.norm(rough, axis=1) + 1e-4)))

    def _carried(self, keyframes: Poses) -> Poses:
        """Every rough pose, moved as its nearest keyframe has been."""
        nearest = np.rint(np.interp(range(len(self._rough)), self._keys, range(len(self._keys)))).astype(int)
        return _moved_with(self._rough, self._rough[self._keys[nearest]], keyframes[nearest], self._scale(keyframes))

    def _velocities(self, keyframes: Poses) -> np.ndarray:
        """(F, 6): the twist per frame interval, from each frame's two neighbours."""
        matrices = self._carried(keyframes).matrices
        times = _times(self._recording, self._motion.numbers[self._places])
        rates = np.gradient(matrices, times, axis=0) @ np.linalg.inv(matrices)
        turns = (rates[:, (2, 0, 1), (1, 2, 0)] - rates[:, (1, 2, 0), (2, 0, 1)]) / 2
        return np.column_stack([turns, rates[:, :3, 3]])


def _moved_with(rough: Poses, rough_anchors: Poses, anchors: Poses, scale: float) -> Poses:
    relative = rough.matrices @ np.linalg.inv(rough_anchors.matrices)
    relative[:, :3, 3] *= scale
    return Poses.of_matrices(relative @ anchors.matrices)


def _keyframes(motion: CameraMotion, places: np.ndarray, width: int) -> np.ndarray:
    """Spread evenly over how far the image has moved."""
    flows = motion.flows[places[0] : places[-1]]
    lengths = np.linalg.norm(flows[:, :, 1] - flows[:, :, 0], axis=2)
    steps = np.nansum(lengths, axis=1) / np.maximum(np.isfinite(lengths).sum(axis=1), 1) / width + 1e-4
    travel = np.concatenate([[0], np.cumsum(steps)])[places - places[0]]
    count = int(np.clip(travel[-1] / _KEYFRAME_FLOW, _FEWEST_KEYFRAMES, _MOST_KEYFRAMES))
    if count >= len(places):
        return np.arange(len(places))
    return np.unique(np.rint(np.interp(np.linspace(0, travel[-1], count), travel, range(len(places)))).astype(int))


def _times(recording: Recording, numbers: np.ndarray) -> np.ndarray:
    """In frame intervals. The clock shows where the camera dropped frames."""
    seconds = np.array([recording.timestamps[number] for number in numbers.tolist()])
    if not (np.diff(seconds) > 0).all():
        return numbers.astype(float)
    return (seconds - seconds[0]) / np.median(np.diff(seconds) / np.diff(numbers))


def _find(patches: Patches, bundle: Bundle, pyramid: Pyramid, pose: Poses, rows: slice = slice(None)) -> Matches:
    points = bundle.points[rows]
    guesses = Projection.into(bundle.lens, pose, points, 0).pixels
    return patches.match(View(pyramid, bundle.lens, pose, bundle.poses), np.arange(len(patches))[rows], points, guesses)
