"""The cameras and the recorder, as signals."""

from contextlib import ExitStack

from PySide6.QtCore import QObject, QTimer, Signal

from pumpire_studio.capture.camera.devices import Camera, CameraWatcher, Settings
from pumpire_studio.capture.camera.recorder import Recorder
from pumpire_studio.core.errors import PumpireError

_POLL_MS = 20


class CameraFeed(QObject):
    listed = Signal(list)
    """The real cameras, whenever they change."""
    cannot_list = Signal(str)
    updated = Signal(object)
    """A `streaming.Status`."""
    ended = Signal(object)
    """The `Recorder`, after its recording or a fault."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.recorder: Recorder | None = None
        self._processes = processes = ExitStack()
        self._watcher = processes.enter_context(CameraWatcher())
        self.destroyed.connect(lambda: processes.close())
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def open(self, camera: Camera, settings: Settings) -> None:
        self.release()
        self.recorder = self._processes.enter_context(Recorder(camera, settings))

    def release(self) -> None:
        if self.recorder:
            self.recorder.close()
        self.recorder = None

    def close(self) -> None:
        self._timer.stop()
        self._processes.close()

    def _poll(self) -> None:
        try:
            if (cameras := self._watcher.poll()) is not None:
                self.listed.emit(cameras)
        except PumpireError as error:
            self.cannot_list.emit(str(error))
        if recorder := self.recorder:
            if status := recorder.poll():
                self.updated.emit(status)
            if recorder.ended:
                self.release()
                self.ended.emit(recorder)
