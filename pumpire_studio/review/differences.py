"""How two annotations of one recording differ, for the person who chooses between them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.labels import Label
from pumpire_studio.core.lengths import format_length
from pumpire_studio.core.masks import Region
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.review.edits.frame_edits import runs_of

_MOST_RUNS = 8
_SAME_PLACE_PX = 0.1


@dataclass(frozen=True)
class Difference:
    what: str
    ours: str
    theirs: str


@dataclass(frozen=True)
class LabelDifference:
    frame: int
    sticker: str
    ours: Label | None
    theirs: Label | None

    @property
    def by_person(self) -> bool:
        return any(label and label.by_person for label in (self.ours, self.theirs))

    @property
    def distance_px(self) -> float:
        """Infinite where only one of them has a position."""
        one, other = (label.position if label else None for label in (self.ours, self.theirs))
        return math.dist(one, other) if one and other else 0.0 if one == other else math.inf

    def described(self) -> Difference:
        apart = f", {self.distance_px:.1f} px apart" if _SAME_PLACE_PX <= self.distance_px < math.inf else ""
        return Difference(f"{self.sticker} in frame {self.frame}{apart}", _label(self.ours), _label(self.theirs))


def label_differences(ours: Annotation, theirs: Annotation, most: int) -> tuple[list[LabelDifference], str]:
    """All with a person's label, and then the widest, up to `most`; and a sentence on the rest, if there are any."""
    places = {(frame, name) for each in (ours, theirs) for frame, labels in each.labels.items() for name in labels}
    compared = (LabelDifference(*place, ours.label(*place), theirs.label(*place)) for place in sorted(places))
    found = [each for each in compared if each.ours != each.theirs]
    found.sort(key=lambda each: (not each.by_person, -each.distance_px))
    listed = [
        each
        for index, each in enumerate(found)
        if each.by_person or (index < most and each.distance_px >= _SAME_PLACE_PX)
    ]
    if not (rest := found[len(listed) :]):
        return listed, ""
    extent = f", by at most {rest[0].distance_px:.2f} px" if rest[0].distance_px < math.inf else ""
    return listed, f"And {counted_noun(len(rest), 'tracked label')}{extent}"


def other_differences(ours: Annotation, theirs: Annotation) -> list[Difference]:
    """Of every field but the labels."""
    found = []
    if (approvals := (_approval(ours), _approval(theirs)))[0] != approvals[1]:
        found.append(Difference("Approval", *approvals))
    for name, value in ours:
        if name not in ("labels", "approval") and value != (other := getattr(theirs, name)):
            what, describe = _FIELDS.get(name, (name.replace("_", " ").capitalize(), _plain))
            if name == "chosen":  # of 64 frames, most are common
                value, other = set(value) - set(other), set(other) - set(value)
            found.append(Difference(what, describe(value) or "none", describe(other) or "none"))
    return found


def _label(label: Label | None) -> str:
    if label is None:
        return "no label"
    how = "accepted" if label.accepted else "placed" if label.by_person else f"tracked, {label.state}"
    if label.position is None:
        return "hidden by a person" if label.by_person else "hidden"
    return f"({label.position[0]:.2f}, {label.position[1]:.2f}) {how}"


def _approval(annotation: Annotation) -> str:
    if not annotation.approved or not annotation.approval:
        return "not approved"
    reason = annotation.approval.override_reason
    return f"approved, with the reason “{reason}”" if reason else "approved"


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value or "")


def _frames(frames: Iterable[int]) -> str:
    runs = [str(first) if first == last else f"{first}–{last}" for first, last in runs_of(frames)]
    return ", ".join(runs[:_MOST_RUNS]) + (f" and {len(runs) - _MOST_RUNS} more" if len(runs) > _MOST_RUNS else "")


def _regions(regions: tuple[Region, ...]) -> str:
    return "; ".join(
        f"{'a face' if region.kind == 'face' else 'a box'} in frames "
        + _frames(frame for frame in (*region.anchors, *region.followed) if region.box(frame))
        + "".join(f", drawn at {list(box)} in {frame}" for frame, box in region.anchors.items() if box)
        for region in regions
    )


_FIELDS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "pairs": (
        "Tape",
        lambda pairs: "; ".join(
            f"{pair.name}: {', '.join(map(format_length, pair.readings_m)) or 'not measured'}" for pair in pairs
        ),
    ),
    "chosen": ("Frames chosen only here", _frames),
    "trim": ("Trim", lambda span: "{}–{}".format(*span) if span else ""),
    "excluded": ("Excluded frames", _frames),
    "pinned": ("Frames swapped in", _frames),
    "stale": ("To be tracked again", _plain),
    "audit": ("Audit", lambda clicks: counted_noun(len(clicks), "click")),
    "masks": ("Masks", _regions),
    "dismissed_faces": ("Dismissed faces", _regions),
}
