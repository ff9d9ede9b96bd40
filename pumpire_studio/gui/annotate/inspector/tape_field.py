"""Where a pair's tape readings are typed."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QWidget

from pumpire_studio.core.annotation import Pair
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.lengths import METRES_PER_UNIT, format_length, parse_readings
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import ElidedLabel, column, plain_label, row, set_role
from pumpire_studio.review.edits.scene_edits import find_pair, set_readings


class TapeField(QWidget):
    """Stored readings always show with their unit, so that changing the unit beside them cannot change them."""

    entered = Signal()
    unit_changed = Signal()

    def __init__(self, session: Session, stickers: tuple[str, str]) -> None:
        super().__init__()
        self._session, self.stickers = session, stickers
        self.text = QLineEdit(placeholderText="Tape length")
        self.text.setAccessibleName(f"Tape length of {'–'.join(stickers)}")
        self.text.setToolTip("73.5 cm, 735mm, 29 1/8 in or 2' 5\".\nPart several readings with semicolons.")
        self.unit = QComboBox()
        self.unit.addItems(list(METRES_PER_UNIT))
        self.unit.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # or opening it would save a bare number in the old unit
        self.remark = plain_label(role="muted", wrap=True)
        name = ElidedLabel()
        name.setText("–".join(stickers))
        name.setMaximumWidth(70)
        self.setLayout(column(row(name, self.text, self.unit), self.remark, spacing=3))
        self.text.installEventFilter(self)
        self.text.returnPressed.connect(self._enter)
        self.unit.textActivated.connect(self._choose_unit)
        self.refresh()

    def commit(self) -> bool:
        """Save what was typed. False if it is no length, in which case the field says why."""
        if not self.text.isModified() or not self._session.is_open:
            return True
        try:
            readings = parse_readings(self.text.text(), self.unit.currentText())
        except PumpireError as fault:
            self._remark(str(fault), "error")
            return False
        self.text.setModified(False)
        return self._session.apply("Set the tape", partial(set_readings, stickers=self.stickers, readings_m=readings))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Someone who opens the list of units has not yet said what their number means.
        if event.type() == QEvent.Type.FocusOut and not QApplication.activePopupWidget():
            self.commit()
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            # The field would swallow these. With nothing typed, undo is meant for the click that led here, and L is
            # pressed by someone who has not seen that the field has the focus already.
            is_typed = self.text.isModified()
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                return event.key() in map(ord, "EKU" if is_typed else "EKUYZ")
            return event.key() == Qt.Key.Key_L and not is_typed
        return False

    def discard(self) -> None:
        self.text.setModified(False)
        self.refresh()

    def refresh(self) -> None:
        pair, unit = find_pair(self._session.annotation, self.stickers), self._session.preferences["unit"]
        self.unit.setCurrentText(unit)
        if pair and not self.text.isModified():
            stored = "; ".join(format_length(reading, unit) for reading in pair.readings_m)
            if stored != self.text.text():  # setting it would undo the selection that the next key is to replace
                self.text.setText(stored)
            self._remark(" ".join(self._comparisons(pair, unit)))

    def _comparisons(self, pair: Pair, unit: str) -> Iterator[str]:
        """None before there is a reading, so that nobody copies the images' length."""
        if pair.length_m is None:
            return
        if len(pair.readings_m) > 1:
            yield f"Mean of {len(pair.readings_m)}: {format_length(pair.length_m, unit)}."
        assessment = self._session.assessment
        lengths = dict(zip(assessment.annotation.pairs, assessment.triangulated_m, strict=True)) if assessment else {}
        if images_m := lengths.get(pair):
            yield f"The images give about {format_length(round(images_m, 3), unit)}."

    def _enter(self) -> None:
        if self.commit():
            self.entered.emit()

    def _choose_unit(self, unit: str) -> None:
        self._session.preferences["unit"] = unit
        self.commit()
        self.unit_changed.emit()

    def _remark(self, text: str, role: str = "muted") -> None:
        self.remark.setText(text)
        self.remark.setVisible(bool(text))
        set_role(self.remark, role)
        set_role(self.text, "error" if role == "error" else "")
