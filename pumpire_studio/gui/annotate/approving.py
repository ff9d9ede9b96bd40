"""Approval in the window: only of what is on screen, and only once it has been checked."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import TextPrompt
from pumpire_studio.privacy.concerns import LEAKS
from pumpire_studio.review.approval import NeedsReason, approve
from pumpire_studio.review.checks.assessment import Assessment

_LEAST_LOOK_MS = 1000


class Approving(QObject):
    approved = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._awaits_checks = False
        # The second half of a double click, or a bounced key, must not approve a scene that nobody has seen.
        self._just_moved_on = QTimer(self, singleShot=True, interval=_LEAST_LOOK_MS)
        session.edited.connect(self._forget)
        session.assessing.failed.connect(self._forget)
        session.assessed.connect(self._resume)

    def request(self) -> None:
        session, assessment = self._session, self._session.assessment
        session.finish_nudge()
        if not (session.assessing.busy or (assessment and assessment.complete)):  # the last attempt failed
            session.reassess()
        self._awaits_checks = False
        if fault := session.save_pending():
            session.refused.emit(fault)
        elif self._just_moved_on.isActive():
            session.refused.emit("This is the next scene; look at its labels before approving.")
        elif session.tracking.busy:
            session.refused.emit("Tracking is still running; look at its labels before approving.")
        elif unseen := session.unseen:
            session.show_frame(unseen[0])
            others = f" {len(unseen) - 1} more follow." * (len(unseen) > 1)
            session.announced.emit(
                f"This frame replaces an excluded one; look at it, then press G again.{others}", "warning"
            )
        elif session.assessing.busy:
            self._awaits_checks = True
            session.announced.emit("The scene is still being checked, and will be approved if it passes.", "muted")
        elif assessment:
            try:
                self._approve(assessment, None)
            except NeedsReason as warnings:
                self._ask_for_reason(assessment, str(warnings))
            except PumpireError as refusal:
                session.refused.emit(str(refusal))

    def _ask_for_reason(self, assessment: Assessment, warnings: str) -> None:
        """A reason that is meant for a doubt must not release a face that nobody has looked at."""
        session = self._session
        leaks = [check for check in session.objections if check.code in LEAKS]
        if leaks and session.view != "faces":
            session.go_to(leaks[0].frames[0])
            session.show("faces")
            session.announced.emit(f"{leaks[0].message} To release it as it is, press G again.", "warning")
            return
        caution = "Approving releases these frames as they are now, faces and all.\n\n" * bool(leaks)
        question = f"{warnings}\n\n{caution}To approve the scene anyway, give the reason. It is saved with the scene."
        TextPrompt(self._parent, "Approve despite warnings", question, "Approve", partial(self._override, assessment))

    def _resume(self) -> None:
        if self._awaits_checks:
            self.request()

    def _forget(self) -> None:
        self._awaits_checks = False

    def _override(self, assessment: Assessment, reason: str) -> None:
        if not reason.strip():
            raise PumpireError("Type a reason, or cancel.")
        self._approve(assessment, reason)

    def _approve(self, assessment: Assessment, reason: str | None) -> None:
        edit = partial(approve, assessment=assessment, reason=reason)
        edit(self._session.annotation)  # raises what stands in the way, for the caller to ask about
        if self._session.apply("Approve", edit) and not self._session.save_fault:
            approved = self._session.folder
            self.approved.emit()
            if self._session.folder != approved:
                self._just_moved_on.start()
