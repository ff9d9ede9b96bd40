"""The checks that read no image, and so can run for a whole workspace."""

from collections.abc import Iterator
from typing import get_args

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.metrics import HARD_ABOVE_RSD
from pumpire_studio.review.checks.check import Check, Level
from pumpire_studio.review.checks.findings import Findings
from pumpire_studio.review.checks.labels import label_checks
from pumpire_studio.review.checks.tape import length_checks, reading_checks
from pumpire_studio.review.sensor import SensorSummary
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.scenes.scene import conflict_copies

FRAGILE_RSD_MARGIN = 0.01


def gather_checks(
    recording: Recording, annotation: Annotation, sensor: SensorSummary, findings: Findings | None
) -> list[Check]:
    """These checks, together with the slow ones' `findings` if there are any. The gravest come first."""
    checks = [*_scene_checks(recording, annotation), *label_checks(annotation, recording.numbers)]
    checks += [*(findings.checks if findings else ()), *_split_checks(sensor)]
    checks += [check for pair in annotation.pairs for check in reading_checks(pair)]
    unlabelled = any(check.code == "missing-labels" for check in checks)
    if findings and not findings.damaged and not unlabelled:
        checks += length_checks(annotation, recording.intrinsics, sensor, findings.triangulated_m)
    return sorted(checks, key=lambda check: get_args(Level).index(check.level))


def _scene_checks(recording: Recording, annotation: Annotation) -> Iterator[Check]:
    if copies := conflict_copies(recording.path.parent):
        message = (
            f"This recording has a conflicting copy of its annotation, “{copies[0].name}”. Compare the two and choose "
            "one, with `pumpire-studio resolve` or Scene > Resolve."
        )
        yield Check("conflict", "blocker", message)
    if annotation.look_again:
        yield Check("look-again", "note", "This scene is flagged for another look.")


def _split_checks(sensor: SensorSummary) -> Iterator[Check]:
    if (rsd := sensor.rsd) is not None and abs(rsd - HARD_ABOVE_RSD) < FRAGILE_RSD_MARGIN:
        message = f"Sensor RSD {rsd:.3f} is so near {HARD_ABOVE_RSD} that a few frames could change the split."
        yield Check("fragile-split", "warning", message)
