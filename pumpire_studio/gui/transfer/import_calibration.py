"""Asking for the intrinsics or the depth unit that a source does not settle."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from pumpire_studio.capture.importers.calibration import CalibrationNeeded, CalibrationOverride, Size
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.documents import validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row
from pumpire_studio.gui.widgets.file_pickers import pick_file

_DEPTH_UNITS = {
    "0.001 (millimetres: D435, D455, Kinect)": 0.001,
    "0.0001 (D405)": 0.0001,
    "0.00025 (L515)": 0.00025,
    "0.0002 (TUM's datasets)": 0.0002,
}


class CalibrationForm(QWidget):
    """Hidden until a question is asked. It proposes no answer, since a wrong one would go unnoticed."""

    def __init__(self) -> None:
        super().__init__()
        self._size: Size | None = None
        self._file: Path | None = None
        self.pinhole = {name: QLineEdit(placeholderText=name) for name in ("fx", "fy", "cx", "cy")}
        for name, field in self.pinhole.items():
            field.setAccessibleName(name)
            field.textEdited.connect(lambda: self.use_file(None))
        self._choose = button("", self._ask_for_file)
        self._choose.setAutoDefault(False)
        self.use_file(None)
        self.unit = QComboBox(editable=True)
        self.unit.addItems(list(_DEPTH_UNITS))
        self.unit.setCurrentIndex(-1)
        self.unit.setAccessibleName("Metres per depth unit")
        self._heading = plain_label(role="heading")
        self._lens_part, self._unit_part = QWidget(), QWidget()
        self._lens_part.setLayout(column(self._heading, row(*self.pinhole.values(), self._choose)))
        self._unit_part.setLayout(column(plain_label("Metres per depth unit: choose or type", "heading"), self.unit))
        self.setLayout(column(self._lens_part, self._unit_part, spacing=8))
        for part in (self, self._lens_part, self._unit_part):
            part.hide()

    def ask(self, needed: CalibrationNeeded) -> None:
        self.show()
        if needed.intrinsics_for:
            self._size = needed.intrinsics_for
            self._heading.setText("Colour camera's intrinsics, in pixels at {}×{}".format(*self._size))
            self._lens_part.show()
        if needed.depth_scale:
            self._unit_part.show()
        (self.pinhole["fx"] if needed.intrinsics_for else self.unit).setFocus()

    def use_file(self, file: Path | None) -> None:
        self._file = file
        self._choose.setText(self._file.name.replace("&", "&&") if self._file else "From a file…")
        if file:
            for field in self.pinhole.values():
                field.clear()

    def answers(self) -> CalibrationOverride:
        intrinsics: Path | Intrinsics | None = self._file
        if self._size and any(field.text().strip() for field in self.pinhole.values()):
            typed = {name: _number(field.text(), name) for name, field in self.pinhole.items()}
            intrinsics = validate(Intrinsics, {"width": self._size[0], "height": self._size[1], **typed}, "The camera")
        unit = self.unit.currentText().strip()
        return CalibrationOverride(
            intrinsics, (_DEPTH_UNITS.get(unit) or _number(unit, "The depth unit")) if unit else None
        )

    def _ask_for_file(self) -> None:
        pick_file(self, "Choose the intrinsics", self.use_file, "Intrinsics (*.json *.txt)")


def _number(text: str, name: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise PumpireError(f"{name} needs a number, not {text!r}.") from None
