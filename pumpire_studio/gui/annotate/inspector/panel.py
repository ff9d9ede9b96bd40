"""The panel beside the frame. Tape, sensor, tags and notes may scroll; the checks and approval stay in sight."""

from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QSizePolicy

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES
from pumpire_studio.gui.annotate.inspector.check_list import CheckList
from pumpire_studio.gui.annotate.inspector.notes_field import NotesField
from pumpire_studio.gui.annotate.inspector.sensor_section import SensorSection
from pumpire_studio.gui.annotate.inspector.tape_field import TapeField
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import button, chip, clear_layout, column, plain_label, row, set_role
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.review.edits.scene_edits import change_tags, set_look_again

_CHECKS_SHARE = 0.45


class Inspector(QFrame):
    approval_wanted = Signal()
    finished_typing = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "panel")
        self.setFixedWidth(296)
        self.tapes: list[TapeField] = []
        self._tape_rows = column()
        self.sensor, self.notes, self.checks = SensorSection(session), NotesField(session), CheckList(session)
        self.tags = {word: chip(word, partial(self._toggle_tag, word)) for word in (*ENVIRONMENTS, *SURFACES)}
        self.look_again = chip("look again ", self._toggle_flag)
        self.look_again.setIcon(icon("flag", "warning"))
        self.look_again.setToolTip("Keeps the scene among those that need work (Shift+L)")
        self._checking = plain_label(role="muted")
        self.approve = button("", self.approval_wanted.emit)
        self.approve.setMinimumHeight(34)
        self.approve.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._lay_out()
        session.drafts.append(self._commit_tapes)
        session.opened.connect(self._build_tapes)
        session.edited.connect(self._refresh)
        for signal in (session.assessed, session.assessing.busy_changed, session.tracking.busy_changed):
            signal.connect(self._refresh_verdict)

    def _lay_out(self) -> None:
        surfaces = QGridLayout()
        for index, word in enumerate(SURFACES):
            surfaces.addWidget(self.tags[word], *divmod(index, 3))
        body, self._scroller = QFrame(), QScrollArea(widgetResizable=True)
        body.setProperty("role", "panel")
        sections = (
            column(plain_label("Tape", "heading"), self._tape_rows),
            self.sensor,
            column(plain_label("Tags", "heading"), row(*(self.tags[word] for word in ENVIRONMENTS)), surfaces),
            column(row(plain_label("Notes", "heading"), None, self.look_again), self.notes, spacing=4),
        )
        body.setLayout(column(*sections, None, spacing=12, margins=(12, 10)))
        body.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._scroller.setWidget(body)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        verdict, heading = QFrame(), row(plain_label("Checks", "heading"), None, self._checking)
        verdict.setProperty("role", "ruled")
        verdict.setLayout(column(heading, self.checks, self.approve, margins=(12, 10)))
        self.setLayout(column(self._scroller, verdict, spacing=0))

    def focus_tape(self) -> None:
        self._focus(next((tape for tape in self.tapes if not tape.text.text()), self.tapes[0]))

    def stop_typing(self) -> bool:
        """Drop a length that is being typed. False if no field has the keys."""
        for tape in self.tapes:
            if tape.text.hasFocus():
                tape.discard()
                return True
        return self.notes.hasFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_checks()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.tapes:
            self.checks.refresh()
        super().changeEvent(event)

    def _fit_checks(self) -> None:
        self.checks.fit_height(round(_CHECKS_SHARE * self.height()))

    def _focus(self, tape: TapeField) -> None:
        tape.text.setFocus()
        tape.text.selectAll()
        self._scroller.ensureWidgetVisible(tape)

    def _go_on_from(self, tape: TapeField) -> None:
        """The next number typed must land in a field: at the frame, its digits would be commands."""
        later = self.tapes[self.tapes.index(tape) + 1 :]
        if following := [*later, *(other for other in self.tapes if other is not tape and not other.text.text())]:
            self._focus(following[0])
        else:
            self.finished_typing.emit()

    def _commit_tapes(self) -> str:
        return "The tape's field holds no valid length." if False in [tape.commit() for tape in self.tapes] else ""

    def _toggle_tag(self, word: str) -> None:
        add, remove = ([], [word]) if word in self._session.annotation.tags else ([word], [])
        self._session.apply(f"Tag {word}", partial(change_tags, add=add, remove=remove))

    def _toggle_flag(self) -> None:
        self._session.apply("Flag to look again", lambda old: set_look_again(old, not old.look_again))

    def _build_tapes(self) -> None:
        for tape in self.tapes:
            tape.text.setModified(False)  # losing the focus must not save one scene's text into the next
        clear_layout(self._tape_rows)
        self.tapes = [TapeField(self._session, pair.stickers) for pair in self._session.annotation.pairs]
        for tape in self.tapes:
            self._tape_rows.addWidget(tape)
            tape.entered.connect(partial(self._go_on_from, tape))
            tape.unit_changed.connect(self._refresh)
            tape.unit_changed.connect(self.sensor.refresh)
        controls = [*(tape.text for tape in self.tapes), self.sensor.pair, *self.tags.values()]
        for control, following in pairwise([*controls, self.look_again, self.notes]):
            self.setTabOrder(control, following)

    def _refresh(self) -> None:
        annotation = self._session.annotation
        if [tape.stickers for tape in self.tapes] != [pair.stickers for pair in annotation.pairs]:
            self._build_tapes()
        for word, made in self.tags.items():
            made.setChecked(word in annotation.tags)
        self.look_again.setChecked(annotation.look_again)
        self._refresh_verdict()

    def _refresh_verdict(self) -> None:
        session = self._session
        if not session.is_open:
            return
        for tape in self.tapes:
            tape.refresh()
        text, role = _approval_offer(session)
        self.approve.setText(text)
        self.approve.setEnabled(role != "disabled")
        set_role(self.approve, role)
        self._checking.setText("checking…" if session.assessing.busy or session.tracking.busy else "")
        self._fit_checks()


def _approval_offer(session: Session) -> tuple[str, str]:
    """The button's words and its role. It looks ready only when nothing stands in the way."""
    levels = {check.level for check in session.objections}
    if session.tracking.busy:
        return "Approve  (G)", "disabled"
    if "blocker" in levels:
        return "Cannot be approved yet", "disabled"
    if "warning" in levels:
        return "Approve with a reason…  (G)", ""
    if session.annotation.approved:
        return "Approved. Next scene  (G)", ""
    return "Approve  (G)", "primary" if session.assessment and session.assessment.complete else ""
