"""One run's diagnosis over some scenes, which weigh the same."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.metrics import Distances, mean_of_known
from pumpire_studio.scoring.diagnosis.measuring import median
from pumpire_studio.scoring.diagnosis.records import Bin, SceneDiagnosis

_NEAR_AND_FAR = (0.1, 0.9)  # shares of the landmarks


class SceneEvidence(NamedTuple):
    taped: Distances
    """(pairs, predictions)."""
    lengths_m: np.ndarray
    """(pairs, 1)."""
    diagnosis: SceneDiagnosis | None
    """Results of format 1 have none."""

    def ratios(self, with_dataset_k: bool) -> np.ndarray:
        swapped = self.diagnosis and with_dataset_k and self.diagnosis.dataset_k_distances_m
        return (np.array(swapped) if swapped else self.taped.metres) / self.lengths_m


@dataclass(frozen=True)
class RangeTrend:
    """Predicted depth follows true depth to the power of 1 + `slope`, within scenes."""

    slope: float
    near_m: float
    near_bias: float
    far_m: float
    far_bias: float

    @property
    def size(self) -> float:
        return abs(self.slope) * float(np.log(self.far_m / self.near_m))


@dataclass(frozen=True)
class Diagnosis:
    """The figures of `SceneDiagnosis`, over scenes: medians of ratios and biases, and means of the rest."""

    re: float
    bias: float | None
    depth_ratio: float | None
    focal_ratio: float | None
    re_rescaled: float | None
    """With every depth divided by this one `depth_ratio`."""
    re_scenes_rescaled: float | None
    """With each scene's depths divided by its own ratio, over the scenes with landmarks."""
    derived_bias: float | None
    derived_re_rescaled: float | None
    """Likewise with each scene's own ratio."""
    scale_spread: float | None
    """How far a scene's depth ratio is from the run's, on average."""
    focal_spread: float | None
    flicker: float | None
    scatter: float | None
    holes: float | None
    sticker_misses: float | None
    edge_width_px: float | None
    range_trend: RangeTrend | None
    by_range: list[Bin]
    by_length: list[Bin]


def summarise(scenes: Sequence[SceneEvidence]) -> Diagnosis:
    parts = [scene.diagnosis for scene in scenes if scene.diagnosis]

    def known(name: str) -> np.ndarray:
        return np.array([value for part in parts if (value := getattr(part, name)) is not None], float)

    def mean(name: str) -> float | None:
        return mean_of_known(getattr(part, name) for part in parts)

    depth_ratio, length_ratio = median(known("depth_ratio")), taped_ratio(scenes, with_dataset_k=False)
    return Diagnosis(
        re=corrected_re(scenes, 1, with_dataset_k=False),
        bias=None if length_ratio is None else length_ratio - 1,
        depth_ratio=depth_ratio,
        focal_ratio=median(known("focal_ratio")),
        re_rescaled=depth_ratio and corrected_re(scenes, depth_ratio, with_dataset_k=False),
        re_scenes_rescaled=mean("re_rescaled"),
        derived_bias=median(known("derived_bias")),
        derived_re_rescaled=mean("derived_re_rescaled"),
        scale_spread=_spread(known("depth_ratio")),
        focal_spread=_spread(known("focal_ratio")),
        flicker=mean("flicker"),
        scatter=mean("scatter"),
        holes=mean("holes"),
        sticker_misses=mean("sticker_misses"),
        edge_width_px=median(known("edge_width_px")),
        range_trend=_range_trend([part.by_range for part in parts if part.by_range]),
        by_range=_pooled(part.by_range for part in parts),
        by_length=_pooled(part.by_length for part in parts),
    )


def taped_ratio(scenes: Sequence[SceneEvidence], *, with_dataset_k: bool) -> float | None:
    """The median scene's median of distance over tape."""
    return median(np.array([median(scene.ratios(with_dataset_k)[scene.taped.covered]) for scene in scenes], float))


def corrected_re(scenes: Sequence[SceneEvidence], scale: float, *, with_dataset_k: bool) -> float:
    """RE against the tape, had every depth been divided by `scale`."""
    return float(np.mean([np.abs(scene.ratios(with_dataset_k) / scale - 1).mean() for scene in scenes]))


def _spread(ratios: np.ndarray) -> float | None:
    return float(np.abs(np.log(ratios / median(ratios))).mean()) if len(ratios) > 1 else None


def _shares(bins: Sequence[Bin]) -> np.ndarray:
    counts = np.array([each.count for each in bins])
    return counts / counts.sum()


def _pooled(scenes: Iterable[Sequence[Bin]]) -> list[Bin]:
    """A scene weighs in each bin by the share of its own values that fall there."""
    alike = defaultdict(list)
    for bins in scenes:
        for each, share in zip(bins, _shares(bins), strict=True):
            alike[each.from_m].append((each, share))
    pooled = []
    for start in sorted(alike):
        bins, shares = zip(*alike[start], strict=True)
        values = [(each.mean_m, each.bias, each.error) for each in bins]
        mean_m, bias, error = np.average(values, axis=0, weights=shares).tolist()
        pooled.append(bins[0].but(mean_m=mean_m, bias=bias, error=error, count=sum(each.count for each in bins)))
    return pooled


def _range_trend(scenes: list[Sequence[Bin]]) -> RangeTrend | None:
    """A line through the bins' medians, in logarithms. Each scene has its own offset, so its scale is not a slope."""
    if not any(len(bins) > 1 for bins in scenes):
        return None
    points = [np.log([(each.mean_m, 1 + each.bias) for each in bins]) for bins in scenes]
    shares = [_shares(bins) for bins in scenes]
    centred = np.concatenate([values - weights @ values for values, weights in zip(points, shares, strict=True)])
    logs, weights = np.concatenate(points), np.concatenate(shares) / len(scenes)
    variance, covariance = (weights * centred[:, 0]) @ centred
    slope, (mean_range, mean_bias) = covariance / variance, weights @ logs
    ends = np.quantile(logs[:, 0], _NEAR_AND_FAR, weights=weights, method="inverted_cdf")
    (near_m, far_m), (near, far) = np.exp(ends).tolist(), np.expm1(mean_bias + slope * (ends - mean_range)).tolist()
    return RangeTrend(float(slope), near_m, near, far_m, far)
