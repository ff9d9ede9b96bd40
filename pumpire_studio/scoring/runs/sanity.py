"""Telling a slip in saving a model's output from a bad model, so that it gets a message instead of a score."""

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.metrics import has_depth
from pumpire_studio.release.reader import NARROWEST_FOCAL
from pumpire_studio.scoring.runs.readout import Readout, to_prediction_pixels

# The paper's worst models are about ten times too far on hard scenes, and some put the sky at 200 m.
_MOST_RATIO_IN_A_SCENE = 400
_MOST_RATIO_IN_A_RUN = 50
_TYPICAL_DEPTH_M = 1.0
_LARGEST_K_ENTRY = 1e9
# Predicted principal points stray by a few per cent of the image; a resize moves both coordinates the same way.
_MOST_CENTRE_OFFSET = 0.11
_MOST_JOINT_CENTRE_OFFSET = 0.05
_OVERRIDE = 'If it is right, put "skip_sanity_checks": true in run.json, or predict with --skip-sanity-checks.'


def depth_ratio(depths: np.ndarray, sensor_m: np.ndarray) -> float | None:
    """A scene's typical predicted depth over the sensor's; None if nothing was predicted."""
    predicted, sensed = depths[has_depth(depths)], sensor_m[sensor_m > 0]
    if not predicted.size:
        return None
    return float(np.median(predicted) / (np.median(sensed) if sensed.size else _TYPICAL_DEPTH_M))


def check_units(ratios: dict[str, float | None], source: object) -> None:
    """`ratios` are `depth_ratio`s by scene."""
    known = {f"in scene {scene}": ratio for scene, ratio in ratios.items() if ratio is not None}
    suspects = [(where, ratio, _MOST_RATIO_IN_A_SCENE) for where, ratio in known.items()]
    if known:
        suspects.insert(0, ("at the labels", float(np.median(list(known.values()))), _MOST_RATIO_IN_A_RUN))
    for where, ratio, limit in suspects:
        if ratio > limit:
            unit = "millimetres" if ratio > _MOST_RATIO_IN_A_SCENE else "centimetres or a PNG's raw values"
            raise PumpireError(
                f"The depth of {source} looks like {unit}, not metres: {where} it is {ratio:.0f} times the sensor's. "
                f"{_OVERRIDE}"
            )
        if ratio < 1 / limit:
            raise PumpireError(
                f"The depth of {source} is not in metres, or was scaled twice: {where} it is {ratio:.2g} of the "
                f"sensor's. {_OVERRIDE}"
            )


def usable_matrices(readout: Readout, source: object) -> np.ndarray:
    """Each view's K, once it is known to be one. A view without depth needs none, and gets the identity."""
    matrices = readout.matrices.copy()
    matrices[~_views_with_depth(readout)] = np.eye(3)
    if not (abs(matrices) < _LARGEST_K_ENTRY).all():
        raise PumpireError(f"{source} has a K that is not finite or absurdly large, in a frame that has depth.")
    if not np.allclose(matrices[:, 2], (0, 0, 1), atol=1e-4) or not np.allclose(matrices[:, 1, 0], 0, atol=1e-4):
        raise PumpireError(f"{source} has a K that is not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; is it transposed?")
    if (matrices[:, (0, 1), (0, 1)] < 1e-6).any():
        raise PumpireError(f"{source} has a K whose focal length is not positive.")
    return matrices


def check_camera(readout: Readout, camera: Intrinsics, source: object) -> None:
    """A principal point belongs near the array's middle, or near where the dataset's own falls in it."""
    _, sizes, boxes, matrices = (values[_views_with_depth(readout)] for values in readout)
    if not len(matrices):
        return
    focals, centres = matrices[:, (0, 1), (0, 1)], matrices[:, :2, 2]
    size = f"{sizes[0, 0]:g}×{sizes[0, 1]:g}"
    if np.median(focals.min(axis=1) / sizes.min(axis=1)) < NARROWEST_FOCAL or (centres <= 1).all() & (sizes > 4).all():
        raise PumpireError(
            f"The K of {source} looks normalised, or is not in pixels: it has fx {focals[0, 0]:.3g} and cx "
            f"{centres[0, 0]:.3g} for a {size} map. k_from_normalised converts one. {_OVERRIDE}"
        )
    dataset_centres = to_prediction_pixels(np.array([[[camera.cx, camera.cy]]]), sizes, boxes)[:, 0]
    for expected in ((sizes - 1) / 2, dataset_centres):
        # Half a pixel is the difference between two conventions, and matters in a very small map.
        offsets = np.median(np.sign(centres - expected) * np.maximum(abs(centres - expected) - 0.5, 0) / sizes, axis=0)
        jointly = abs(offsets).min() > _MOST_JOINT_CENTRE_OFFSET and offsets.prod() > 0
        if abs(offsets).max() <= _MOST_CENTRE_OFFSET and not jointly:
            return
    cx, cy = np.median(centres, axis=0)
    raise PumpireError(
        f"The K of {source} seems to belong to another resolution: its centre ({cx:.1f}, {cy:.1f}) suits about "
        f"{2 * cx + 1:.0f}×{2 * cy + 1:.0f}, but the map is {size}. k_resized converts one. {_OVERRIDE}"
    )


def _views_with_depth(readout: Readout) -> np.ndarray:
    return np.any(has_depth(readout.depths), axis=1)
