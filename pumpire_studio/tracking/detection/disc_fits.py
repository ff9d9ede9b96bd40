"""The ways to measure a disc near a guess. Each fit is remembered, which makes tracking again quick."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.discs import (
    DIRECTIONS,
    USUAL_MARGIN,
    USUAL_MOTTLING,
    Disc,
    Window,
    fit_disc,
    radii,
)
from pumpire_studio.tracking.detection.sightings import Likeness, distance

_FAINTEST_MARK = 60  # grey levels
_USUAL_MARK = 0.4  # of the radius; the fit finds marks from about a quarter to a half


class _Fit(NamedTuple):
    guess: np.ndarray
    axes: np.ndarray
    strips: bool
    disc: Disc | None

    def answers(self, guess: np.ndarray, axes: np.ndarray, radius: float) -> bool:
        """Whether fitting from this guess would only repeat the work: it starts alike, or near a clear result."""
        starts = [(self.guess, self.axes, 0.3)]
        if self.disc and self.disc.support > 0.9:
            starts.append((self.disc.centre, self.disc.axes, 0.3 * radius))
        return any(
            distance(guess, centre) < reach and np.abs(axes @ axes.T - outline @ outline.T).max() < 0.4 * radius**2
            for centre, outline, reach in starts
        )


class DiscFits:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._fits: defaultdict[int, list[_Fit]] = defaultdict(list)

    def near(self, frame: int, guess: np.ndarray, likeness: Likeness) -> Iterator[Disc | None]:
        """The most exact way comes first, and the others are tried only if asked for."""
        usual = self._fit(frame, guess, likeness.axes)
        if usual and usual.mottling > USUAL_MOTTLING / 2:  # its rim may have taken in a strip of the background
            tighter = self._fit(frame, guess, likeness.axes, strips=True)
            if tighter and tighter.mottling < 0.75 * usual.mottling:
                yield tighter
        yield usual
        longer, shorter = radii(likeness.axes)
        if min(np.max(likeness.slack), longer - shorter) > 0.3 * shorter:  # it may have turned to face the camera
            yield self._fit(frame, guess, longer * np.eye(2))
        if has_mark(likeness):
            yield self._fit_by_mark(frame, guess, likeness)

    def _fit(
        self, frame: int, guess: np.ndarray, axes: np.ndarray, margin: float = USUAL_MARGIN, strips: bool = False
    ) -> Disc | None:
        longer, shorter = radii(axes)
        for fit in self._fits[frame]:
            if fit.strips == strips and fit.answers(guess, axes, shorter):
                return fit.disc
        disc = fit_disc(
            Window.of_frame(self._recording, frame, guess, 2 * longer + 10), guess, axes, margin=margin, strips=strips
        )
        self._fits[frame].append(_Fit(guess, axes, strips, disc))
        return disc

    def _fit_by_mark(self, frame: int, guess: np.ndarray, likeness: Likeness) -> Disc | None:
        """The disc around a whole centre mark, with the outline that was expected."""
        longer, shorter = radii(likeness.axes)
        mark = self._fit(frame, guess, _USUAL_MARK * likeness.axes, margin=min(0.35 * shorter, USUAL_MARGIN))
        if mark is None or mark.support < 0.95 or mark.radii[0] > 0.6 * longer:
            return None
        if mark.radii[1] / mark.radii[0] < 0.7 * shorter / longer:  # half of a mark
            return None
        window, spokes = (
            Window.of_frame(self._recording, frame, mark.centre, 2 * longer + 4),
            DIRECTIONS @ likeness.axes.T,
        )
        ring, outside = window.sample(mark.centre + np.array([0.75 * spokes, (1 + 2 / shorter) * spokes]))
        ink = np.sort(ring, axis=0)[len(ring) // 2]
        contrast = distance(ink, mark.core)
        blemish = float(np.linalg.norm(ring - ink, axis=1).max()) / (contrast + 1)
        # Any speck on a surface of the ink's colour is a mark, so some of the outline must show, on opposite sides.
        ends = np.linalg.norm(outside - ink, axis=1) > 0.25 * contrast
        outlined = float(np.mean(ends & np.roll(ends, len(ends) // 2)))
        if blemish > 0.35 or outlined < 0.15:
            return None
        return replace(
            mark,
            axes=likeness.axes,
            ink=ink,
            surround=mark.core,
            border=outside,
            contrast=contrast,
            support=0.75 + 0.25 * outlined,
            mottling=blemish / 2,
            softness=likeness.softness,
        )


def has_mark(likeness: Likeness) -> bool:
    return distance(*likeness.look) > _FAINTEST_MARK
