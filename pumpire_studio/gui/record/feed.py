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
        self._cameras: list[Camera] | None = None
        self._announced: list[Camera] | None = None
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
                self._cameras = cameras
        except PumpireError as error:
            self.cannot_list.emit(str(error))
        if recorder := self.recorder:
            if status := recorder.poll():
                self.updated.emit(status)
            if recorder.ended:
                if not recorder.folder:  # or `finish` waits for its stream to stop, off this thread
                    recorder.close()
                self.recorder = None
                self.ended.emit(recorder)
        # A camera that is reset as it starts leaves the list and comes back, which is no reason to open it again.
        starting = self.recorder and not self.recorder.status
        if self._cameras != self._announced and not starting:
            self._announced = self._cameras
            self.listed.emit(self._cameras)
