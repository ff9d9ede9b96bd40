"""The paper's sparse and partial priors: giving a completion model less than the sensor's whole depth."""

import numpy as np

from pumpire_studio.release.checksums import combined
from pumpire_studio.scoring.runs.format import Prior


def thin_depth(depths: np.ndarray, prior: Prior, scene: str, frames: tuple[int, ...]) -> np.ndarray:
    """Zero what the model is not given of `depths` (views, H, W).

    The choice follows from the seed, the scene and the frame alone, so every model, shard and resumption gets the same.
    """
    given = np.arange(len(frames))
    if prior.views:
        count = max(1, int(prior.views * len(frames) + 0.5))
        given = _generator(prior.seed, scene, frames).permutation(len(frames))[:count]
    thinned = np.zeros_like(depths)
    for view in given:
        readings = np.flatnonzero(depths[view])
        if prior.pixels and prior.pixels < len(readings):
            readings = _generator(prior.seed, scene, frames[int(view)]).choice(readings, prior.pixels, replace=False)
        thinned[view].flat[readings] = depths[view].flat[readings]
    return thinned


def _generator(*key: object) -> np.random.Generator:
    return np.random.default_rng(int(combined(key), 16))
