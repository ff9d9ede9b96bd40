"""From rough poses to landmarks: follow patches, adjust, find every patch in every keyframe, and adjust again."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace
from functools import partial

import cv2
import numpy as np

from pumpire_studio.core.progress import Progress
from pumpire_studio.geometry.bundle import Bundle, Shutter, adjust_on_best, intersect, plausible_cameras, resect
from pumpire_studio.geometry.features import FeatureTracks
from pumpire_studio.geometry.flow import FlowImage, median_nearby, read_ahead
from pumpire_studio.geometry.motion import CameraMotion
from pumpire_studio.geometry.patches import Matches, Patches, Pyramid, View
from pumpire_studio.geometry.projection import Lens, Observations, Poses, Projection, unit
from pumpire_studio.geometry.store import STAGE
from pumpire_studio.scenes.recording import Recording

_FEWEST_KEYFRAMES, _MOST_KEYFRAMES = 64, 120
_KEYFRAME_FLOW = 0.03  # of the image's width
_GRID = 13
_GREY_STEP = 0.5
_FEWEST_PER_FRAME = 12
_FIRST_TREMOR, _LEAST_TREMOR = 2e-3, 1e-4
_DRAWS = 24
_MEDIAN_MISS = 1.18  # standard deviations, in two dimensions

_INLIER_SIGMAS = 4.0
_FEWEST_VIEWS = 6
_LEAST_STATIC, _LEAST_WHOLE, _LEAST_FOUND = 0.85, 0.7, 0.5
_LEAST_PARALLAX = np.radians(4)
_LOOSEST = 0.03  # of a landmark's range
# A patch looks wrong in much the same way from neighbouring views, so that more of them do not average its error away.
_INDEPENDENT_VIEWS = 4


@dataclass(frozen=True)
class Refined:
    places: np.ndarray
    """Of the frames that have a pose, in the camera's motion."""
    bundle: Bundle
    sigmas: np.ndarray
    strain: float


def refine(recording: Recording, motion: CameraMotion, places: np.ndarray, progress: Progress) -> Refined | None:
    """`places` are frames of one stretch. None if they hold too little to go on."""
    numbers, rough = motion.numbers[places], Poses.of_matrices(motion.poses[places])
    keys = _keyframes(motion, places, recording.intrinsics.width)
    total, done = len(places) + len(keys), 0

    def walk(indices: np.ndarray, load: Callable[[np.ndarray], object] = Pyramid) -> Iterator:
        nonlocal done
        for loaded in read_ahead(lambda number: load(recording.grey(number)), numbers[indices].tolist()):
            progress(STAGE, done := done + 1, total)
            yield loaded

    def waiting() -> None:
        progress(STAGE, done, total)

    tracks = FeatureTracks(Lens(recording.intrinsics), rough[keys])
    for frame, (pyramid, image) in enumerate(walk(keys, lambda grey: (Pyramid(grey), FlowImage(grey)))):
        tracks.follow(frame, pyramid, image)
        if frame % 2 == 0:
            depths = motion.depths[places[keys[frame]]]
            tracks.seed(frame, pyramid, depths[np.isfinite(depths[:, 2])])
    patches, bundle = tracks.finish()
    if len(patches) < _FEWEST_PER_FRAME:
        return None

    times = _times(recording, numbers)
    velocities = partial(_velocities, rough, keys, times)
    bundle = _adjusted(bundle.with_shutter(Shutter(velocities(bundle.poses)[keys], 0, _FIRST_TREMOR)), waiting)[0]
    floor = _unmodelled(bundle)
    matches = [_find(patches, bundle, pyramid, bundle.poses[[frame]]) for frame, pyramid in enumerate(walk(keys))]
    pixels, sigmas, whole, mismatch, sought = (np.array(table) for table in zip(*map(astuple, matches), strict=True))
    usual = np.ma.median(np.ma.masked_invalid(mismatch), axis=0).filled(1) + _GREY_STEP
    clear = np.array([frame.in_clear_view(usual) for frame in matches])
    bundle = replace(bundle, seen=Observations.of_table(pixels, np.hypot(sigmas, floor)))
    assert bundle.shutter
    tremor = max(float(bundle.shutter.tremors(bundle.poses).std()) * 1.2, _LEAST_TREMOR)
    shutter = bundle.shutter._replace(velocities=velocities(bundle.poses)[keys], tremor=tremor)
    bundle, core = _adjusted(bundle.with_shutter(shutter), waiting)

    bundle, trusted, local = _trusted(bundle, whole, clear, sought)
    if trusted.sum() < _FEWEST_PER_FRAME:
        return None
    shared, strain = _shared_uncertainty(core, bundle.points.places)
    patches, seen = patches[trusted], [bundle.seen.of_frames(keys)]
    scale = _scale(rough[keys], bundle.poses)
    poses = _carried(rough, keys, bundle.poses, scale)
    assert bundle.shutter
    shutter = bundle.shutter._replace(velocities=velocities(bundle.poses))
    poses.twists[:] = shutter.readout * shutter.velocities
    poses[keys] = bundle.poses
    others = np.setdiff1d(np.arange(len(places)), keys)
    for frame, pyramid in zip(others, walk(others), strict=True):
        own = shutter._replace(velocities=shutter.velocities[[frame]])
        if len(seen[-1]) >= _FEWEST_PER_FRAME:  # the frame before is a better start than the nearest keyframe
            start = _carried(rough[frame - 1 : frame + 1], np.zeros(1, int), poses[[frame - 1]], scale)[1:]
            poses[[frame]] = replace(start, twists=poses.twists[[frame]])
        placed = _locate(patches, bundle, pyramid, poses[[frame]], own, floor, usual[trusted])
        poses[[frame]] = placed.poses
        seen.append(placed.seen.of_frames(np.array([frame])))

    everything = Observations.joined(seen)
    everything = everything[np.argsort(everything.frames, kind="stable")]
    posed = np.bincount(everything.frames, minlength=len(places)) >= _FEWEST_PER_FRAME
    everything = everything[posed[everything.frames]].of_frames(np.cumsum(posed) - 1)
    return Refined(
        places[posed], Bundle(bundle.lens, poses[posed], bundle.points, everything), np.hypot(local, shared), strain
    )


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


