"""Recording a new scene."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, QSize, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QProgressBar, QPushButton, QStackedWidget, QWidget

from pumpire_studio.capture.camera.devices import FPS, NO_CAMERA, SIMULATED_CAMERA, Camera, Settings
from pumpire_studio.capture.camera.guidance import Advice
from pumpire_studio.capture.camera.recorder import Recorded, Recorder, check_place
from pumpire_studio.capture.camera.streaming import Status
from pumpire_studio.capture.sticker_sheet import sticker_sheet
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.files import write_atomically
from pumpire_studio.core.names import check_scene_name
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.record.coverage_view import CoverageView
from pumpire_studio.gui.record.feed import CameraFeed
from pumpire_studio.gui.record.forms import CameraControls, CameraPicker, SceneForm, TakeForm
from pumpire_studio.gui.record.viewfinder import Banner, DepthView, LivePicture
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row, set_role, tell
from pumpire_studio.gui.widgets.tasks import Task
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.scenes.recording import frames_that_fit

_SIDE_WIDTH = 290
_FEW_SCENES = 3
_HARMLESS_DROPS = 0.1


class RecordDialog(QDialog):
    recorded = Signal(object)
    """The new scene's folder."""

    def __init__(self, workspace: Path, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Record a scene")
        self._workspace = workspace
        self._recording = False
        self._saving: Task | None = None
        self._seconds_to_go = 0
        self._start: Callable[[], None]
        self._countdown = QTimer(self, interval=1000)
        self._countdown.timeout.connect(self._count_down)
        self._make_widgets(Preferences())
        self._lay_out()
        self.feed = CameraFeed(self)
        self.feed.listed.connect(self.show_cameras)
        self.feed.cannot_list.connect(lambda reason: self.show_cameras([], reason))
        self.feed.updated.connect(self._show_status)
        self.feed.ended.connect(self._conclude)
        self.finished.connect(self.feed.close)
        self.cameras.addItem(str(SIMULATED_CAMERA), SIMULATED_CAMERA)
        self._show_idle("Looking for cameras…")

    def _make_widgets(self, preferences: Preferences) -> None:
        self.banner, self.picture = Banner(), LivePicture(QSize(640, 300))
        self.depth_view, self.coverage = DepthView(_SIDE_WIDTH), CoverageView()
        self.cameras = CameraPicker(preferences)
        self.cameras.activated.connect(self._open_camera)
        self.form, self.take = SceneForm(self._workspace, preferences["unit"]), TakeForm(preferences)
        self.take.frames.valueChanged.connect(self._show_room)
        self.controls = CameraControls()
        self.controls.changed.connect(self._apply)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(10)
        self.count, self.rate, self.room = plain_label(role="title"), plain_label(), plain_label()
        self.fault = plain_label(role="error", wrap=True)
        self.sheet = button("Sticker sheet…", self._ask_for_sheet)
        self.sheet.setIcon(icon("sheet"))
        self.go = button("Record", self._press, primary=True)
        self.go.setMinimumSize(150, 38)

    def _lay_out(self) -> None:
        self._setup, self._side = QWidget(), QStackedWidget()
        camera = column(plain_label("Camera", "heading"), self.cameras)
        self._setup.setLayout(column(self.form, None, camera, self.controls, spacing=10))
        for page in (self._setup, self.coverage):
            self._side.addWidget(page)
        self._side.setFixedWidth(_SIDE_WIDTH)
        view = column(self.banner, self.picture, self.bar, spacing=0)
        view.setStretch(1, 1)
        figures = row(self.count, None, self.room, self.rate, spacing=18)
        body = row(column(view, figures), column(self.depth_view, self._side, spacing=10), spacing=14)
        body.setStretch(0, 1)
        foot = row(self.sheet, self.take, None, button("Close", self.reject), self.go, spacing=12)
        whole = column(body, self.fault, foot, spacing=6, margins=(14, 12))
        whole.setStretch(0, 1)
        self.setLayout(whole)
        self.resize(1170, 670)
        self._show_fault("")
        for other in self.findChildren(QPushButton):  # Enter records, wherever the focus has gone
            other.setAutoDefault(False)
        self.go.setDefault(True)
        self.form.tape.setFocus()

    def show_cameras(self, cameras: list[Camera], why_none: str = NO_CAMERA) -> None:
        running = self.feed.recorder.camera if self.feed.recorder else None
        if self._recording:
            return  # if it was the recording camera that went, its recorder will say so
        self.cameras.show_cameras(cameras, running)
        if not (chosen := self.cameras.currentData()):
            self.feed.release()
            self._show_idle(why_none)
        elif chosen != running:
            self._open_camera()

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
            self._show_fault(explain(error))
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
        if not (recorder := self.feed.recorder):
            self._open_camera()
        elif self._countdown.isActive():
            self._show_idle("")
        elif self._recording:
            recorder.stop()
        else:
            self._prepare(recorder)

    def _prepare(self, recorder: Recorder) -> None:
        """Whatever is wrong with the form is said before the countdown."""
        frames = self.take.frames.value()
        try:
            folder = self._workspace / check_scene_name(self.form.name.text().strip())
            check_place(folder, recorder.camera, frames)
            self._start = partial(
                recorder.start, folder, frames, self.take.until_covered.isChecked(), self.form.details()
            )
        except (PumpireError, OSError) as error:
            self._show_fault(explain(error))
            return
        self._show_fault("")
        self.cameras.remember()
        self.go.setFocus()  # so that Space stops
        self._recording, self._seconds_to_go = True, self.take.countdown_s + 1
        self._countdown.start()
        self._count_down()

    def _count_down(self) -> None:
        self._seconds_to_go -= 1
        if self._seconds_to_go:
            self.banner.present(Advice(f"Recording in {self._seconds_to_go}", "Aim at both stickers.", "step"))
            self._show_state("Cancel", True)
            return
        self._countdown.stop()
        try:
            self._start()
        except (PumpireError, OSError) as error:
            self._show_idle("")
            self._show_fault(explain(error))
        else:
            self._show_state("Stop", True)

    def _show_idle(self, message: str) -> None:
        self._recording, self._saving = False, None
        self._countdown.stop()
        self.banner.present(None)
        self.picture.say(message)
        self.depth_view.present(None)
        self.form.tell_length(None)
        self._show_progress("", 0, 1)
        self._show_room()
        self.rate.clear()
        can_retry = not self.feed.recorder and self.cameras.currentIndex() >= 0
        self._show_state("Try again" if can_retry else "Record", can_retry)

    def _show_state(self, verb: str, possible: bool) -> None:
        self.go.setText(verb)
        self.go.setEnabled(possible)
        self._side.setCurrentWidget(self.coverage if self._recording else self._setup)
        for widget in (self._setup, self.take, self.sheet):
            widget.setEnabled(not self._recording)
        self.controls.setEnabled(self.cameras.currentData() != SIMULATED_CAMERA)

    def _show_status(self, status: Status) -> None:
        preview, frames = status.preview, self.take.frames.value()
        self.picture.present(preview.color, preview.marks, self.cameras.currentData().size[0])
        self.depth_view.present(preview.depth_m)
        self.coverage.present(preview.coverage)
        self.form.tell_length(status.true_length_m)
        self.rate.setText(f"{status.fps:.0f} fps · {status.dropped} dropped")
        set_role(self.rate, "warning" if status.dropped or 0 < status.fps < 0.9 * FPS else "muted")
        if self._countdown.isActive():
            return
        self.banner.present(Advice("Warming up…", tone="step") if status.warming_up else preview.advice)
        if self._recording:
            self._show_progress(f"Recording  {status.recorded} / {frames}", status.recorded, frames)
        else:
            ready = "Ready, with simulated frames" if self.cameras.currentData() == SIMULATED_CAMERA else "Ready"
            self._show_progress("" if status.warming_up else ready, 0, 1)
            self._show_state("Record", not status.warming_up)

    def _show_progress(self, text: str, done: int, total: int) -> None:
        self.count.setText(text)
        self.bar.setMaximum(total)
        self.bar.setValue(done)

    def _show_room(self) -> None:
        size = (self.cameras.currentData() or SIMULATED_CAMERA).size
        scenes = frames_that_fit(self._workspace, size) // self.take.frames.value()
        self.room.setText(f"Room for {scenes:,} such scene{'' if scenes == 1 else 's'} on the disk")
        set_role(self.room, "warning" if scenes < _FEW_SCENES else "muted")

    def _show_fault(self, message: str) -> None:
        self.fault.setText(message)
        self.fault.setVisible(bool(message))

    def _conclude(self, recorder: Recorder) -> None:
        if not recorder.folder:
            self._show_idle(recorder.fault or "")
            return
        self.banner.present(Advice("Recorded", "Leave the stickers up until you have read the checks.", "done"))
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
        elif recorded.dropped > _HARMLESS_DROPS * recorded.frames:
            remedy = "Close other programs and record to an internal SSD; `pumpire-studio doctor` tests both."
            tell(self.parentWidget(), "Many frames were dropped", f"{recorded} {remedy}")
