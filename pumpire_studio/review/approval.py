"""Approving a scene. An approval holds only for what was assessed; see `Annotation.digest`."""

from pumpire_studio.core.annotation import Annotation, Approval
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.review.checks.assessment import Assessment


class NeedsReason(PumpireError):
    """Only warnings stand in the way, and a recorded reason would override them."""


def approve(annotation: Annotation, assessment: Assessment, reason: str | None = None) -> Annotation:
    if not assessment.complete:
        raise PumpireError("The scene is still being checked; approve it once that has ended.")
    if _what_is_checked(annotation) != _what_is_checked(assessment.annotation):
        raise PumpireError("The scene changed while it was being checked; look at it again.")
    if blockers := [check.message for check in assessment.checks if check.level == "blocker"]:
        raise PumpireError(f"Cannot approve: {' '.join(blockers)}")
    reason = (reason or "").strip()
    warnings = [check for check in assessment.checks if check.level == "warning"]
    if not reason and annotation.approved:
        # It stands, unless a check has since been added, or has found something that the approval does not cover.
        warnings = [check for check in warnings if check.code not in annotation.overridden]
        if not warnings:
            return annotation
    if warnings and not reason:
        doubts = any(check.code == "doubtful-labels" for check in warnings)
        caution = " An override releases the doubtful labels as they stand." * doubts
        raise NeedsReason(" ".join(check.message for check in warnings) + caution)
    overridden = tuple(dict.fromkeys(check.code for check in warnings))
    approval = Approval(digest=annotation.digest(), override_reason=reason or None, overridden=overridden)
    return annotation.but(approval=approval)


def _what_is_checked(annotation: Annotation) -> tuple[object, ...]:
    return annotation.digest(), annotation.masks, annotation.dismissed_faces, annotation.audit, annotation.stale


def withdraw(annotation: Annotation) -> Annotation:
    return annotation.but(approval=None)
