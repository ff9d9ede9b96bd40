"""Whether a colour could be a sticker's ink, in other light or blurred with its surroundings."""

import numpy as np

from pumpire_studio.tracking.detection.discs import GAMMA

# Shares of the surroundings in the ink. The one below zero undoes the blur of the frame that the template came from.
_DILUTIONS = np.array([-0.3, 0, 0.2, 0.45])[:, None, None]
_PRIORS = np.square(_DILUTIONS[..., 0] / 0.35) + np.array([0, 0.5, 0.5])[:, None, None]
_USUAL_GAIN, _USUAL_RESIDUAL = 0.25, 0.12  # a logarithm, and a share of the contrast
_DARK = 15  # grey levels


def colour_cost(inks: np.ndarray, surrounds: np.ndarray, ink: np.ndarray, surround: np.ndarray) -> np.ndarray:
    """(n,): the evidence that each of `inks` (n, 3) is not `ink`, which was seen against `surround`.

    The light may be as it was. Or it may have changed for the ink as it did for the surroundings: by a factor in each
    channel, as with exposure and white balance (von Kries), or by a sum, as with glare.
    """
    scaled = ink * (surrounds + _DARK) / (surround + _DARK)
    veiled = np.maximum(ink**GAMMA + surrounds**GAMMA - surround**GAMMA, 0) ** (1 / GAMMA)
    lit = np.minimum(np.array([ink + 0 * inks, scaled, veiled]), 255)[:, None]
    expected = lit + _DILUTIONS * (surrounds - lit)
    gains = np.maximum((expected * inks).sum(axis=-1) + 3 * _DARK**2, 1) / (
        np.square(expected).sum(axis=-1) + 3 * _DARK**2
    )
    residuals = np.square(gains[..., None] * expected - inks).sum(axis=-1)
    contrasts = np.square(inks - surrounds).sum(axis=-1) + _DARK**2
    costs = 2.5 * np.log1p(residuals / contrasts / _USUAL_RESIDUAL**2) + 2 * np.log1p(
        np.square(np.log(gains) / _USUAL_GAIN)
    )
    return (costs + _PRIORS).min(axis=(0, 1))
