"""What is set before a take: the scene's details, the take's length, and the camera."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLayout, QLineEdit, QSlider, QSpinBox, QWidget

from pumpire_studio.capture.camera.devices import (
    DEFAULT_FRAMES,
    FPS,
    FULL_LASER_MW,
    LONGEST_EXPOSURE_MS,
    MOST_FRAMES_TO_COVER,
    SIMULATED_CAMERA,
    Camera,
    Settings,
)
from pumpire_studio.capture.naming import free_scene_name
from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES, Annotation
from pumpire_studio.core.lengths import format_length, parse_readings
from pumpire_studio.core.limits import MAX_RECORDED_FRAMES
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.controls import chip, column, plain_label, row
from pumpire_studio.review.edits.scene_edits import set_environment, set_notes, set_readings, set_surfaces
from pumpire_studio.scenes.choice import FEWEST_FRAMES

_LASER_STEP_MW = 30
_COUNTDOWN_S = 3


class SceneForm(QWidget):
    def __init__(self, workspace: Path, unit: str) -> None:
        super().__init__()
        self._unit = unit
        self.name = QLineEdit(free_scene_name(workspace))
        self.tape = QLineEdit(placeholderText=f"{unit}, now or later")
        self.tape.setToolTip("73.5 cm, 735mm, 29 1/8 in or 2' 5\".\nPart several readings with semicolons.")
        self.note = QLineEdit(placeholderText="Private note")
        for field, name in ((self.name, "Scene name"), (self.tape, "Tape length"), (self.note, "Note")):
            field.setAccessibleName(name)
        self.true_length = plain_label(role="muted")
        self.tags = {word: chip(word, partial(self._keep_one_environment, word)) for word in (*ENVIRONMENTS, *SURFACES)}
        surfaces = QGridLayout()
        for index, word in enumerate(SURFACES):
            surfaces.addWidget(self.tags[word], *divmod(index, 3))
        fields = row(_headed("Scene name", self.name), _headed("Tape, A to B", self.tape))
        environments = row(*(self.tags[word] for word in ENVIRONMENTS))
        self.setLayout(column(fields, self.true_length, environments, surfaces, self.note))
        self.tell_length(None)

    def tell_length(self, metres: float | None) -> None:
        self.true_length.setVisible(bool(metres))
        if metres:
            self.true_length.setText(f"The simulated stickers are {format_length(round(metres, 4), self._unit)} apart.")

    def details(self) -> Annotation:
        """Raises if the tape is no length."""
        tagged = [word for word, tag in self.tags.items() if tag.isChecked()]
        details = set_notes(Annotation.blank(""), self.note.text())
        details = set_readings(details, details.stickers, parse_readings(self.tape.text(), self._unit))
        details = set_environment(details, next((word for word in tagged if word in ENVIRONMENTS), None))
        return set_surfaces(details, [word for word in tagged if word in SURFACES])

    def _keep_one_environment(self, pressed: str) -> None:
        for word in set(ENVIRONMENTS) - {pressed} if pressed in ENVIRONMENTS else ():
            self.tags[word].setChecked(False)


class TakeForm(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.frames = QSpinBox(minimum=FEWEST_FRAMES, maximum=MAX_RECORDED_FRAMES, value=DEFAULT_FRAMES, singleStep=FPS)
        self.frames.setSuffix(" frames")
        self.frames.setAccessibleName("Frames")
        self.frames.setFixedHeight(30)
        self.until_covered, self.countdown = QCheckBox("Stop once covered"), QCheckBox(f"Count down {_COUNTDOWN_S} s")
        self.until_covered.toggled.connect(self._leave_time_to_cover)
        for key, box in (("record/until_covered", self.until_covered), ("record/countdown", self.countdown)):
            box.setChecked(preferences[key] == "yes")
            box.toggled.connect(lambda on, key=key: preferences.__setitem__(key, "yes" if on else "no"))
        self.setLayout(row(self.frames, self.until_covered, self.countdown, spacing=12))

    @property
    def countdown_s(self) -> int:
        return _COUNTDOWN_S if self.countdown.isChecked() else 0

    def _leave_time_to_cover(self, until_covered: bool) -> None:
        self.frames.setPrefix("at most " if until_covered else "")
        if self.frames.value() in (DEFAULT_FRAMES, MOST_FRAMES_TO_COVER):
            self.frames.setValue(MOST_FRAMES_TO_COVER if until_covered else DEFAULT_FRAMES)


class CameraPicker(QComboBox):
    """Remembers the last camera. The simulated one is only ever chosen by hand, and gives way to a real one."""

    def __init__(self, preferences: Preferences) -> None:
        super().__init__(placeholderText="No camera")
        self.setAccessibleName("Camera")
        self._preferences = preferences
        self._by_hand: Camera | None = None
        self.activated.connect(self._choose)

    def show_cameras(self, cameras: list[Camera], running: Camera | None) -> None:
        last = self._preferences["record/camera"]
        listed = [*sorted(cameras, key=lambda camera: (bool(camera.problem), str(camera) != last)), SIMULATED_CAMERA]
        self.clear()
        for camera in listed:
            self.addItem(str(camera), camera)
        if running in cameras or (running == self._by_hand == SIMULATED_CAMERA):
            self.setCurrentIndex(listed.index(running))
        else:
            self.setCurrentIndex(0 if cameras or last == str(SIMULATED_CAMERA) else -1)

    def remember(self) -> None:
        self._preferences["record/camera"] = self.currentText()

    def _choose(self) -> None:
        self._by_hand = self.currentData()
        self.remember()


class CameraControls(QWidget):
    changed = Signal(object)
    """The new `Settings`."""

    def __init__(self) -> None:
        super().__init__()
        self.automatic = QCheckBox("Automatic")
        self.automatic.setChecked(True)
        self.exposure = _slider("Exposure", 1, int(LONGEST_EXPOSURE_MS), 8)
        self.laser = _slider("Laser power", 0, FULL_LASER_MW // _LASER_STEP_MW, Settings.laser_mw // _LASER_STEP_MW)
        self._exposure_text, self._laser_text = plain_label(role="muted"), plain_label(role="muted")
        self.setLayout(
            column(
                row(plain_label("Exposure", "heading"), self._exposure_text, None, self.automatic),
                self.exposure,
                row(plain_label("Laser", "heading"), self._laser_text, None),
                self.laser,
            )
        )
        for signal in (self.automatic.toggled, self.exposure.valueChanged, self.laser.valueChanged):
            signal.connect(self._announce)
        self._announce()

    @property
    def settings(self) -> Settings:
        exposure_ms = None if self.automatic.isChecked() else self.exposure.value()
        return Settings(exposure_ms, self.laser.value() * _LASER_STEP_MW)

    def _announce(self) -> None:
        settings = self.settings
        self.exposure.setEnabled(settings.exposure_ms is not None)
        self._exposure_text.setText(f"{settings.exposure_ms} ms" if settings.exposure_ms else "")
        self._laser_text.setText(f"{settings.laser_mw} mW" if settings.laser_mw else "off")
        self.changed.emit(settings)


def _slider(name: str, lowest: int, highest: int, value: int) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setRange(lowest, highest)
    slider.setValue(value)
    slider.setPageStep(1)
    slider.setAccessibleName(name)
    return slider


def _headed(heading: str, field: QWidget) -> QLayout:
    return column(plain_label(heading, "heading"), field)
