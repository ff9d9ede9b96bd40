"""The label audit: click sticker centres afresh, with no label in sight and no snap."""

import random
import statistics
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row
from pumpire_studio.gui.widgets.pictures import magnified
from pumpire_studio.gui.widgets.viewport import square_view
from pumpire_studio.review.audit import audit_errors_px, clear_audit, draw_sample, record_click

_SIDE = 440


class _Picture(QLabel):
    clicked = Signal(QPointF)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A second click would land on a crop that nobody has seen yet."""


class AuditDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Label audit")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self.views = draw_sample(session.annotation, random.Random())
        self.message, self.picture = plain_label(wrap=True), _Picture()
        self.picture.setFixedSize(_SIDE, _SIDE)
        self.picture.setCursor(Qt.CursorShape.CrossCursor)
        self.picture.clicked.connect(self._record)
        self._skip = button("Cannot tell", self._advance)
        self.setMinimumWidth(_SIDE)
        self.discard = button("Discard this scene's audit", self._discard)
        buttons = row(self._skip, None, self.discard, button("Close", self.accept))
        self.setLayout(column(self.message, self.picture, buttons, spacing=10, margins=(18, 16)))
        for made in (self._skip, self.discard):
            made.setAutoDefault(False)
        self._show()

    def _record(self, pointer: QPointF) -> None:
        view = self.views[0]
        point = square_view(QRectF(0, 0, _SIDE, _SIDE), view.centre, view.half_width).to_image(pointer)
        self._session.apply("Audit click", partial(record_click, view=view, point=point))
        self._advance()

    def _discard(self) -> None:
        self._session.apply("Discard the audit", clear_audit)
        self.accept()

    def _advance(self) -> None:
        del self.views[0]
        self._show()

    def _show(self) -> None:
        if self.views:
            view, ratio = self.views[0], self.devicePixelRatioF()
            image = magnified(self._session.recording, view.frame, view.centre, view.half_width, round(_SIDE * ratio))
            image.setDevicePixelRatio(ratio)
            self.picture.setPixmap(QPixmap.fromImage(image))
            self.message.setText(f"Click the centre of the sticker nearest the middle. {len(self.views)} to go.")
            return
        self.picture.hide()
        self._skip.hide()
        if errors := audit_errors_px(self._session.annotation):
            spread = f"a median of {statistics.median(errors):.2f} px, and at most {max(errors):.2f} px"
            self.message.setText(f"Your {len(errors)} clicks differ from the labels by {spread}. No label was changed.")
        else:
            self.message.setText("There are no audit clicks. An audit draws on the frames that are fully labelled.")
        self.adjustSize()
