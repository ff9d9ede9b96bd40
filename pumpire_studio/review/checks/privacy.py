"""Faces that a release would show, and masks that need a look."""

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.progress import Progress
from pumpire_studio.privacy.concerns import privacy_concerns
from pumpire_studio.review.checks.check import Check
from pumpire_studio.scenes.recording import Recording


def privacy_checks(recording: Recording, annotation: Annotation, progress: Progress) -> list[Check]:
    concerns = privacy_concerns(recording, annotation, progress)
    return [Check(concern.code, concern.level, concern.message, concern.frames) for concern in concerns]
