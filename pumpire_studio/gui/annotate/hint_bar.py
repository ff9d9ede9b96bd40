"""The line above the frame that says what to do next, or what has just gone wrong."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import button, plain_label, row, set_role
from pumpire_studio.gui.widgets.waiting import ProgressBar
from pumpire_studio.privacy.concerns import LEAKS, UNSCREENED
from pumpire_studio.review.overview import status_of
from pumpire_studio.review.propagation import awaiting_click
from pumpire_studio.review.retracking import may_be_found
from pumpire_studio.scenes.choice import FEWEST_FRAMES

_NEXT_STEPS = {
    "needs tracking": ("The labels are not up to date with your clicks. Press T to track.", "warning"),
    "too few frames": (f"A release needs {FEWEST_FRAMES} frames that show every sticker.", "warning"),
    "needs length": ("Enter the tape length, on the right. L goes to its field.", ""),
    "has doubts": ("Some labels are in doubt. Press N to go to the next.", "warning"),
    "has faces": ("A face or a mask needs an answer before this scene is released. J goes to it.", "warning"),
    "has warnings": ("A check, on the right, has a warning. Mend its cause, or press G and give a reason.", "warning"),
    "to review": ("Check that each crosshair is on its sticker's centre, then press G to approve.", ""),
    "to review unscreened": ("Check each crosshair, and look for faces with P, as no detector ran. G approves.", ""),
    "to review whole": ("Look for anything else that must not be published, then press G to approve.", ""),
    "approved": ("Approved. Changing a label, the tape or the chosen frames withdraws that.", "good"),
    "has conflict": ("This scene has two annotations. Choose between them in the checks, on the right.", "error"),
    "damaged": ("Some of this scene's frames are damaged on disk; see the checks, on the right.", "error"),
}


class HintBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._next_step = ("", "")
        self._announcement = ("", "")
        self.text = plain_label(wrap=True)
        self.text.setMinimumWidth(1)
        self._bar = ProgressBar()
        self._bar.setFixedWidth(100)
        self.cancel, self.retry = button("Cancel", session.tracking.cancel), button("Save again", session.sync)
        self.cancel.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(box := row(self.text, self._bar, self.cancel, self.retry, spacing=10, margins=(12, 0)))
        box.setStretch(0, 1)
        self.setFixedHeight(38)  # the frame below must not move between a person's two clicks
        session.edited.connect(self._start_over)
        session.assessed.connect(self._reconsider)
        session.view_changed.connect(self._reconsider)
        session.moved.connect(lambda: self.announce(""))
        session.refused.connect(self.announce)
        session.announced.connect(self.announce)
        session.redraw_wanted.connect(self._refresh)
        session.tracking.busy_changed.connect(self._refresh)
        session.tracking.progressed.connect(self._bar.report)

    def announce(self, message: str, role: str = "error") -> None:
        """Shown until the next edit or move."""
        self._announcement = (message, role)
        self._refresh()

    def _start_over(self) -> None:
        self._announcement = ("", "")
        self._reconsider()

    def _reconsider(self) -> None:
        annotation, objections = self._session.annotation, self._session.objections
        assessment = self._session.assessment
        step: str = status_of(annotation, objections)
        if objections and step in ("to review", "approved"):
            step = "has faces" if any(check.code in LEAKS for check in objections) else "has warnings"
        elif step == "to review" and self._session.view == "faces":
            step = "to review whole"
        elif step == "to review" and assessment and any(c.code == UNSCREENED for c in assessment.checks):
            step = "to review unscreened"
        text, role = _NEXT_STEPS.get(step, ("", ""))
        labels = (label for frame in annotation.chosen for label in annotation.labels.get(frame, {}).values())
        is_found = not annotation.approved and any(label.origin == "found" for label in labels)
        self._next_step = ("The stickers were found by machine. " * is_found + text, role)
        self._refresh()

    def _message(self) -> tuple[str, str]:
        session, label = self._session, self._session.annotation.label(self._session.frame, self._session.sticker)
        if session.save_fault:
            return session.save_fault, "error"
        if self._announcement[0]:
            return self._announcement
        if session.tool and session.tool.hint:
            return session.tool.hint, ""
        if session.range:
            first, last = session.range
            return f"Frames {first}–{last} are selected. X excludes or restores them, and Esc lets go.", ""
        if session.is_finding:
            return "Looking for the red and blue stickers… You may also click the centre of sticker A.", "muted"
        if session.tracking.busy:
            lacks_length = any(pair.length_m is None for pair in session.annotation.pairs)
            return ("Tracking… Meanwhile, enter the tape length.", "") if lacks_length else ("Tracking…", "muted")
        if label and label.state == "doubtful":
            reason = (label.reason or "").rstrip(".")
            return (
                f"{session.sticker} is in doubt: {reason}. Drag it to the centre; Y accepts it, H hides it.",
                "warning",
            )
        if label and label.position and (clicked := session.disputed.get((session.frame, session.sticker))):
            miss = (
                f"Your blind click, the orange cross, lies {math.dist(clicked, label.position):.1f} px from this label."
            )
            return f"{miss} Correct the label, or discard the audit with Ctrl+U.", "warning"
        if waiting := awaiting_click(session.annotation):
            if session.sticker in waiting:
                why = f"{session.why_click}. " if session.why_click and may_be_found(session.annotation) else ""
                return f"{why}Click the centre of sticker {session.sticker}, in any frame that shows it clearly.", ""
            return f"Press {session.annotation.stickers.index(waiting[0]) + 1}, then click sticker {waiting[0]}.", ""
        return self._next_step

    def _refresh(self) -> None:
        if self._session.is_open:
            text, role = self._message()
            self.text.setText(text)
            set_role(self.text, role)
            self._bar.setVisible(self._session.tracking.busy)
            self.cancel.setVisible(self._session.tracking.busy)
            self.retry.setVisible(bool(self._session.save_fault))
