"""Recording a new scene."""

from pathlib import Path

from PySide6.QtCore import QLocale, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QLineEdit, QProgressBar, QSpinBox, QWidget

from pumpire_studio.capture.camera.devices import DEFAULT_FRAMES, FPS, NO_CAMERA, SIMULATED_CAMERA, Camera, Settings
from pumpire_studio.capture.camera.recorder import Recorded, Recorder
from pumpire_studio.capture.camera.streaming import Status
from pumpire_studio.capture.naming import free_scene_name
from pumpire_studio.capture.sticker_sheet import sticker_sheet
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.files import write_atomically
from pumpire_studio.core.limits import MAX_RECORDED_FRAMES
from pumpire_studio.core.names import check_scene_name
from pumpire_studio.gui.record.feed import CameraFeed
from pumpire_studio.gui.record.panels import CameraControls, LivePicture, depth_picture
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row, set_role, tell
from pumpire_studio.gui.widgets.pictures import to_qimage
from pumpire_studio.gui.widgets.tasks import Task
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.scenes.choice import FEWEST_FRAMES

_HOW_TO_MOVE = "Keep both stickers in view. Move slowly: near and far, around them, and let them wander over the image."


class RecordDialog(QDialog):
    recorded = Signal(object)
    """The new scene's folder."""

    def __init__(self, workspace: Path, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Record a scene")
        self._workspace = workspace
        self._recording = False
        self._saving: Task | None = None
        self._make_widgets()
        self._lay_out()
        self.feed = CameraFeed(self)
        self.feed.listed.connect(self.show_cameras)
        self.feed.cannot_list.connect(lambda reason: self.show_cameras([], reason))
        self.feed.updated.connect(self._show_status)
        self.feed.ended.connect(self._conclude)
        self.finished.connect(self.feed.close)
        self.show_cameras([], "Looking for cameras…")

    def _make_widgets(self) -> None:
        self.picture, self.depth_view = LivePicture(QSize(560, 315)), LivePicture(QSize(272, 153))
        self.cameras = QComboBox(placeholderText="No camera")
        self.cameras.activated.connect(self._open_camera)
        self.name = QLineEdit(free_scene_name(self._workspace))
        self.frames = QSpinBox(minimum=FEWEST_FRAMES, maximum=MAX_RECORDED_FRAMES, value=DEFAULT_FRAMES, singleStep=FPS)
        self.controls = CameraControls()
        self.controls.changed.connect(self._apply)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(6)
        self.count, self.rate = plain_label(role="title"), plain_label(role="muted")
        self.fault = plain_label(role="error", wrap=True)
        self.sheet = button("Sticker sheet…", self._ask_for_sheet)
        self.sheet.setIcon(icon("sheet"))
        self.go = button("Record", self._press, primary=True)
        self.go.setMinimumSize(130, 34)
        for field, name in ((self.cameras, "Camera"), (self.name, "Scene name"), (self.frames, "Frames")):
            field.setAccessibleName(name)

    def _lay_out(self) -> None:
        self._setup = QWidget()
        self._setup.setFixedWidth(self.depth_view.minimumWidth())
        self.depth_view.setFixedSize(self.depth_view.minimumSize())
        for field in (self.name, self.frames):
            field.setFixedHeight(30)
        scene = row(
            column(plain_label("Scene name", "heading"), self.name),
            column(plain_label("Frames", "heading"), self.frames),
        )
        camera = column(plain_label("Camera", "heading"), self.cameras)
        self._setup.setLayout(column(camera, scene, self.controls, spacing=14))
        side = column(self.depth_view, self._setup, None, spacing=14)
        view = column(self.picture, self.bar, row(self.count, None, self.rate), spacing=8)
        view.setStretch(0, 1)
        body = row(view, side, spacing=16)
        body.setStretch(0, 1)
        foot = row(self.sheet, None, button("Close", self.reject), self.go, spacing=8)
        advice = plain_label(_HOW_TO_MOVE, "muted", wrap=True)
        whole = column(body, column(advice, self.fault, spacing=2), foot, spacing=8, margins=(18, 16))
        whole.setStretch(0, 1)
        self.setLayout(whole)
        self.resize(1130, 630)
        self.go.setDefault(True)

    def show_cameras(self, cameras: list[Camera], why_none: str = NO_CAMERA) -> None:
        """Keeps a running camera, or else opens a real one. The simulated camera is only ever chosen by hand."""
        running = self.feed.recorder.camera if self.feed.recorder else None
        if self._recording:
            return  # if it was the recording camera that went, its recorder will say so
        listed = [*sorted(cameras, key=lambda camera: bool(camera.problem)), SIMULATED_CAMERA]
        self.cameras.clear()
        for camera in listed:
            self.cameras.addItem(str(camera), camera)
        self.cameras.setCurrentIndex(listed.index(running) if running in listed else 0 if cameras else -1)
        if running in listed:
            return
        if cameras:
            self._open_camera()
        else:
            self.feed.release()
            self._show_idle(why_none)

    def reject(self) -> None:
        """Esc or Close during a recording stops it, and never throws frames away."""
        if self._saving:
            self._saving.cancel()  # skips only the compacting
        elif self._recording:
            self._press()
        else:
            super().reject()

    def save_sheet(self, file: str) -> None:
        on_letter = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
        try:
            write_atomically(Path(file), sticker_sheet("letter" if on_letter else "a4"))
        except OSError as error:
            self.fault.setText(explain(error))
        else:
            QDesktopServices.openUrl(QUrl.fromLocalFile(file))

    def _ask_for_sheet(self) -> None:
        picker = QFileDialog(self, "Save the sticker sheet", str(self._workspace / "stickers.pdf"), "PDF (*.pdf)")
        picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        picker.setDefaultSuffix("pdf")
        picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        picker.fileSelected.connect(self.save_sheet)
        picker.open()

    def _open_camera(self) -> None:
        try:
            self.feed.open(self.cameras.currentData(), self.controls.settings)
        except (PumpireError, OSError) as error:
            self._show_idle(explain(error))
        else:
            self._show_idle("Starting the camera…")

    def _apply(self, settings: Settings) -> None:
        if self.feed.recorder:
            self.feed.recorder.apply(settings)

    def _press(self) -> None:
        recorder = self.feed.recorder
        if not recorder:
            self._open_camera()
        elif self._recording:
            recorder.stop()
        else:
            try:
                recorder.start(self._workspace / check_scene_name(self.name.text().strip()), self.frames.value())
            except (PumpireError, OSError) as error:
                self.fault.setText(explain(error))
                return
            self.fault.clear()
            self._recording = True
            self.go.setFocus()  # so that Space stops
            self._show_state("Stop", True)

    def _show_idle(self, message: str) -> None:
        self._recording, self._saving = False, None
        self.picture.present(None, message)
        self.depth_view.present(None)
        self._show_progress("", 0, 1)
        self.rate.clear()
        can_retry = not self.feed.recorder and self.cameras.currentIndex() >= 0
        self._show_state("Try again" if can_retry else "Record", can_retry)

    def _show_state(self, verb: str, possible: bool) -> None:
        self.go.setText(verb)
        self.go.setEnabled(possible)
        for widget in (self._setup, self.sheet):
            widget.setEnabled(not self._recording)
        self.controls.setEnabled(self.cameras.currentData() != SIMULATED_CAMERA)

    def _show_status(self, status: Status) -> None:
        advice = "" if status.warming_up else "\n".join(status.preview.advice)
        self.picture.present(to_qimage(status.preview.color), advice)
        self.depth_view.present(depth_picture(status.preview.depth_m))
        self.rate.setText(f"{status.fps:.0f} fps · {status.dropped} dropped")
        set_role(self.rate, "warning" if status.dropped or 0 < status.fps < 0.9 * FPS else "muted")
        if self._recording:
            self._show_progress(f"{status.recorded} / {self.frames.value()}", status.recorded, self.frames.value())
        else:
            ready = "Ready, with simulated frames" if self.cameras.currentData() == SIMULATED_CAMERA else "Ready"
            self._show_progress("Warming up…" if status.warming_up else ready, 0, 1)
            self._show_state("Record", not status.warming_up)

    def _show_progress(self, text: str, done: int, total: int) -> None:
        self.count.setText(text)
        self.bar.setMaximum(total)
        self.bar.setValue(done)

    def _conclude(self, recorder: Recorder) -> None:
        if not self._recording:
            self._show_idle(recorder.fault or "")
            return
        self._show_state("Saving…", False)
        self._saving = Task(recorder.finish, self)
        self._saving.progressed.connect(self._show_progress)
        self._saving.succeeded.connect(self._hand_over)
        self._saving.failed.connect(self._show_idle)
        self._saving.cancelled.connect(self.accept)
        self._saving.start()

    def _hand_over(self, recorded: Recorded) -> None:
        self._recording, self._saving = False, None
        self.accept()
        self.recorded.emit(recorded.folder)
        if recorded.interruption:
            tell(self.parentWidget(), "The recording was cut short", str(recorded))
