"""The label audit: a person clicks a random sample of points afresh, blind and without snap."""

import math
import random
from dataclasses import dataclass

from pumpire_studio.core.annotation import Annotation, AuditClick
from pumpire_studio.core.camera import Point

AUDIT_POINTS = 10
_VIEW_RADII = 5.0


@dataclass(frozen=True)
class AuditView:
    """A square around a sticker, off-centre at random so that it does not give the label away."""

    frame: int
    sticker: str
    centre: Point
    half_width: float


def draw_sample(annotation: Annotation, rng: random.Random) -> list[AuditView]:
    done = {(click.frame, click.sticker) for click in annotation.audit}
    labelled = [
        (frame, sticker, point)
        for frame in annotation.usable_frames
        for sticker in annotation.stickers
        if (frame, sticker) not in done and (point := annotation.position(frame, sticker))
    ]
    views = []
    for frame, sticker, (u, v) in rng.sample(labelled, min(AUDIT_POINTS, len(labelled))):
        radius = annotation.apparent_radius(frame, sticker)
        centre = (u + rng.uniform(-1.5, 1.5) * radius, v + rng.uniform(-1.5, 1.5) * radius)
        views.append(AuditView(frame, sticker, centre, _VIEW_RADII * radius))
    return views


def record_click(annotation: Annotation, view: AuditView, point: Point) -> Annotation:
    click = AuditClick(frame=view.frame, sticker=view.sticker, position=(round(point[0], 3), round(point[1], 3)))
    return annotation.but(audit=(*annotation.audit, click))


def clear_audit(annotation: Annotation) -> Annotation:
    return annotation.but(audit=())


def audit_errors(annotation: Annotation) -> dict[tuple[int, str], float]:
    """By frame and sticker, how many pixels each audit click lies from the label that is stored now."""
    return {
        (click.frame, click.sticker): math.dist(click.position, stored)
        for click in annotation.audit
        if (stored := annotation.position(click.frame, click.sticker))
    }


def audit_errors_px(annotation: Annotation) -> list[float]:
    return list(audit_errors(annotation).values())
