"""What may be wrong with the labels and the choice of frames, by the annotation alone."""

from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.text.figures import listed
from pumpire_studio.review.audit import audit_errors
from pumpire_studio.review.checks.check import Check
from pumpire_studio.review.propagation import outdated
from pumpire_studio.scenes.choice import CHOSEN_FRAMES, FEWEST_FRAMES

USUAL_GAP_SPACINGS = 4
WIDEST_GAP, MOST_MISSED = 1 / 3, 0.6
"""As shares of the take: of one gap, and of all wide ones together with the excluded frames."""
AUDIT_MAY_DIFFER_PX = 2.0
"""A careful click on a magnified sticker is good to about half of this."""


def label_checks(annotation: Annotation, numbers: Sequence[int]) -> Iterator[Check]:
    states = {frame: annotation.states(frame) for frame in annotation.chosen if not annotation.ruled_out(frame)}
    hidden = [frame for frame in states if "hidden" in states[frame]]
    if missing := [frame for frame in states if "missing" in states[frame]]:
        yield Check("missing-labels", "blocker", f"Labels are missing in {listed(missing)}.", missing)
    if doubtful := [frame for frame in states if "doubtful" in states[frame]]:
        yield Check("doubtful-labels", "warning", f"Labels are in doubt in {listed(doubtful)}.", doubtful)
    if stale := outdated(annotation):
        message = f"The labels of {' and '.join(stale)} were tracked before the last correction; track again."
        yield Check("stale-labels", "warning", message)
    if hidden:
        message = f"A sticker is hidden in {listed(hidden)}, which a release leaves out."
        yield Check("hidden-frames", "note", message, hidden)
    shown = [frame for frame in states if frame not in hidden]
    if len(shown) < FEWEST_FRAMES:
        message = f"A release needs {FEWEST_FRAMES} frames that show every sticker, and this scene has {len(shown)}."
        yield Check("too-few-frames", "blocker", message)
    else:
        yield from _evenness_checks(annotation, numbers, shown)
    yield from _audit_checks(annotation)


def _evenness_checks(annotation: Annotation, numbers: Sequence[int], shown: list[int]) -> Iterator[Check]:
    """The take is what lies within the trim. A frame is missed if it falls in a wide gap between the chosen ones."""
    take = np.array([number for number in numbers if not annotation.trims_off(number)])
    allowed = take[~np.isin(take, annotation.excluded)]
    passed_over = allowed[~np.isin(allowed, shown)]
    _, gaps, widths = np.unique(np.searchsorted(shown, passed_over), return_inverse=True, return_counts=True)
    missed = widths[widths > USUAL_GAP_SPACINGS * max(len(allowed) / CHOSEN_FRAMES, 1)]
    if missed.max(initial=0) > WIDEST_GAP * len(allowed):
        widest = passed_over[gaps == widths.argmax()].tolist()
        message = (
            f"The choice misses frames {widest[0]} to {widest[-1]}, {len(widest) / len(allowed):.0%} of the take. "
            "If the stickers can be seen there, click them; if not, trim or exclude that part."
        )
        yield Check("uneven-frames", "warning", message, [widest[len(widest) // 2]])
    elif (share := 1 - (len(allowed) - missed.sum()) / len(take)) > MOST_MISSED:
        message = f"The choice misses {share:.0%} of the take, where frames are excluded or a sticker is hidden."
        yield Check("uneven-frames", "warning", message)


def _audit_checks(annotation: Annotation) -> Iterator[Check]:
    """Clicks that differ as a rule, or one that is on something else altogether."""
    errors = {label: error for label, error in audit_errors(annotation).items() if not annotation.ruled_out(label[0])}
    differing = sorted(label for label, error in errors.items() if error > AUDIT_MAY_DIFFER_PX)
    astray = any(errors[label] > annotation.apparent_radius(*label) for label in differing)
    if astray or (errors and median(errors.values()) > AUDIT_MAY_DIFFER_PX):
        frames = sorted({frame for frame, _ in differing})
        message = (
            f"The blind audit disagrees with {len(differing)} of {len(errors)} labels, by up to "
            f"{max(errors.values()):.1f} px, in {listed(frames)}. Correct them, or clear the audit and click again."
        )
        yield Check("audit-mismatch", "warning", message, frames, labels=differing)
