"""From a run's diagnosis to its faults, and to one sentence that names them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.diagnosis.summary import Diagnosis, SceneEvidence, corrected_re, summarise, taped_ratio

RATIO_TOLERANCE = 0.02  # a factory's focal length, or a short tape, can be a per cent off
SPREAD_TOLERANCE = 0.03
MOST_HOLES = 0.05
WIDEST_SHARP_EDGE_PX = 5  # a map of half the frame's size has edges of up to 4 px
MOST_UNEXPLAINED_RE = 0.05
_MOST_RE_PER_DEPTH_ERROR = 3  # a chord is shorter than its range, which magnifies the errors of its ends
_MOST_OTHER_CLAUSES = 3

Fault = Literal["scale", "focal", "range", "scene-scale", "flicker", "shape", "holes", "edges", "outliers"]


@dataclass(frozen=True)
class Verdict:
    figures: Diagnosis
    faults: list[Fault]
    re_corrected: float | None
    """RE against the tape once the faults of scale and focal length are undone, if there is either."""
    sentence: str


def judge(scenes: Sequence[SceneEvidence]) -> Verdict:
    figures = summarise(scenes)
    scale = figures.depth_ratio or taped_ratio(scenes, with_dataset_k=True)
    if not scale:
        return Verdict(figures, ["holes"], None, "It has no depth at the stickers, so there is nothing to diagnose.")
    undoable, re_corrected, error = _undoable_faults(figures, scale), None, printed("re", figures.re)
    if undoable:
        re_corrected = corrected_re(scenes, scale if "scale" in undoable else 1, with_dataset_k="focal" in undoable)
    others = _other_faults(figures, figures.re if re_corrected is None else re_corrected)
    remaining = _joined(list(others.values())[:_MOST_OTHER_CLAUSES])
    checked = "depths" if figures.depth_ratio else "lengths"
    checked += " and the focal length" if figures.focal_ratio else ""
    if re_corrected is not None:
        undone = "that" if len(undoable) == 1 else "both"
        sentence = f"{' and '.join(undoable.values())}; with {undone} corrected, RE {_change(figures.re, re_corrected)}"
        sentence += f", but {remaining}" if remaining else ""
    elif list(others) == ["outliers"]:
        sentence = f"{checked} are typically right, yet RE is {error}: {remaining}"
    elif others:
        sentence = f"{remaining}; RE is {error}"
    else:
        sentence = f"no fault found: {checked} are right to within {RATIO_TOLERANCE:.0%}, and RE is {error}"
        sentence += " (edges are unchecked)" if figures.depth_ratio and not figures.edge_width_px else ""
    unchecked = "" if figures.depth_ratio else " (without landmarks, range, shape and edges are unchecked)"
    return Verdict(figures, [*undoable, *others], re_corrected, f"{sentence[0].upper()}{sentence[1:]}{unchecked}.")


def _undoable_faults(figures: Diagnosis, scale: float) -> dict[Fault, str]:
    faults: dict[Fault, str] = {}
    if figures.focal_ratio and abs(math.log(figures.focal_ratio)) > RATIO_TOLERANCE:
        faults["focal"] = f"the focal length is {_excess(figures.focal_ratio - 1)}"
    elif (figures.focal_spread or 0) > SPREAD_TOLERANCE:
        faults["focal"] = f"the focal length is off by {figures.focal_spread:.0%} either way"
    # A bias that grows with range moves the median too, and no single factor undoes it.
    if abs(math.log(scale)) <= max(RATIO_TOLERANCE, _range_fault_size(figures)):
        return faults
    if figures.depth_ratio:
        return {"scale": f"depths are {_excess(scale - 1)}", **faults}
    return faults | {"scale": f"lengths are {'otherwise ' * bool(faults)}{_excess(scale - 1)}"}


def _other_faults(figures: Diagnosis, re_left: float) -> dict[Fault, str]:
    """The largest first, and what they leave unexplained last."""
    sized: list[tuple[float, Fault, str]] = []
    if (trend := figures.range_trend) and _range_fault_size(figures):
        ends = f"{trend.near_bias:+.0%} at {trend.near_m:.2g} m to {trend.far_bias:+.0%} at {trend.far_m:.2g} m"
        sized.append((trend.size, "range", f"the depth error changes with range, from {ends}"))
    spreads: list[tuple[float | None, Fault, str]] = [
        (figures.scale_spread, "scene-scale", "the scale varies by {:.0%} between scenes"),
        (figures.flicker, "flicker", "the scale varies by {:.0%} between frames"),
        (figures.scatter, "shape", "shapes are off by {:.0%} within a frame"),
    ]
    least = max(SPREAD_TOLERANCE, _range_fault_size(figures))  # which would show in each of these as well
    sized += [(size, fault, text.format(size)) for size, fault, text in spreads if size and size > least]
    if figures.holes and figures.holes > MOST_HOLES:
        sized.append((figures.holes, "holes", f"{figures.holes:.0%} of the landmarks have no depth"))
    if figures.edge_width_px and figures.edge_width_px > WIDEST_SHARP_EDGE_PX:
        sized.append((0, "edges", f"depth edges are smeared over about {figures.edge_width_px:.0f} px"))
    if re_left > max(MOST_UNEXPLAINED_RE, _MOST_RE_PER_DEPTH_ERROR * sum(size for size, _, _ in sized)):
        sized.append((-1, "outliers", _outliers(figures)))
    return {fault: text for _, fault, text in sorted(sized, reverse=True)}


def _outliers(figures: Diagnosis) -> str:
    if figures.sticker_misses:
        return f"{max(figures.sticker_misses, 0.01):.0%} of the depths at the stickers are missing or over 10% off"
    return "the error differs between scenes or frames"


def _range_fault_size(figures: Diagnosis) -> float:
    size = figures.range_trend.size if figures.range_trend else 0
    return size if size > SPREAD_TOLERANCE else 0


def _change(before: float, after: float) -> str:
    old, new = printed("re", before), printed("re", after)
    return f"stays at {old}" if old == new else f"{'falls' if after < before else 'rises'} from {old} to {new}"


def _excess(bias: float) -> str:
    return f"{bias + 1:.1f} times too long" if bias >= 1 else f"{abs(bias):.0%} too {'long' if bias > 0 else 'short'}"


def _joined(clauses: list[str]) -> str:
    return ", and ".join(filter(None, (", ".join(clauses[:-1]), *clauses[-1:])))