def _scale(rough: Poses, refined: Poses) -> float:
    strides = [np.linalg.norm(np.diff(poses.centres, axis=0), axis=1) + 1e-4 for poses in (refined, rough)]
    return float(np.median(strides[0] / strides[1]))


def _carried(rough: Poses, keys: np.ndarray, refined: Poses, scale: float) -> Poses:
    """Each rough pose, moved as its nearest keyframe has been."""
    nearest = np.rint(np.interp(range(len(rough)), keys, range(len(keys)))).astype(int)
    relative = rough.matrices @ np.linalg.inv(rough.matrices[keys[nearest]])
    relative[:, :3, 3] *= scale
    return Poses.of_matrices(relative @ refined.matrices[nearest])


def _velocities(rough: Poses, keys: np.ndarray, times: np.ndarray, refined: Poses) -> np.ndarray:
    """(F, 6): the twist per frame interval, from each frame's two neighbours."""
    matrices = _carried(rough, keys, refined, _scale(rough[keys], refined)).matrices
    rates = np.gradient(matrices, times, axis=0) @ np.linalg.inv(matrices)
    turns = (rates[:, (2, 0, 1), (1, 2, 0)] - rates[:, (1, 2, 0), (2, 0, 1)]) / 2
    return np.column_stack([turns, rates[:, :3, 3]])


def _adjusted(bundle: Bundle, waiting: Callable[[], None]) -> tuple[Bundle, Bundle]:
    """Twice, since a first adjustment shows which tracks are the best."""
    return adjust_on_best(adjust_on_best(bundle, 5, _GRID, waiting)[0], 5, _GRID, waiting)


def _unmodelled(bundle: Bundle) -> float:
    """The pixels of error that no patch's own match shows: compression, shake within a frame, a lens's oddities."""
    excess = np.square(bundle.residuals).sum(axis=1) / _MEDIAN_MISS**2 - bundle.seen.sigmas**2
    return float(np.sqrt(max(np.median(excess), 0)))


