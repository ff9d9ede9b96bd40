"""Edits to labels. Like every edit, each takes an annotation and returns a new one."""

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.camera import Point
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label, Labels


def require_sticker(annotation: Annotation, sticker: str) -> None:
    if sticker not in annotation.stickers:
        raise PumpireError(f"There is no sticker {sticker!r}; this scene has {', '.join(annotation.stickers)}.")


def set_label(annotation: Annotation, frame: int, sticker: str, label: Label | None) -> Annotation:
    """With None, the label is missing again, and free for a tracker to fill."""
    require_sticker(annotation, sticker)
    merged = {**annotation.labels.get(frame, {}), sticker: label}
    in_frame = {name: kept for name in annotation.stickers if (kept := merged.get(name))}
    labels = sorted({**annotation.labels, frame: in_frame}.items())
    moved = _anchor(annotation.label(frame, sticker)) != _anchor(label)
    stale = tuple(name for name in annotation.stickers if name in annotation.stale or (moved and name == sticker))
    return annotation.but(labels={number: kept for number, kept in labels if kept}, stale=stale)


def _anchor(label: Label | None) -> Point | None:
    return label.position if label and label.by_person else None


def place(annotation: Annotation, frame: int, sticker: str, point: Point, snapped: bool = False) -> Annotation:
    old = annotation.label(frame, sticker)
    position = (round(float(point[0]), 3), round(float(point[1]), 3))
    label = Label(position=position, origin="snapped" if snapped else "placed", radius_px=old and old.radius_px)
    return set_label(annotation, frame, sticker, label.but(tracked_position=_tracked_position(old)))


def hide(annotation: Annotation, frame: int, sticker: str) -> Annotation:
    tracked = _tracked_position(annotation.label(frame, sticker))
    return set_label(annotation, frame, sticker, Label(position=None, origin="placed", tracked_position=tracked))


def _tracked_position(label: Label | None) -> Point | None:
    if label is None:
        return None
    return label.tracked_position if label.origin in ("placed", "snapped") else label.position


def accept(annotation: Annotation, frame: int, sticker: str) -> Annotation:
    label = annotation.label(frame, sticker)
    if label is None:
        raise PumpireError(f"{sticker} has no label in frame {frame} to accept; click its centre.")
    if label.by_person:
        return annotation
    # Agreeing with the tracker gives it no cause to run again.
    return set_label(annotation, frame, sticker, label.but(accepted=True)).but(stale=annotation.stale)


def exchange(annotation: Annotation, frame: int, first: str, second: str) -> Annotation:
    """Give each of two stickers the other's label."""
    labels = annotation.label(frame, second), annotation.label(frame, first)
    for sticker, label in zip((first, second), labels, strict=True):
        annotation = set_label(annotation, frame, sticker, label and label.but(accepted=True))
    return annotation


def merge_tracked(annotation: Annotation, tracked: Labels, source: Annotation) -> Annotation:
    """Take what a tracker made of `source`, wherever no person has decided and the anchors are still the same."""
    anchors = {name: source.anchors(name) for name in annotation.stickers}
    followed = {name for name in anchors if anchors[name]}.union(*tracked.values())
    fresh = {name for name in anchors.keys() & followed if anchors[name] == annotation.anchors(name)}
    labels = {}
    for frame in sorted(annotation.labels.keys() | tracked.keys()):
        old = annotation.labels.get(frame, {})
        merged = old | {name: label for name, label in tracked.get(frame, {}).items() if name in fresh}
        merged |= {name: label for name, label in old.items() if label.by_person}
        if merged:
            labels[frame] = {name: merged[name] for name in annotation.stickers if name in merged}
    return annotation.but(labels=labels, stale=tuple(name for name in annotation.stale if name not in fresh))
