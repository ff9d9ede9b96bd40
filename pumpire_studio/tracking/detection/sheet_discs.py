"""The discs in one image that have the colours of the printed sheet's stickers."""

import math
from itertools import compress

import cv2
import numpy as np

from pumpire_studio.core.labels import SHEET_INKS
from pumpire_studio.tracking.detection.discs import LARGEST_RADIUS, Disc, Window, fit_disc
from pumpire_studio.tracking.detection.snapping import is_round

_LEADS = (0.15, 0.3, 0.45, 0.6)  # of the ink's strongest channel over the next, as a share of it
_DARK = 20  # grey levels, below which a colour is mostly noise
_HUE_TOLERANCE_DEG = 20  # printers and white balance
_LEAST_SATURATION = 0.62
_LEAST_FILL = 0.5  # of its box; a slanted ellipse fills less than a circle's 0.79
_SPECK_AREA = 16  # in halved pixels; smaller islands rank lower, since a pattern can hold hundreds
_MOST_FITS = 12


def sheet_discs(image: np.ndarray) -> dict[str, list[Disc]]:
    """The round, even discs of each ink ("red", "blue") in an RGB image, the most vivid first."""
    half = cv2.resize(image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2], None, None, 0.5, 0.5, cv2.INTER_AREA)
    channels = cv2.split(half)
    found: dict[str, list[Disc]] = {}
    for name, ink in SHEET_INKS.items():
        weakest, middle, strongest = (channels[index] for index in np.argsort(ink))
        lead = cv2.divide(cv2.subtract(strongest, cv2.max(weakest, middle)), cv2.max(strongest, 3 * _DARK), scale=255)
        discs = found[name] = []
        islands = _islands(lead)
        # Read beside the cross.
        middles = np.array(
            [image[int(v + axes[1, 1] / 4), int(u + axes[0, 0] / 4)] for (u, v), axes in islands]
        ).reshape(-1, 3)
        tried: list[np.ndarray] = []
        for centre, axes in compress(islands, _is_ink(middles, ink)):
            if len(tried) == _MOST_FITS:
                break
            # One thing is an island at several levels.
            if any(math.dist(centre, other) < axes.max() / 2 for other in tried):
                continue
            tried.append(centre)
            disc = fit_disc(Window.of_image(image, centre, 2 * axes.max() + 10), centre, axes)
            is_new = disc and all(math.dist(disc.centre, other.centre) > other.radii[0] for other in discs)
            if disc and is_new and is_round(disc) and _is_ink(disc.ink[None], ink)[0]:
                discs.append(disc)
    return found


def _islands(lead: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The centre and axes, in the whole image, of each patch of `lead` that is shaped and set apart like a disc."""
    ranked = []
    for level in _LEADS:
        for outline in cv2.findContours(
            (lead > round(255 * level)).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )[0]:
            left, top, width, height = cv2.boundingRect(outline)
            if not 2 <= max(width, height) <= min(LARGEST_RADIUS, 4 * min(width, height)):
                continue
            if cv2.contourArea(outline) + width + height < _LEAST_FILL * width * height:
                continue
            inside = lead[top : top + height, left : left + width]
            around = lead[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
            total = cv2.sumElems(inside)[0]
            step = total / inside.size - (cv2.sumElems(around)[0] - total) / max(around.size - inside.size, 1)
            centre = np.array([2 * left + width - 0.5, 2 * top + height - 0.5])
            purity = float(lead[top + height // 2, left + width // 2]) ** 3  # ink is purer than most reds and blues
            ranked.append(
                (step * purity * min(width * height, _SPECK_AREA), centre, np.diag([width, height]).astype(float))
            )
    return [(centre, axes) for _, centre, axes in sorted(ranked, key=lambda island: -island[0])]


def off_ink(colours: np.ndarray, ink: tuple[int, int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of (n, 3): how many degrees its hue is from the ink's, its saturation, and its value."""
    hues, saturations, values = cv2.cvtColor(np.array([[ink, *colours]], np.float32), cv2.COLOR_RGB2HSV)[0].T
    return np.abs((hues[1:] - hues[0] + 180) % 360 - 180), saturations[1:], values[1:]


def _is_ink(colours: np.ndarray, ink: tuple[int, int, int]) -> np.ndarray:
    hue_errors, saturations, values = off_ink(colours, ink)
    return (saturations > _LEAST_SATURATION) & (values > 2 * _DARK) & (hue_errors < _HUE_TOLERANCE_DEG)
