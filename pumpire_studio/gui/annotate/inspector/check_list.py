"""The checks' findings, each a way to the frames that it names."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QScrollArea, QSizePolicy

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import button, clear_layout, column, plain_label, row
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.review.checks.assessment import Variety
from pumpire_studio.review.checks.check import Check
from pumpire_studio.review.edits.frame_edits import trim

Remedy = tuple[str, Callable[[], object]]
"""A button's words, and what it does."""

_TINTS = {"blocker": "error", "warning": "warning", "note": "muted", "check": "good"}


class Finding(QFrame):
    clicked = Signal()

    def __init__(self, symbol: str, message: str, remedy: Remedy | None = None) -> None:
        super().__init__()
        mark, self.text = QLabel(), plain_label(message, "muted" if symbol == "note" else "", wrap=True)
        mark.setPixmap(icon(symbol, _TINTS[symbol]).pixmap(QSize(18, 18), self.devicePixelRatioF()))
        self.text.setMinimumWidth(1)  # a long word must not widen the list
        self.remedy: QPushButton | None = button(*remedy) if remedy else None
        words = column(self.text, spacing=4)
        if self.remedy:
            self.remedy.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            words.addLayout(row(self.remedy, None))
        self.setLayout(box := row(column(mark, None, spacing=0), words, margins=(4, 3)))
        box.setStretch(1, 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class CheckList(QScrollArea):
    """As tall as its findings, if there is room."""

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self._session = session
        self.findings: dict[str, Finding] = {}
        self.remedies: dict[str, Remedy] = {}
        """By a check's code."""
        self._rows, body = column(spacing=0), QFrame()
        body.setProperty("role", "panel")
        body.setLayout(column(self._rows, None, spacing=0))
        self.setWidget(body)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setAccessibleName("Checks")
        session.opened.connect(self.refresh)
        session.assessed.connect(self.refresh)

    def fit_height(self, most: int) -> None:
        self.setFixedHeight(min(most, max(24, self._rows.heightForWidth(self.width()))))

    def refresh(self) -> None:
        clear_layout(self._rows)
        self.findings = {}
        if assessment := self._session.assessment:
            if assessment.complete and all(check.level == "note" for check in assessment.checks):
                self._add("usable", Finding("check", "Usable: nothing stands in the way."))
            for check in assessment.checks:
                self._add(check.code, finding := Finding(check.level, check.message, self._remedy(check)))
                if check.frames or check.labels:
                    finding.setProperty("role", "link")
                    finding.setCursor(Qt.CursorShape.PointingHandCursor)
                    finding.setToolTip("Click to go to each of its frames in turn.")
                    finding.clicked.connect(partial(self._visit, check))
            if variety := _describe(assessment.variety):
                self._add("variety", Finding("note", variety))

    def _remedy(self, check: Check) -> Remedy | None:
        if span := check.trim:
            return f"Keep only frames {span[0]}–{span[1]}", partial(
                self._session.apply, "Trim", partial(trim, span=span)
            )
        return self.remedies.get(check.code)

    def _add(self, code: str, finding: Finding) -> None:
        self._rows.addWidget(finding)
        finding.show()  # or the layout would leave it out of its height until the next painting
        self.findings[code] = finding

    def _visit(self, check: Check) -> None:
        self._session.visit_next(self._session.labels_named_by(check))


def _describe(variety: Variety) -> str:
    figures = (
        (variety.range_ratio, "{:.1f}× in range"),
        (variety.view_angle_deg, "{:.0f}° in angle"),
        (variety.image_travel, "{:.0%} of the image"),
    )
    known = [template.format(value) for value, template in figures if value is not None]
    return f"Views span {', '.join(known)}." if known else ""
