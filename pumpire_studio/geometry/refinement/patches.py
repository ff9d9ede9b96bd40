"""Features as small planar patches. Each is matched against its first appearance, warped, and so never drifts.

A patch's slant is learnt as the view changes (Molton, Davison and Reid, "Locally Planar Patch Features", 2004).
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pumpire_studio.geometry.flow import best_in_free_cells, corner_strengths
from pumpire_studio.geometry.projection import Lens, Points, Poses, Rows
from pumpire_studio.geometry.refinement.alignment import REACH, SIDE, align, model_terms, quadrant_samples

_LEVELS, _SEEDED_LEVELS = 5, 3
_LARGEST_SIDE = 2000
_CELLS, _SMALLEST_CELL = 500, 28
_FAINTEST_CORNER = 0.5  # squared grey levels per pixel
_LEAST_AT_CENTRE, _LEAST_IN_QUADRANT = 0.7, 0.15  # of a patch's mean squared gradient
_PREFERENCE = 1e4
_SMALLEST_SCALE, _MOST_FORESHORTENED = 0.4, 3.0
_LEAST_CORRELATION, _LEAST_QUADRANT_CORRELATION = 0.85, 0.5
_COVERED_MISMATCH = 2.0
_SLANT_SIGMA = 1.5
_SAMPLES_PER_ERROR = 6  # neighbouring samples share their noise
_LEAST_SIGMA = 0.04  # pixels
_QUADRANTS = quadrant_samples()


class Pyramid:
    """Pixel i of each level lies on pixel 2i of the level below."""

    def __init__(self, grey: np.ndarray) -> None:
        self.levels: dict[int, np.ndarray] = {}
        self.finest = max(int(np.ceil(np.log2(max(grey.shape) / _LARGEST_SIDE))), 0)
        for _ in range(self.finest):
            grey = cv2.pyrDown(grey)
        image: np.ndarray = grey.astype(np.float32)
        self.levels[self.finest] = cv2.GaussianBlur(image, (3, 3), 0.6)
        for level in range(self.finest + 1, self.finest + _LEVELS):
            self.levels[level] = image = cv2.pyrDown(image)


@dataclass(frozen=True)
class Matches(Rows):
    """NaN where a patch was not found."""

    pixels: np.ndarray
    sigmas: np.ndarray
    is_whole: np.ndarray
    """It matches on every side of its centre, and so lies neither on an outline nor beside a covering."""
    central_mismatch: np.ndarray
    was_sought: np.ndarray
    """It should have been in view, large enough and facing the camera."""

    def in_clear_view(self, usual_mismatch: np.ndarray) -> np.ndarray:
        """Whole, and with nothing thin across its centre. Blur or dim light raise the mismatch of a whole frame."""
        excess = self.central_mismatch / usual_mismatch
        return self.is_whole & (excess < _COVERED_MISMATCH * np.median(np.append(excess[self.is_whole], 1)))


@dataclass(frozen=True)
class Patches(Rows):
    frames: np.ndarray
    pixels: np.ndarray
    levels: np.ndarray
    """Where each template was cut."""
    is_centred: np.ndarray
    """The others help to place the cameras, but are no landmarks."""
    slants: np.ndarray
    """(n, 2): the relative change of inverse depth along that frame's x/z and y/z."""
    slant_information: np.ndarray
    shape_information: np.ndarray
    """(n, 4, 4): what a match tells about the linear part of its warp."""
    solvers: np.ndarray
    terms: np.ndarray

    @classmethod
    def blank(cls, count: int) -> Self:
        empty = cls._cut(np.zeros((SIDE + 2, SIDE + 2), np.float32), np.empty((0, 2), int), np.empty(0, bool), 0, 0)
        return cls(*(np.zeros((count, *array.shape[1:]), array.dtype) for array in vars(empty).values()))

    @classmethod
    def seeded(cls, pyramid: Pyramid, frame: int, taken: np.ndarray, taken_levels: np.ndarray) -> Self:
        """New patches wherever a level has none."""
        parts = [cls.blank(0)]
        for level in range(pyramid.finest, pyramid.finest + _SEEDED_LEVELS):
            image, cell = (
                pyramid.levels[level],
                max(round(np.sqrt(pyramid.levels[pyramid.finest].size / _CELLS)), _SMALLEST_CELL),
            )
            if min(image.shape) < 3 * SIDE:
                break
            cell = cell if level == pyramid.finest else 3 * cell // 4
            near = taken[taken_levels == level] / 2**level
            scores, centred = corner_strengths(image, SIDE - 4), _centred(image)
            scores[centred & (scores > _FAINTEST_CORNER)] += _PREFERENCE
            corners = best_in_free_cells(scores, cell, REACH + 3, near, _FAINTEST_CORNER).astype(int)
            parts.append(cls._cut(image, corners, centred[corners[:, 1], corners[:, 0]], frame, level))
        return cls.joined(parts)

    @classmethod
    def _cut(cls, image: np.ndarray, corners: np.ndarray, is_centred: np.ndarray, frame: int, level: int) -> Self:
        left, top = corners.T - REACH - 1
        templates = sliding_window_view(image, (SIDE + 2, SIDE + 2))[top, left]
        terms = model_terms(templates - templates.mean(axis=(1, 2), keepdims=True))
        solvers = np.linalg.inv((terms @ terms.mT).astype(float) + 1e-2 * np.eye(terms.shape[1])).astype(np.float32)
        offsets = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1][::-1].reshape(2, -1).astype(np.float32)
        stretches = (terms[:, 1:3, None] * offsets).reshape(len(terms), 4, SIDE**2)
        shared = stretches @ terms.mT
        count = len(corners)
        return cls(
            frames=np.full(count, frame),
            pixels=corners * 2.0**level,
            levels=np.full(count, level),
            is_centred=is_centred,
            slants=np.zeros((count, 2)),
            slant_information=np.tile(np.eye(2) / _SLANT_SIGMA**2, (count, 1, 1)),
            shape_information=stretches @ stretches.mT - shared @ solvers @ shared.mT,
            solvers=solvers,
            terms=terms,
        )

    def normals(self, lens: Lens, keyframes: Poses) -> np.ndarray:
        """(n, 3) in the world, pointing away from the camera."""
        along_z = 1 - (self.slants * lens.to_rays(self.pixels)[:, :2]).sum(axis=1)
        return np.einsum("nji,nj->ni", keyframes.rotations[self.frames], np.column_stack([self.slants, along_z]))

    def match(
        self, view: View, rows: np.ndarray, points: Points, guesses: np.ndarray, learning: bool = False
    ) -> Matches:
        """Look for the patches `rows` within a few pixels of `guesses`. With `learning`, refine their slants."""
        linear, perspective, parallax = self._warps(view, rows, points)
        area, energy = np.linalg.det(linear), np.square(linear).sum(axis=(1, 2))
        widest = np.sqrt((energy + np.sqrt(np.maximum(energy**2 - 4 * area**2, 0))) / 2)
        pyramid = view.pyramid
        levels = np.maximum(np.floor(np.log2(np.sqrt(np.abs(area)) + 1e-9) + 0.3), pyramid.finest)
        sought = area / widest > np.maximum(_SMALLEST_SCALE * 2**pyramid.finest, widest / _MOST_FORESHORTENED)
        sought &= (levels < pyramid.finest + _LEVELS) & view.lens.shows(guesses, (REACH + 1) * widest[:, None])

        warps = np.empty((len(rows), 3, 3))
        warps[:, :2, :2] = linear + guesses[:, :, None] * perspective[:, None]
        warps[:, :2, 2], warps[:, 2, :2], warps[:, 2, 2] = guesses, perspective, 1
        results = np.full((len(rows), 10), np.nan)
        for level, image in pyramid.levels.items():
            here = sought & (levels == level)
            found, shrink = results[here], np.array([2.0**-level, 2.0**-level, 1])[:, None]
            align(image, self.terms, self.solvers, rows[here], warps[here] * shrink, _QUADRANTS, found)
            results[here] = found * np.array([2**level] * 2 + [1] * 8)
        found = results[:, 4] > _LEAST_CORRELATION
        results[~found] = np.nan

        # Where the view is coarser than the template, many samples share each pixel.
        variances = results[:, 2] ** 2 * _SAMPLES_PER_ERROR * np.maximum(4**levels / np.abs(area).clip(1e-9), 1)
        spread = np.einsum("nij,njk,nik->n", linear, self.solvers[rows, 1:3, 1:3], linear) / 2
        if learning:
            self._learn_slants(rows[found], linear[found], parallax[found], results[found, 6:], variances[found])
        sigmas = np.sqrt(variances * spread + _LEAST_SIGMA**2 * 4**levels)
        return Matches(results[:, :2], sigmas, results[:, 5] > _LEAST_QUADRANT_CORRELATION, results[:, 3], sought)

    def _warps(self, view: View, rows: np.ndarray, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each plane's homography about its centre, as linear (n, 2, 2) and perspective (n, 2) parts.

        Also (n, 2): a change of slant adds its outer product with this to the linear part.
        """
        lens, now = view.lens, view.pose
        rotations = now.rotations[0] @ view.keyframes.rotations.mT
        shifts = now.translations[0] - (rotations @ view.keyframes.translations[..., None])[..., 0]
        frames = self.frames[rows]
        depths = (view.keyframes.rotations[frames, 2] * points.places).sum(axis=1) + view.keyframes.translations[
            frames, 2
        ]
        rotations, shifts = rotations[frames], shifts[frames] / np.maximum(depths, 1e-3)[:, None]
        seen = np.einsum("nij,nj->ni", rotations, lens.to_rays(self.pixels[rows])) + shifts
        z = np.where(seen[:, 2:] > 0.05, seen[:, 2:], np.inf)
        steps = np.concatenate([rotations[..., :2] + shifts[..., None] * self.slants[rows, None], shifts[..., None]], 2)
        steps *= (2.0 ** self.levels[rows, None] / lens.stated.fx / z)[..., None]
        moves = lens.stated.fx * (steps[:, :2] - (seen[:, :2] / z)[..., None] * steps[:, 2:])
        return moves[..., :2] + 1e-6 * np.eye(2), steps[:, 2, :2], moves[..., 2]

    def _learn_slants(
        self, rows: np.ndarray, linear: np.ndarray, parallax: np.ndarray, pulls: np.ndarray, variances: np.ndarray
    ) -> None:
        """One step of an information filter."""
        direction = np.linalg.solve(linear, parallax[..., None])
        by_slant = (direction[..., None] * np.eye(2)).reshape(-1, 4, 2)
        weighted = by_slant.mT / (variances[:, None, None] + 1e-3)
        self.slant_information[rows] += weighted @ self.shape_information[rows] @ by_slant
        self.slants[rows] -= np.linalg.solve(self.slant_information[rows], weighted @ pulls[..., None])[..., 0]


@dataclass(frozen=True)
class View:
    """A frame to look in, and what says how the patches appear there."""

    pyramid: Pyramid
    lens: Lens
    pose: Poses
    keyframes: Poses


def _centred(image: np.ndarray) -> np.ndarray:
    """Marks where a patch would have strong texture at its centre and in all four quadrants.

    Only then does a match say that the centre's own pixel lies on the patch's plane, and not on something blank behind.
    """
    energy = np.square(cv2.Sobel(image, cv2.CV_32F, 1, 0)) + np.square(cv2.Sobel(image, cv2.CV_32F, 0, 1))
    centre, quadrant, whole = (cv2.blur(energy, (side, side)) for side in (3, REACH - 3, SIDE - 2))
    reach = REACH // 2 + 1
    padded, span = np.pad(quadrant, reach), 2 * reach
    rows = np.minimum(padded[:-span], padded[span:])
    barest = np.minimum(rows[:, :-span], rows[:, span:])
    return (centre > _LEAST_AT_CENTRE * whole) & (barest > _LEAST_IN_QUADRANT * whole)
