"""What is measured of one run in one scene. A ratio is predicted over true, and a bias is such a ratio less 1."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from pumpire_studio.core.documents import Record

Column = tuple[float | None, ...]
"""One value for each prediction, or for each frame."""


def column(values: np.ndarray, decimals: int = 5) -> Column:
    return tuple(np.where(np.isfinite(values), values.round(decimals), None).tolist())  # type: ignore[call-overload]


class Bin(Record):
    """The errors at ranges, or chord lengths, between two powers of √2 metres."""

    from_m: float
    to_m: float
    mean_m: PositiveFloat
    """Geometric."""
    count: PositiveInt
    bias: Annotated[float, Field(gt=-1)]
    """The median."""
    error: float
    """The mean of the relative error's size."""


class FrameFigures(Record):
    """Each has a value for each prediction, or none at all where the run or the scene cannot give it."""

    bias: Column = ()
    focal_ratio: Column = ()
    depth_ratio: Column = ()
    re_rescaled: Column = ()
    derived_re: Column = ()
    derived_bias: Column = ()
    derived_re_rescaled: Column = ()
    range_slope: Column = ()
    """Of the logarithm of predicted over true depth, against that of true depth."""
    length_slope: Column = ()
    """Likewise for the lengths of derived chords."""


class SceneDiagnosis(Record):
    """All but the first four need landmarks. "Rescaled" is with depths divided by `depth_ratio`."""

    bias: float | None = None
    """Of the taped chords."""
    focal_ratio: PositiveFloat | None = None
    sticker_depths_m: dict[str, Column]
    """As predicted. The true ones are with the scene's facts."""
    dataset_k_distances_m: tuple[tuple[float, ...], ...] | None = None
    """By pair, for a run that predicts its own K."""
    depth_ratio: PositiveFloat | None = None
    re_rescaled: float | None = None
    derived_bias: float | None = None
    derived_re_rescaled: float | None = None
    flicker: float | None = None
    """How far a frame's depth ratio is from the scene's, on average."""
    scatter: float | None = None
    """How far a landmark's depth ratio is from its frame's, on average."""
    holes: float | None = None
    """The share of landmarks without a predicted depth."""
    sticker_misses: float | None = None
    """The share of the stickers' depths that are missing, or miss δ1.10 even once rescaled."""
    edge_width_px: float | None = None
    by_range: tuple[Bin, ...] = ()
    """Of depth at the landmarks."""
    by_length: tuple[Bin, ...] = ()
    """Of derived chords."""
    frames: FrameFigures = FrameFigures()

    def fits(self, predictions_by_pair: list[int]) -> bool:
        columns = [*self.sticker_depths_m.values(), *(values for _, values in self.frames if values)]
        swapped = self.dataset_k_distances_m
        is_swap_whole = swapped is None or list(map(len, swapped)) == predictions_by_pair
        return is_swap_whole and set(map(len, columns)) <= set(predictions_by_pair)

    def without_landmarks(self) -> SceneDiagnosis:
        return SceneDiagnosis(
            bias=self.bias,
            focal_ratio=self.focal_ratio,
            sticker_depths_m=self.sticker_depths_m,
            dataset_k_distances_m=self.dataset_k_distances_m,
            frames=FrameFigures(bias=self.frames.bias, focal_ratio=self.frames.focal_ratio),
        )