def _find(patches: Patches, bundle: Bundle, pyramid: Pyramid, pose: Poses, rows: slice = slice(None)) -> Matches:
    points = bundle.points[rows]
    guesses = Projection.into(bundle.lens, pose, points, 0).pixels
    return patches.match(View(pyramid, bundle.lens, pose, bundle.poses), np.arange(len(patches))[rows], points, guesses)


def _locate(
    patches: Patches, bundle: Bundle, pyramid: Pyramid, pose: Poses, shutter: Shutter, floor: float, usual: np.ndarray
) -> Bundle:
    """A frame between keyframes: posed by a few landmarks, and then searched for all."""
    for rows in (slice(None, None, len(patches) // 500 + 1), slice(None)):
        matches = _find(patches, bundle, pyramid, pose, rows)
        sigmas = np.where(matches.in_clear_view(usual[rows]), np.hypot(matches.sigmas, floor), np.nan)
        seen = Observations.of_table(matches.pixels[None], sigmas[None])
        placed = resect(Bundle(bundle.lens, pose, bundle.points[rows], seen, shutter), (5, 1))
        pose = placed.poses
    return replace(placed, seen=seen[placed.misses < _INLIER_SIGMAS])


def _trusted(
    bundle: Bundle, whole: np.ndarray, clear: np.ndarray, sought: np.ndarray
) -> tuple[Bundle, np.ndarray, np.ndarray]:
    """The landmarks that are static, flat, well inside their outlines and seen from well apart, in their good views.

    Also which they are, and each one's own standard deviation along its least certain direction.
    """
    seen, count = bundle.seen, len(bundle.points)
    inlier, is_whole = bundle.misses < _INLIER_SIGMAS, whole[seen.frames, seen.points]
    found, wholes, fitting = (np.bincount(seen.points, kind, count) for kind in (None, is_whole, inlier & is_whole))
    bundle, information = intersect(replace(bundle, seen=seen[inlier & clear[seen.frames, seen.points]]), (1, 1))
    seen, places = bundle.seen, bundle.points.places
    views = np.bincount(seen.points, minlength=count)

    rays = unit(places[seen.points] - bundle.poses.centres[seen.frames])
    mean_ray = np.transpose([np.bincount(seen.points, axis, count) for axis in rays.T]) / np.maximum(views, 1)[:, None]
    parallax = np.sqrt(12 * np.maximum(1 - np.square(mean_ray).sum(axis=1), 0))  # the span of evenly spread views
    scatter = (np.bincount(seen.points, bundle.misses**2, count) + 4) / np.maximum(2 * views + 1, 1)
    variances = np.linalg.eigvalsh(bundle.points.covariances(information))[:, -1]
    sigmas = np.sqrt(variances * scatter * np.maximum(views / _INDEPENDENT_VIEWS, 1))

    trusted = (views >= _FEWEST_VIEWS) & (fitting >= _LEAST_STATIC * wholes) & (wholes >= _LEAST_WHOLE * found)
    trusted &= (found >= _LEAST_FOUND * sought.sum(axis=0)) & (parallax > _LEAST_PARALLAX)
    trusted &= sigmas * bundle.points.nearness < _LOOSEST
    return replace(bundle, points=bundle.points[trusted], seen=seen.of_points(trusted)), trusted, sigmas[trusted]


def _shared_uncertainty(core: Bundle, places: np.ndarray) -> tuple[np.ndarray, float]:
    """How far the cameras' own uncertainty could bend the scene: at each of `places`, and as a share of any length."""
    own, near = core.points.places, core.points.nearness >= np.median(core.points.nearness)
    shifts = []
    for drawn in plausible_cameras(core, _DRAWS):
        bent = drawn.points.places
        similarity, scale = cv2.estimateAffine3D(bent[near], own[near], force_rotation=True)
        shifts.append(np.linalg.norm(scale * bent @ similarity[:, :3].T + similarity[:, 3] - own, axis=1))
    views = len(core.seen) / len(core.points)
    scatter = float(np.median(core.misses)) / _MEDIAN_MISS * np.sqrt(max(views / _INDEPENDENT_VIEWS, 1))
    shared = scatter * np.sqrt(np.mean(np.square(shifts), axis=0))
    extent = np.linalg.norm(own[near] - own[near].mean(axis=0), axis=1)
    return median_nearby(places, own, shared), float(np.median(shared[near]) / np.median(extent))
