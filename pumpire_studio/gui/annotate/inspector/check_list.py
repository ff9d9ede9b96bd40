"""The checks' findings, each a way to the frames that it names."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.review.checks.assessment import Variety


class CheckList(QListWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "flat")
        self.setWordWrap(True)
        self.setSpacing(2)
        self.setMinimumHeight(80)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._visit)
        session.opened.connect(self.clear)
        session.assessed.connect(self._refresh)

    def _refresh(self) -> None:
        self.clear()
        if not (assessment := self._session.assessment):
            return
        for check in assessment.checks:
            item = QListWidgetItem(
                icon(check.level, "muted" if check.level == "blocker" else "warning"), check.message, self
            )
            item.setData(Qt.ItemDataRole.UserRole, list(check.frames))
        if all(check.level == "note" for check in assessment.checks):
            self.insertItem(0, QListWidgetItem(icon("check", "good"), "Usable: nothing stands in the way."))
        if variety := _describe(assessment.variety):
            QListWidgetItem(icon("note", "muted"), variety, self)

    def _visit(self, item: QListWidgetItem) -> None:
        if frames := item.data(Qt.ItemDataRole.UserRole):
            self._session.go_to(next((frame for frame in frames if frame > self._session.frame), frames[0]))


def _describe(variety: Variety) -> str:
    figures = (
        (variety.range_ratio, "{:.1f}× in range"),
        (variety.view_angle_deg, "{:.0f}° in angle"),
        (variety.image_travel, "{:.0%} of the image"),
    )
    known = [template.format(value) for value, template in figures if value is not None]
    return f"Views span {', '.join(known)}." if known else ""
