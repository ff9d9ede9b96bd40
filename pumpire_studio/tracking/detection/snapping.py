"""Finding the disc under a click, knowing neither its size nor its colour."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from pumpire_studio.core.camera import Point
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.discs import DIRECTIONS, LARGEST_RADIUS, SMALLEST_RADIUS, Disc, Window, fit_disc

_COLOUR_TOLERANCES = (14, 24, 38, 56, 80, 115)
_CLICK_SLIP_PX, _SPECK_PX = 0.7, 3.0

_Ellipse = tuple[np.ndarray, np.ndarray]
"""Its centre and axes."""


def snap(recording: Recording, frame: int, point: Point) -> Point | None:
    """The centre of the disc under `point`, or None if there is none."""
    disc = disc_under(recording, frame, point)
    return (round(float(disc.centre[0]), 3), round(float(disc.centre[1]), 3)) if disc else None


def disc_under(recording: Recording, frame: int, point: Point) -> Disc | None:
    if not recording.intrinsics.contains(point):
        return None
    click = np.array(point, float)
    window = Window.of_frame(recording, frame, click, 1.6 * LARGEST_RADIUS)
    seeds = click + 1.5 * np.vstack([[0, 0], DIRECTIONS[::8]])
    # The smallest stickers have no patch of even colour to start from.
    specks = [(seed, 2.5 * np.eye(2)) for seed in seeds]
    disc = _roundest(window, click, _blobs(window, seeds)) or _roundest(window, click, specks)
    if disc is None:
        return None
    # What was found may be the centre mark of a larger disc.
    beside = disc.centre + 1.7 * DIRECTIONS[::11] @ disc.axes.T
    around = _roundest(window, disc.centre, _blobs(window, beside), larger_than=1.4 * disc.radii[0])
    if around and np.linalg.norm(np.linalg.solve(around.axes, disc.centre - around.centre)) < 0.15:
        disc = around
    return disc if recording.intrinsics.contains(tuple(disc.centre)) else None


def _roundest(window: Window, click: np.ndarray, guesses: Iterable[_Ellipse], larger_than: float = 0) -> Disc | None:
    tried: list[np.ndarray] = []
    discs = []
    for centre, axes in guesses:
        guess = np.concatenate([centre, axes.ravel()])
        if _covers(centre, axes, click, 1.5) and all(np.abs(guess - other).max() > 0.6 for other in tried):
            tried.append(guess)
            disc = fit_disc(window, centre, axes, rounds=8)
            if disc and disc.radii[0] > larger_than and is_round(disc):
                discs.append(disc)
                if _blemishes(disc) < 1 and _covers(disc.centre, disc.axes, click, 0):
                    return disc
    under_click = [disc for disc in discs if _covers(disc.centre, disc.axes, click, _CLICK_SLIP_PX)]
    return max(under_click, key=lambda disc: disc.support - disc.roughness / disc.radii[0], default=None)


def _blobs(window: Window, seeds: np.ndarray) -> Iterator[_Ellipse]:
    """The ellipse that best matches each patch of one colour around a seed."""
    pixels = window.pixels.astype(np.uint8)
    side = len(pixels)
    for seed in np.clip(np.rint(seeds - window.origin), 0, side - 1).astype(int).tolist():
        for tolerance in _COLOUR_TOLERANCES:
            mask = np.zeros((side + 2, side + 2), np.uint8)
            flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
            area, _, _, box = cv2.floodFill(pixels, mask, seed, 0, (tolerance,) * 3, (tolerance,) * 3, flags)
            left, top, width, height = box
            if max(width, height) > 2 * LARGEST_RADIUS:
                break
            rows, columns = np.nonzero(mask[top + 1 : top + height + 1, left + 1 : left + width + 1])
            hull = cv2.moments(cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32)))
            if area >= 4 and hull["m00"] > 0:
                centre = np.array([hull["m10"], hull["m01"]]) / hull["m00"] + (left, top) + window.origin
                spread = np.array([[hull["mu20"], hull["mu11"]], [hull["mu11"], hull["mu02"]]]) / hull["m00"]
                variances, turn = np.linalg.eigh(spread)
                yield centre, turn * (2 * np.sqrt(np.abs(variances)) + 0.6) @ turn.T


def _covers(centre: np.ndarray, axes: np.ndarray, point: np.ndarray, margin: float) -> bool:
    offset = point - centre
    distance = float(np.linalg.norm(offset))
    return distance <= margin or float(np.linalg.norm(np.linalg.solve(axes, offset))) * (1 - margin / distance) <= 1


def _blemishes(disc: Disc) -> float:
    """Each fault counts 1 where it alone would be about as much as a sticker shows."""
    return (1 - disc.support) / 0.12 + disc.roughness / (0.3 + 0.025 * disc.radii[0]) + disc.mottling / 0.35


def is_round(disc: Disc) -> bool:
    longer, shorter = disc.radii
    # A sliver is as likely to be the halo that sharpening leaves along an edge, unless it is very clean.
    allowed = 2 if shorter > min(2.2, 0.7 * longer) else 1.2
    # Sharpening leaves a bright speck in the tip of a corner, which opens on one side into a surface nearly as bright.
    steps = np.linalg.norm(disc.border - disc.ink, axis=1)
    if longer < _SPECK_PX and np.sort(steps)[1] < 0.4 * disc.contrast:
        return False
    return _blemishes(disc) < allowed and longer >= SMALLEST_RADIUS and shorter > longer / 4 and disc.contrast > 25
