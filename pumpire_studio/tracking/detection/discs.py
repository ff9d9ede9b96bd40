"""Measuring a disc: an ellipse fitted to its outline, at full resolution.

Each ray from the centre finds the edge between its own inside and outside colours, so that texture behind the disc,
a centre mark and a shadow across it do not pull the centre.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.cleaning import cleaned

SMALLEST_RADIUS, LARGEST_RADIUS = 1.5, 64.0
USUAL_MARGIN = 2.6

_RAYS, _INDEPENDENT_RAYS = 32, 6
_ANGLES = np.arange(_RAYS) * 2 * np.pi / _RAYS
DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
# How the outline moves along each ray with a shift, a growth and a stretch of the ellipse.
_HARMONICS = np.column_stack([DIRECTIONS, np.ones(_RAYS), np.cos(2 * _ANGLES), np.sin(2 * _ANGLES)])
_EVEN_CHANGE = _HARMONICS[:, :3] @ np.linalg.pinv(_HARMONICS[:, :3])
_STIFFNESS = np.diag([0.02, 0.02, 0.05, 0.2, 0.2])
# Samples along a ray: seven inside the outline, one on it and eight outside.
_INSIDE, _SAMPLES = 7, 16
_INWARDS = np.minimum(np.arange(_SAMPLES) - _INSIDE, 0) / _INSIDE
_OUTWARDS = np.maximum(np.arange(_SAMPLES) - _INSIDE, 0) / (_SAMPLES - 1 - _INSIDE)
_RIM = 3
_EACH_RAY, _EACH_SAMPLE = np.arange(_RAYS), np.arange(_SAMPLES)
_QUARTER_TURNED, _OPPOSITE = _EACH_RAY - _RAYS // 4, _EACH_RAY - _RAYS // 2
_IDENTITY = np.eye(3)
_SETTLED_PX = 0.25  # a step this small leaves about a tenth of itself to go
_NOISE = 6.0  # grey levels
_STRIP_DETOUR = 0.25  # of the contrast; sharpening and coarse chroma cause less
_DIMMEST_SPAN = 0.03  # of white, in light
GAMMA = 2.2  # blur mixes light, not grey levels


@dataclass(frozen=True, eq=False)
class Window:
    """The pixels within some reach of a point, addressed as in the whole frame."""

    pixels: np.ndarray
    origin: np.ndarray

    @classmethod
    def of_image(cls, image: np.ndarray, centre: np.ndarray, reach: float) -> Self:
        half, middle = math.ceil(reach), np.rint(centre)
        return cls(cv2.getRectSubPix(image, (2 * half + 1,) * 2, middle.tolist()).astype(np.float32), middle - half)

    @classmethod
    def of_frame(cls, recording: Recording, frame: int, centre: np.ndarray, reach: float, grey: bool = False) -> Self:
        half = math.ceil(reach)
        left, top = round(centre[0]) - half, round(centre[1]) - half
        crop = recording.color_crop(frame, left, top, 2 * half + 1, 2 * half + 1).astype(np.float32)
        return cls(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) if grey else cleaned(crop, recording), np.array([left, top]))

    def sample(self, points: np.ndarray) -> np.ndarray:
        """Colours (m, n, 3) at points (m, n, 2)."""
        return self._at(points - self.origin)

    def along(self, centre: np.ndarray, spokes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Colours (m, n, 3) at `shares` (m, n) of `spokes` (m, 2)."""
        points = complex(*(centre - self.origin)) + shares * spokes.view(complex)  # far quicker than a last axis of two
        return self._at(points.view(float).reshape(*shares.shape, 2))

    def _at(self, places: np.ndarray) -> np.ndarray:
        return cv2.remap(self.pixels, places.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


@dataclass(frozen=True, eq=False)
class Disc:
    centre: np.ndarray
    axes: np.ndarray
    """(2, 2): takes the unit circle to the outline."""
    ink: np.ndarray
    """The colour just inside the outline."""
    core: np.ndarray
    """The colour at the centre."""
    surround: np.ndarray
    """The typical colour just outside."""
    border: np.ndarray
    """(rays, 3): the colour just outside, all the way round."""
    contrast: float
    """Between the ink and what surrounds it, in grey levels."""
    support: float
    """The share of the outline where an edge lies on the ellipse."""
    sigma: float
    """The standard deviation of the centre, in pixels, in the direction where it is largest."""
    roughness: float
    """How far the edge typically lies from the ellipse, in pixels."""
    lopsidedness: float
    """The part of the roughness that differs between opposite sides. Blur and the sensor's grid add none."""
    mottling: float
    """How much the ink varies around the rim, as a share of the contrast."""
    softness: float
    """The width of the edge where it is widest, in pixels."""

    @cached_property
    def radii(self) -> tuple[float, float]:
        return radii(self.axes)


def radii(axes: np.ndarray) -> tuple[float, float]:
    """An ellipse's longer and shorter radius."""
    a, b, c, d = axes.ravel().tolist()
    mean, difference = math.hypot(a + d, b - c) / 2, math.hypot(a - d, b + c) / 2
    return mean + difference, abs(mean - difference)


def with_shorter_radius(axes: np.ndarray, least: float) -> np.ndarray:
    """The ellipse, widened to `least` if it is thinner. That must be under its longer radius."""
    longer, shorter = radii(axes)
    if shorter >= least:
        return axes
    # The adjugate's transpose has the same directions, with the two radii exchanged.
    a, b, c, d = axes.ravel().tolist()
    exchanged = math.copysign(1, a * d - b * c) * np.array([[d, -c], [-b, a]])
    return axes + (least - shorter) / (longer**2 - shorter**2) * (longer * exchanged - shorter * axes)


def fit_disc(
    window: Window,
    centre: np.ndarray,
    axes: np.ndarray,
    rounds: int = 6,
    margin: float = USUAL_MARGIN,
    strips: bool = False,
) -> Disc | None:
    """The disc whose outline is near the given ellipse, if there is one. The guess may be a third of a radius off.

    Its surroundings are read `margin` pixels outside the outline, and farther out where it is blurred.
    `strips` looks for a narrow band of another colour in between, which blur over texture can mimic.
    """
    softness = 0.0
    for round_number in range(rounds):
        longer, shorter = radii(axes)
        if longer > LARGEST_RADIUS or shorter < max(SMALLEST_RADIUS / 2, longer / 6):
            return None
        spokes = DIRECTIONS @ axes.T
        # The distance from the centre to each tangent turns a share of a spoke into pixels across the edge.
        heights = longer * shorter / np.abs(spokes.view(complex))[_QUARTER_TURNED, 0]
        offsets = (
            0.55 * _INWARDS + ((margin + min(max(0.7 * softness - 2, 0), 4)) / heights + 0.12)[:, None] * _OUTWARDS
        )
        profiles = window.along(centre, spokes, 1 + offsets)
        ink = np.sort(profiles[:, _RIM], axis=0)[_RAYS // 2]
        edges, clarity, contrasts, widths = _find_edges(profiles, offsets, ink, strips)
        if np.count_nonzero(clarity) < _RAYS / 3:
            return None
        softness = max(float(np.sort(widths * heights * (clarity > 0))[-_RAYS // 4]), 1)
        tolerance = 0.15 + 0.02 * longer + 0.04 * softness
        weights = clarity / (1 + (edges * heights / (6 * tolerance)) ** 2)
        for _ in range(3):
            weighted = _HARMONICS.T * weights
            change = cv2.solve(weighted @ _HARMONICS + _STIFFNESS, (weighted @ edges)[:, None])[1].ravel()
            misses = (edges - _HARMONICS @ change) * heights
            weights = clarity / (1 + (misses / tolerance) ** 2)
        support = np.count_nonzero((clarity > 0) & (np.abs(misses) < 2 * tolerance)) / _RAYS
        if round_number and support < 0.5:
            return None
        across, down, growth, stretch, skew = change.tolist()
        centre = centre + axes @ (across, down)
        axes = axes @ np.array([[1 + growth + stretch, skew], [skew, 1 + growth - stretch]])
        if longer * max(abs(across), abs(down), abs(growth) / 2, abs(stretch) / 2, abs(skew) / 2) < _SETTLED_PX:
            break
    contrast = float(np.sort(contrasts)[_RAYS // 2])
    paired = np.minimum(clarity, clarity[_OPPOSITE])
    roughness = math.sqrt(clarity @ np.minimum(misses**2, 16 * tolerance**2) / clarity.sum())
    # Neighbouring rays share pixels and their errors, so the whole outline counts as only a few measurements.
    looseness = cv2.invert((_HARMONICS.T * weights) @ _HARMONICS / weights.sum() + _STIFFNESS / _RAYS)[1][:2, :2]
    return Disc(
        centre=centre,
        axes=axes,
        ink=ink,
        core=window.sample(centre[None, None])[0, 0],
        surround=np.sort(profiles[:, -2], axis=0)[_RAYS // 2],
        border=profiles[:, -2].copy(),
        contrast=contrast,
        support=support,
        sigma=roughness * math.sqrt(radii(looseness)[0] / _INDEPENDENT_RAYS),
        roughness=roughness,
        lopsidedness=math.sqrt(paired @ np.minimum((misses - misses[_OPPOSITE]) ** 2 / 4, 1) / (paired.sum() + 1e-9)),
        mottling=math.sqrt(np.square(profiles[:, _RIM] - _shaded(profiles[:, _RIM], ink)).sum() / _RAYS)
        / (contrast + _NOISE),
        softness=softness,
    )


def _shaded(rim: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """(rays, 3): the ink under light that changes evenly across the disc, as near to the rim's colours as it gets."""
    return (_EVEN_CHANGE @ (rim @ ink / (ink @ ink + 1))).clip(0.6, 1.65)[:, None] * ink


def _next_to_ink(light: np.ndarray, ink: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """(rays, 3): the colour that borders the disc.

    Across one edge, every colour is a mix of the ink and what lies `beyond`. One that is far from any such mix is a
    narrow strip between the two, which would otherwise be taken for part of the disc.
    """
    span, steps = beyond - ink, light - ink
    lengths = np.square(span).sum(axis=1, keepdims=True) + _DIMMEST_SPAN**2
    detours = np.square(steps).sum(axis=2) - np.square(steps @ span[..., None])[..., 0] / lengths
    farthest = detours.argmax(axis=1)
    is_strip = detours[_EACH_RAY, farthest, None] > _STRIP_DETOUR**2 * lengths + _DIMMEST_SPAN**2
    return np.where(is_strip, light[_EACH_RAY, farthest], beyond)


def _find_edges(
    profiles: np.ndarray, offsets: np.ndarray, ink: np.ndarray, strips: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each ray: the offset where the ink ends, how clearly (0 to 1), its contrast and the width of the edge."""
    light = cv2.pow(profiles * (1 / 255), GAMMA)
    beyond, ink_light = (light[:, -1] + light[:, -2] + light[:, -3]) * (1 / 3), (ink / 255) ** GAMMA
    outside = _next_to_ink(light[:, _INSIDE:], ink_light, beyond) if strips else beyond
    towards_ink = ink_light - outside
    # Read the ink along the colours in which its surroundings vary least.
    around = light[:, -3:].reshape(-1, 3) - beyond.sum(axis=0) / _RAYS
    variation = around.T @ around / len(around)
    reading = towards_ink @ cv2.invert(variation + (0.12 * variation.trace() + 1e-5) * _IDENTITY)[1]
    shares = ((light - outside[:, None]) @ reading[..., None])[..., 0]
    shares /= np.vecdot(towards_ink, reading)[:, None] + 1e-9
    peak_at = shares[:, : _INSIDE + 1].argmax(axis=1)
    # A bright centre mark must not count as more than ink.
    peaks = np.minimum(shares[_EACH_RAY, peak_at], np.maximum(np.minimum(1.15 * shares[:, _RIM], 2), 1.1))
    past = ((shares < 0.5 * peaks[:, None]) & (peak_at[:, None] < _EACH_SAMPLE)).argmax(axis=1)
    inner, outer = shares[_EACH_RAY, past - 1], shares[_EACH_RAY, past]
    outer_offsets = offsets[_EACH_RAY, past]
    widths = (outer_offsets - offsets[_EACH_RAY, past - 1]) / np.maximum(inner - outer, 1e-6)
    edges = outer_offsets - (0.5 * peaks - outer) * widths
    step, slope = profiles[:, -2] - ink, profiles[:, -1] - profiles[:, -4]
    contrasts, clutter = np.sqrt(np.vecdot(step, step)), np.vecdot(slope, slope) + _NOISE**2
    found = (past > 0) & (peaks > 0.3) & (contrasts > 2 * _NOISE)
    clarity = found * contrasts**2 / (contrasts**2 + 25 * clutter)
    return edges * found, clarity, contrasts, widths * peaks
