"""Long feature tracks: one walk through the keyframes, seeding patches wherever none is being followed."""

import numpy as np

from pumpire_studio.geometry.bundle import Bundle, intersect, triangulate
from pumpire_studio.geometry.flow import FlowImage, median_nearby
from pumpire_studio.geometry.projection import Lens, Observations, Points, Poses, Projection, cross, points_along
from pumpire_studio.geometry.refinement.patches import Patches, Pyramid, View

_ROOM, _MOST_KEPT = 6000, 3500
_PATIENCE = 2  # keyframes that a patch may be missed in before it is let go
_FEWEST_VIEWS = 4
_SEED_SIGMA = 0.1
_FIRST_GUESS_BASELINE = 0.004  # the baseline, in the world's unit, that a seed's guessed depth is worth


class FeatureTracks:
    """The rough poses only shape the patches and say where to look. When room runs out, the shortest tracks go."""

    def __init__(self, lens: Lens, keyframes: Poses) -> None:
        self._lens, self._keyframes = lens, keyframes
        self._patches = Patches.blank(_ROOM)
        self._points = Points(np.zeros((_ROOM, 3)), np.tile((0.0, 0, 1), (_ROOM, 1)), np.ones(_ROOM))
        self._stiffness, self._offsets = np.zeros(_ROOM), np.zeros((_ROOM, 2))
        self._missed = np.full(_ROOM, _PATIENCE + 1)
        self._pixels = np.full((len(keyframes), _ROOM, 2), np.nan)
        self._sigmas = np.full((len(keyframes), _ROOM), np.nan)
        self._before: FlowImage | None = None

    def follow(self, frame: int, pyramid: Pyramid, image: FlowImage) -> None:
        live = np.flatnonzero(self._missed <= _PATIENCE)
        guesses = self._projected(live, frame) + self._offsets[live]
        if self._before:
            recent = np.flatnonzero((self._missed[live] == 0) & self._lens.shows(guesses))
            starts = self._pixels[frame - 1, live[recent]]
            flowed = self._before.follow(image, starts, guesses[recent], self._before.tolerances(starts))
            found = np.isfinite(flowed[:, 0])
            # Those without flow of their own go with their neighbours, which shows where the rough pose is off.
            corrections = (flowed - guesses[recent])[found]
            guesses += median_nearby(guesses, flowed[found], corrections)
            guesses[recent[found]] = flowed[found]
        view = View(pyramid, self._lens, self._keyframes[frame : frame + 1], self._keyframes)
        matches = self._patches.match(view, live, self._points[live], guesses, learning=True)
        self._pixels[frame, live], self._sigmas[frame, live], self._before = matches.pixels, matches.sigmas, image
        found = np.isfinite(matches.sigmas)
        self._missed[live] = np.where(found, 0, self._missed[live] + 1)
        self._refine_depths(frame, live[found])

    def seed(self, frame: int, pyramid: Pyramid, rough_depths: np.ndarray) -> None:
        """`rough_depths` is (n, 3): some pixels of the frame, with their depths."""
        followed = self._missed == 0
        seeds = Patches.seeded(pyramid, frame, self._pixels[frame, followed], self._patches.levels[followed])
        ended = np.flatnonzero(self._missed > _PATIENCE)
        rows = ended[np.argsort(np.isfinite(self._sigmas[:, ended]).sum(axis=0), kind="stable")[: len(seeds)]]
        seeds = seeds[: len(rows)]
        depths = median_nearby(seeds.pixels, rough_depths[:, :2], rough_depths[:, 2])
        depths = np.where(depths > 0, depths, 1)
        self._patches[rows] = seeds
        self._points[rows] = points_along(self._lens, self._keyframes, seeds.frames, seeds.pixels, depths)
        self._stiffness[rows], self._offsets[rows], self._missed[rows] = _FIRST_GUESS_BASELINE**2, 0, 0
        self._pixels[:, rows], self._sigmas[:, rows] = np.nan, np.nan
        self._pixels[frame, rows], self._sigmas[frame, rows] = seeds.pixels, _SEED_SIGMA * 2.0**seeds.levels

    def finish(self) -> tuple[Patches, Bundle]:
        views = np.isfinite(self._sigmas).sum(axis=0)
        lasting = (views >= _FEWEST_VIEWS) & (views > np.sort(views)[-_MOST_KEPT])
        seen = Observations.of_table(self._pixels[:, lasting], self._sigmas[:, lasting])
        points = triangulate(self._lens, self._keyframes, seen, lasting.sum())
        return self._patches[lasting], intersect(Bundle(self._lens, self._keyframes, points, seen), (100, 10))[0]

    def _refine_depths(self, frame: int, rows: np.ndarray) -> None:
        """Recursive least squares along each first ray."""
        pixels, points = self._pixels[frame, rows], self._points[rows]
        now = points_along(self._lens, self._keyframes, np.full(len(rows), frame), pixels, np.ones(len(rows)))
        offsets, parallax = cross(now.rays, now.origins - points.origins), cross(now.rays, points.rays)
        self._stiffness[rows] += np.square(offsets).sum(axis=1)
        change = ((parallax - points.nearness[:, None] * offsets) * offsets).sum(axis=1) / self._stiffness[rows]
        self._points.nearness[rows] = np.maximum(points.nearness + change, 0.01)
        self._offsets[rows] = pixels - self._projected(rows, frame)

    def _projected(self, rows: np.ndarray, frame: int) -> np.ndarray:
        return Projection.into(self._lens, self._keyframes, self._points[rows], frame).pixels
