"""Asking for what a source does not settle."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QComboBox, QLayout, QLineEdit, QWidget

from pumpire_studio.capture.importers.calibration.files import CALIBRATION_SUFFIXES
from pumpire_studio.capture.importers.calibration.lenses import Size
from pumpire_studio.capture.importers.calibration.settling import Answers, CalibrationNeeded, Channels, Question
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.documents import validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row
from pumpire_studio.gui.widgets.file_pickers import pick_file
from pumpire_studio.gui.widgets.pictures import to_qimage

_DEPTH_UNITS = {
    "0.001 (millimetres: D435, D455, Kinect)": 0.001,
    "0.0001 (D405)": 0.0001,
    "0.00025 (L515)": 0.00025,
    "0.0002 (TUM's datasets)": 0.0002,
    "1 (floating-point metres)": 1.0,
}
_CHANNELS: dict[str, Channels] = {"RGB": "rgb", "BGR (as OpenCV has it)": "bgr"}
_SAMPLE_SIZE = QSize(128, 72)
_ALIGNMENTS = {"Yes, it was saved aligned to colour": True, "No, align it from the calibration": False}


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
        self._choose, self._choose_depth = button("", self._ask_for_file), button("", self._ask_for_file)
        self._depth_heading = plain_label("Calibration of the depth camera", "heading")
        self.use_file(None)
        self.unit, self.channels, self.aligned = QComboBox(editable=True), QComboBox(), QComboBox()
        self._heading = plain_label(role="heading")
        self._parts: dict[Question, tuple[QWidget, QWidget]] = {
            "intrinsics": (_part(self._heading, row(*self.pinhole.values(), self._choose)), self.pinhole["fx"]),
            "depth_scale": _choice(self.unit, "Metres per depth unit: choose or type", _DEPTH_UNITS),
            "channels": _choice(
                self.channels, "Order of the colour channels: choose the picture that looks right", _CHANNELS
            ),
            "aligned": _choice(self.aligned, "Is depth aligned to colour?", _ALIGNMENTS),
            "depth_camera": (_part(self._depth_heading, row(self._choose_depth, None)), self._choose_depth),
        }
        self.setLayout(column(*(part for part, _ in self._parts.values()), spacing=8))
        self.hide()

    def ask(self, needed: CalibrationNeeded) -> None:
        self.show()
        if "intrinsics" in needed.questions and needed.size:
            self._size = needed.size
            self._heading.setText("Colour camera's intrinsics, in pixels at {}×{}".format(*self._size))
        if "channels" in needed.questions and needed.sample is not None:
            self.channels.setIconSize(_SAMPLE_SIZE)
            for index, image in enumerate((needed.sample, needed.sample[..., ::-1])):
                self.channels.setItemIcon(index, QPixmap.fromImage(to_qimage(image)))
        for question in needed.questions:
            self._parts[question][0].show()
        self._parts[needed.questions[0]][1].setFocus()

    def use_file(self, file: Path | None) -> None:
        self._file = file
        for chooser in (self._choose, self._choose_depth):
            chooser.setAutoDefault(False)
            chooser.setText(file.name.replace("&", "&&") if file else "From a file…")
        if file:
            for field in self.pinhole.values():
                field.clear()

    def answers(self) -> Answers:
        intrinsics: Path | Intrinsics | None = self._file
        if self._size and any(field.text().strip() for field in self.pinhole.values()):
            typed = {name: _number(field.text(), name) for name, field in self.pinhole.items()}
            intrinsics = validate(Intrinsics, {"width": self._size[0], "height": self._size[1], **typed}, "The camera")
        unit = self.unit.currentText().strip()
        scale = (_DEPTH_UNITS.get(unit) or _number(unit, "The depth unit")) if unit else None
        channels, aligned = _CHANNELS.get(self.channels.currentText()), _ALIGNMENTS.get(self.aligned.currentText())
        return Answers(intrinsics, scale, channels, aligned)

    def _ask_for_file(self) -> None:
        pick_file(self, "Choose the calibration", self.use_file, f"Calibration (*{' *'.join(CALIBRATION_SUFFIXES)})")


def _part(heading: QWidget, content: QWidget | QLayout) -> QWidget:
    part = QWidget()
    part.setLayout(column(heading, content))
    part.hide()
    return part


def _choice(box: QComboBox, question: str, answers: Iterable[str]) -> tuple[QWidget, QWidget]:
    box.addItems(list(answers))
    box.setPlaceholderText("Choose…")
    box.setCurrentIndex(-1)
    box.setAccessibleName(question)
    return _part(plain_label(question, "heading"), box), box


def _number(text: str, name: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise PumpireError(f"{name} needs a number, not {text!r}.") from None
