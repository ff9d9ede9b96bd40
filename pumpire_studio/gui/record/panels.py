"""The live pictures and the camera's controls."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from pumpire_studio.capture.camera.devices import FULL_LASER_MW, LONGEST_EXPOSURE_MS, Settings
from pumpire_studio.gui.widgets.controls import column, plain_label, row
from pumpire_studio.gui.widgets.pictures import DEPTH_COLOURS, to_qimage
from pumpire_studio.gui.widgets.theme import THEMES

_DEPTH_SPAN_M = (0.25, 6.0)
_LASER_STEP_MW = 30


class LivePicture(QWidget):
    """A picture, with advice across its foot; or, with no picture, a message in its place. Always dark."""

    def __init__(self, size: QSize) -> None:
        super().__init__()
        self.setMinimumSize(size)
        self.image: QImage | None = None
        self.message = ""

    def present(self, image: QImage | None, message: str = "") -> None:
        self.image, self.message = image, message
        self.setAccessibleDescription(message)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        dark, area = THEMES["dark"], QRectF(self.rect())
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        with QPainter(self) as painter:
            painter.fillRect(area, Qt.GlobalColor.black)
            font = painter.font()
            font.setPixelSize(17)
            painter.setFont(font)
            if not self.image:
                painter.setPen(QColor(dark.text))
                painter.drawText(area.adjusted(70, 0, -70, 0), centred, self.message)
                return
            fitted = QRectF(self.image.rect())
            fitted.setSize(fitted.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
            fitted.moveCenter(area.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(fitted, self.image)
            if self.message:
                banner = fitted.adjusted(0, fitted.height() - 24 * len(self.message.splitlines()) - 16, 0, 0)
                painter.fillRect(banner, QColor(dark.warning))
                painter.setPen(QColor(dark.on_accent))
                painter.drawText(banner, centred, self.message)


def depth_picture(depth_m: np.ndarray) -> QImage:
    """On a fixed scale, so that a colour always means the same distance. Black is no reading."""
    near, far = _DEPTH_SPAN_M
    levels = cv2.convertScaleAbs(np.log(np.maximum(depth_m / near, 1)), alpha=255 / np.log(far / near))
    return to_qimage(cv2.copyTo(cv2.applyColorMap(levels, DEPTH_COLOURS), (depth_m > 0).view(np.uint8)))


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
