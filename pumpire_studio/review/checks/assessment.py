"""What may be wrong with a scene. The window, `show`, `approve` and `export` all ask here. No check changes a value."""

from dataclasses import dataclass

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.geometry.survey import survey
from pumpire_studio.privacy.concerns import privacy_concerns
from pumpire_studio.review.checks.check import Check
from pumpire_studio.review.checks.findings import Findings, stored_findings
from pumpire_studio.review.checks.geometry import geometry_checks
from pumpire_studio.review.checks.quick import gather_checks
from pumpire_studio.review.sensor import SensorSummary, summarise_sensor
from pumpire_studio.scenes.recording import DamagedFrames, Recording


@dataclass(frozen=True)
class Variety:
    """How much the view changes over the chosen frames. None where the camera's motion is unknown."""

    range_ratio: float | None
    view_angle_deg: float | None
    image_travel: float | None
    """How far the stickers move about the image, as a share of its width or height."""


@dataclass(frozen=True)
class Assessment:
    annotation: Annotation
    sensor: SensorSummary
    triangulated_m: list[float | None]
    """One for each pair."""
    variety: Variety
    checks: list[Check]
    complete: bool = True
    """Whether the checks that need the images have run. Nothing is approved without them."""


def assess_quickly(recording: Recording, annotation: Annotation) -> Assessment:
    """Something to show while `assess` waits for the scene's geometry."""
    sensor = summarise_sensor(recording, annotation)
    checks = gather_checks(recording, annotation, sensor, findings=None)
    variety = Variety(None, None, _image_travel(recording, annotation))
    return Assessment(annotation, sensor, [None] * len(annotation.pairs), variety, checks, complete=False)


def assess(recording: Recording, annotation: Annotation, progress: Progress = silent) -> Assessment:
    try:
        recording.verify(annotation.chosen, progress, labelled=annotation.located_frames)
        sensor, geometry = summarise_sensor(recording, annotation), survey(recording, annotation, progress)
        variety = Variety(geometry.range_ratio, geometry.view_angle_deg, _image_travel(recording, annotation))
        findings = Findings(
            checks=list(geometry_checks(geometry, annotation)),
            triangulated_m=[geometry.triangulated_m(pair) for pair in annotation.pairs],
        )
        concerns = privacy_concerns(recording, annotation, progress)
        findings.checks.extend(Check(each.code, each.level, each.message, each.frames) for each in concerns)
    except DamagedFrames as damage:  # no figure is made from pixels that cannot be trusted
        sensor, variety = summarise_sensor(recording, annotation, frames=[]), Variety(None, None, None)
        check = Check("damaged-frames", "blocker", str(damage), damage.frames)
        findings = Findings(checks=[check], triangulated_m=[None] * len(annotation.pairs))
    stored_findings(recording, annotation).write(findings)
    checks = gather_checks(recording, annotation, sensor, findings)
    return Assessment(annotation, sensor, findings.triangulated_m, variety, checks)


def run_checks(recording: Recording, annotation: Annotation, progress: Progress = silent) -> list[Check]:
    return assess(recording, annotation, progress).checks


def _image_travel(recording: Recording, annotation: Annotation) -> float | None:
    size = (recording.intrinsics.width, recording.intrinsics.height)
    travels = []
    for sticker in annotation.stickers:
        points = [point for frame in annotation.chosen if (point := annotation.position(frame, sticker))]
        if len(points) > 1:
            travels += [
                (max(axis) - min(axis)) / side for axis, side in zip(zip(*points, strict=True), size, strict=True)
            ]
    return max(travels, default=None)
