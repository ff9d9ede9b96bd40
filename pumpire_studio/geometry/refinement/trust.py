"""Which patches deserve to be landmarks, and how sure each one is."""

from dataclasses import replace

import cv2
import numpy as np

from pumpire_studio.geometry.bundle import Bundle, intersect, plausible_cameras
from pumpire_studio.geometry.flow import median_nearby
from pumpire_studio.geometry.projection import unit
from pumpire_studio.geometry.refinement.patches import Matches, Patches

INLIER_SIGMAS = 4.0
_MEDIAN_MISS = 1.18  # standard deviations, in two dimensions
_FEWEST_VIEWS = 6
_LEAST_STATIC, _LEAST_WHOLE, _LEAST_FOUND = 0.85, 0.7, 0.5
_LEAST_PARALLAX = np.radians(4)
_LOOSEST = 0.03  # of a landmark's range
_NEIGHBOURHOOD, _DEPTH_EDGE = 0.04, 0.04  # of the image's width, and of the depth
_EDGE_FRAMES, _MOST_BESIDE_EDGES = 16, 0.2
_DRAWS = 24
# A patch looks wrong in much the same way from neighbouring views, so that more of them do not average its error away.
_INDEPENDENT_VIEWS = 4


def unmodelled_error(bundle: Bundle) -> float:
    """The pixels of error that no patch's own match shows: compression, shake within a frame, a lens's oddities."""
    excess = np.square(bundle.residuals).sum(axis=1) / _MEDIAN_MISS**2 - bundle.seen.sigmas**2
    return float(np.sqrt(max(np.median(excess), 0)))


def trusted_landmarks(
    bundle: Bundle, patches: Patches, matches: list[Matches], clear: np.ndarray
) -> tuple[Bundle, np.ndarray, np.ndarray]:
    """Those that are static, flat, well inside their outlines and seen from well apart, in their `clear` views.

    Also which they are, and each one's own standard deviation along its least certain direction.
    """
    seen, count = bundle.seen, len(bundle.points)
    inlier = bundle.misses < INLIER_SIGMAS
    is_whole = np.array([frame.is_whole for frame in matches])[seen.frames, seen.points]
    found, wholes, fitting = (np.bincount(seen.points, kind, count) for kind in (None, is_whole, inlier & is_whole))
    sought = sum(frame.was_sought.astype(int) for frame in matches)
    bundle, information = intersect(replace(bundle, seen=seen[inlier & clear[seen.frames, seen.points]]), (1, 1))

    views = np.bincount(bundle.seen.points, minlength=count)
    scatter = (np.bincount(bundle.seen.points, bundle.misses**2, count) + 4) / (2 * views + 1)
    variances = np.linalg.eigvalsh(bundle.points.covariances(information))[:, -1]
    sigmas = np.sqrt(variances * scatter * np.maximum(views / _INDEPENDENT_VIEWS, 1))

    placed = (views >= _FEWEST_VIEWS) & (fitting >= _LEAST_STATIC * wholes) & (found >= _LEAST_FOUND * sought)
    placed &= (_parallax(bundle, views) > _LEAST_PARALLAX) & (sigmas * bundle.points.nearness < _LOOSEST)
    beside_edges = _beside_edges(bundle, patches.normals(bundle.lens, bundle.poses), placed)
    trusted = placed & patches.is_centred & (wholes >= _LEAST_WHOLE * found) & (beside_edges <= _MOST_BESIDE_EDGES)
    return replace(bundle, points=bundle.points[trusted], seen=bundle.seen.of_points(trusted)), trusted, sigmas[trusted]


def _parallax(bundle: Bundle, views: np.ndarray) -> np.ndarray:
    """The angle that each point's views would span, were they spread evenly."""
    seen = bundle.seen
    rays = unit(bundle.points.places[seen.points] - bundle.poses.centres[seen.frames])
    mean_rays = np.array([np.bincount(seen.points, axis, len(views)) for axis in rays.T]) / np.maximum(views, 1)
    return np.sqrt(12 * np.maximum(1 - np.square(mean_rays).sum(axis=0), 0))


def _beside_edges(bundle: Bundle, normals: np.ndarray, placed: np.ndarray) -> np.ndarray:
    """The share of each point's views that show something well behind its plane close by.

    Such a point may be a gap in foliage: against a plain background, a gap looks just like a mark.
    """
    places, beside, views = bundle.points.places, np.zeros(len(placed)), np.zeros(len(placed))
    for frame in range(0, len(bundle.poses), len(bundle.poses) // _EDGE_FRAMES + 1):
        seen = bundle.seen[(bundle.seen.frames == frame) & placed[bundle.seen.points]]
        pixels = (seen.pixels / (_NEIGHBOURHOOD * bundle.lens.stated.width)).astype(np.float32)
        own, other = np.nonzero((np.abs(pixels[:, :1] - pixels[:, 0]) < 1) & (np.abs(pixels[:, 1:] - pixels[:, 1]) < 1))
        own, other, centre = seen.points[own], seen.points[other], bundle.poses.centres[frame]
        reaches = [((places[each] - centre) * normals[own]).sum(axis=1) for each in (other, own)]
        beside[own[reaches[0] > (1 + _DEPTH_EDGE) * reaches[1]]] += 1
        views[seen.points] += 1
    return beside / np.maximum(views, 1)


def shared_uncertainty(core: Bundle, places: np.ndarray) -> tuple[np.ndarray, float]:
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
