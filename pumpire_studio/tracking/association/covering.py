"""Noticing a disc that is partly covered. What is left of it can pass for a neat thinner ellipse, off centre.

A flat disc in space is a dual quadric Q, and its outline is J Q Jᵀ, where J is the slope of the projection. That is
linear in Q, so least squares over the frames around says what shape it should have. Without poses, that is the shape
in those frames. A two-state hidden Markov model then weighs the shortfall, since a covering comes by degrees.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from pumpire_studio.tracking import parameters as p
from pumpire_studio.tracking.association.prediction import Predictor
from pumpire_studio.tracking.association.shortest_path import Edge, min_marginals
from pumpire_studio.tracking.detection.detections import Detection
from pumpire_studio.tracking.detection.discs import DIRECTIONS

_PROBES = DIRECTIONS[:16:2]
_ROWS, _COLUMNS = np.triu_indices(3)
_USUAL_LOPSIDEDNESS = 0.03  # pixels


def partly_covered(path: Sequence[Detection | None], predictor: Predictor) -> list[bool]:
    """For each frame of a path, in which None is a frame where the sticker is unseen or unclear."""
    places = [place for place, detection in enumerate(path) if detection and detection.is_disc]
    if not places:
        return [False] * len(path)
    evidence = _evidence([detection for place in places if (detection := path[place])], predictor)
    return likelier_covered(dict(zip(places, evidence.tolist(), strict=True)), len(path))


def likelier_covered(evidence: dict[int, float], length: int) -> list[bool]:
    """`evidence` is the log-likelihood ratio for a covering, by place. A place without any is covered."""
    edges: list[Edge] = [(0, 1, 0), (0, 2, p.COVERING_ONSET)]
    for place in range(length):
        clear, covered = 2 * place + 1, 2 * place + 2
        cost = evidence.get(place, np.inf)
        edges += [(covered, covered + 2, 0), (covered, clear + 2, p.COVERING_ONSET)]
        edges += [(clear, clear + 2, cost), (clear, covered + 2, cost + p.COVERING_ONSET)]
    excess = np.reshape(
        min_marginals([*edges, (2 * length + 1, 2 * length + 2, -p.COVERING_ONSET)], 2 * length + 2)[2:-1],
        (length, 2, 2),
    ).min(axis=2)
    return [place in evidence and bool(excess[place, 0] < excess[place, 1]) for place in range(length)]


def _evidence(detections: Sequence[Detection], predictor: Predictor) -> np.ndarray:
    frames = np.array([predictor.motion.places[detection.frame] for detection in detections])
    widths = np.linalg.norm(_PROBES @ np.array([detection.axes for detection in detections]), axis=2)
    softness, lopsidedness, mismatch = np.array([(d.softness, d.lopsidedness, d.mismatch) for d in detections]).T
    noise = (
        p.OUTLINE_SIGMA_PX
        + p.OUTLINE_SIGMA_SHARE * widths.max(axis=1)
        + 0.3 * np.maximum(softness - np.median(softness), 0)
    )
    cut = np.clip(lopsidedness / (np.percentile(lopsidedness, 25) + _USUAL_LOPSIDEDNESS) - 1, 0, 3)
    # The outlines that are themselves covered must not set the shape that is expected.
    oddness = 1 + cut**2 + mismatch

    flat = np.broadcast_to(np.eye(2, 3), (len(frames), 2, 3))
    shortfall, weights = _shortfall(frames, widths, noise, oddness, flat, p.OUTLINE_SPAN[1])
    for views in predictor.views(detections):
        if views.is_static:
            seen = views.indices
            shortfall[seen], weights[seen] = _shortfall(
                frames[seen], widths[seen], noise[seen], oddness[seen], views.slopes, p.OUTLINE_SPAN[0]
            )

    # Blur, tilt and a wrong pose give a shortfall too. Only a covering also cuts one side straight, brings a new colour
    # to it, or spoils its likeness. So a shortfall alone is no evidence against a covering, and none for one.
    borders = np.array([detection.border for detection in detections])
    changes = np.linalg.norm(borders - _around(frames, borders, weights, p.OUTLINE_SPAN[1]), axis=2)
    sides = np.sort(changes.reshape(len(frames), 8, -1).mean(axis=2), axis=1)
    touched = np.minimum((sides[:, -1] - sides[:, 2]) / p.NEW_COLOUR, 0.6)
    touched = np.maximum(touched - np.median(touched), 0)  # behind glass, the border changes all the time
    changed = np.maximum(mismatch - np.percentile(mismatch, 25), 0) / (2 * p.CONVINCING)
    signs = shortfall * (np.maximum(cut - 0.5, 0) + touched + changed) + np.minimum(
        shortfall**2 / 4, 0.9 * p.COVERING_ODDS
    )
    gross = np.maximum(shortfall * noise / widths.max(axis=1) / p.GROSS_SHORTFALL - 1, 0)
    signs += np.minimum(cut + touched, 1) * gross**2
    return np.minimum(signs, p.SUREST_COVERING) - p.COVERING_ODDS


def _shortfall(
    frames: np.ndarray, widths: np.ndarray, noise: np.ndarray, oddness: np.ndarray, slopes: np.ndarray, span: int
) -> tuple[np.ndarray, np.ndarray]:
    """By how many standard deviations each outline is too thin, and how much each counted in the fit."""
    nearness = np.linalg.norm(slopes, axis=(1, 2))
    rays = _PROBES @ (slopes / nearness[:, None, None])
    design = rays[..., _ROWS] * rays[..., _COLUMNS]
    scales = widths.max(axis=1, keepdims=True)
    weights = trust = (scales[:, 0] / (noise * oddness)) ** 2
    for _ in range(4):
        shapes = widths / scales
        rows = design / shapes[..., None]
        sums = _around(frames, rows.transpose(0, 2, 1) @ np.dstack([rows, shapes]), weights, span)
        ridge = 1e-5 * np.trace(sums, axis1=1, axis2=2)[:, None, None] * np.eye(6)
        expected = np.sqrt(np.maximum(design @ np.linalg.solve(sums[..., :6] + ridge, sums[..., 6:]), 0.01))[..., 0]
        # A covering leaves the disc whole in one direction. That gives its scale, which poses know less well.
        # But a smear lengthens it, so it is no larger than in the frames around.
        usual = nearness * _around(frames, widths.max(axis=1) / nearness, weights, p.OUTLINE_SPAN[1])
        scales = np.minimum((widths / expected).max(axis=1), usual / expected.max(axis=1))[:, None]
        shortfall = np.maximum((scales * expected - widths).max(axis=1), 0)
        weights = trust / (1 + (shortfall / noise) ** 2)
    return shortfall / np.hypot(noise, _around(frames, shortfall, weights, span)), weights


def _around(frames: np.ndarray, values: np.ndarray, weights: np.ndarray, span: int) -> np.ndarray:
    """For each frame, the Gaussian mean of `values` over the frames around it."""
    series = np.zeros((frames[-1] - frames[0] + 1, 1 + values[0].size))
    series[frames - frames[0]] = weights[:, None] * np.column_stack(
        [np.ones(len(frames)), values.reshape(len(frames), -1)]
    )
    sums = cv2.GaussianBlur(series, (1, 4 * span + 1), 0, sigmaY=span, borderType=cv2.BORDER_CONSTANT)[
        frames - frames[0]
    ]
    return (sums[:, 1:] / sums[:, :1]).reshape(values.shape)
