"""The built-in completion method, and a worked example of a model for `predict`."""

import cv2
import numpy as np


def fill_holes(rgb: np.ndarray, depth: np.ndarray, K: np.ndarray) -> np.ndarray:
    """Give each pixel without a reading the depth of the nearest pixel that has one."""
    if depth.ndim == 3:  # a video group
        return np.stack([fill_holes(image, view, K) for image, view in zip(rgb, depth, strict=True)])
    holes = depth <= 0
    if holes.all():
        return depth
    # The readings are numbered from 1 in reading order, and each pixel gets the number of the nearest.
    _, nearest = cv2.distanceTransformWithLabels(holes.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return depth[~holes].take(np.asarray(nearest - 1, int))
