"""From recorded pixels to images that Qt can draw."""

import math

import cv2
import numpy as np
from PySide6.QtGui import QImage

from pumpire_studio.core.camera import Point
from pumpire_studio.scenes.recording import Recording

DEPTH_COLOURS = np.ascontiguousarray(
    cv2.applyColorMap(np.arange(255, -1, -1, dtype=np.uint8), cv2.COLORMAP_VIRIDIS).reshape(256, 1, 3)[..., ::-1]
)
"""Near to far, in RGB."""
_INKS = np.array([[0, 105, 0], [150, 255, 150]])
_BRIGHTNESS_OF_BGR = np.array([0.114, 0.587, 0.299])


def to_qimage(rgb: np.ndarray) -> QImage:
    """Converted straight into the image's own memory, in the format that Qt scales fastest."""
    height, width = rgb.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA, dst=np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4))
    return image


def magnified(recording: Recording, frame: int, centre: Point, half_width: float, side: int) -> QImage:
    """A square of `side` pixels whose exact middle shows `centre`."""
    reach = math.ceil(half_width) + 3
    left, top = math.floor(centre[0]) - reach, math.floor(centre[1]) - reach
    crop = recording.color_crop(frame, left, top, 2 * reach + 2, 2 * reach + 2)
    step = 2 * half_width / side
    corner = np.subtract(centre, (left, top)) - step * (side - 1) / 2
    source = np.column_stack([step * np.eye(2), corner])
    return to_qimage(cv2.warpAffine(crop, source, (side, side), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP))


def crosshaired(square: QImage) -> QImage:
    """A copy with hairlines through its middle. They are green, unlike the stickers, and dark on a light ground."""
    marked, side = square.copy(), square.width()
    pixels = np.frombuffer(marked.bits(), np.uint8).reshape(side, side, 4)[..., :3]
    middle, arms = slice((side - 1) // 2, side // 2 + 1), np.abs(np.arange(side) - (side - 1) / 2) > 1.5
    for lines in (pixels[middle], pixels.swapaxes(0, 1)[middle]):
        lines[:, arms] = _INKS[(lines[:, arms] @ _BRIGHTNESS_OF_BGR < 140).astype(int)]
    return marked


def thumbnail(recording: Recording, width: int) -> QImage:
    color = recording.color(recording.numbers[len(recording.numbers) // 2])
    height = max(1, round(width * color.shape[0] / color.shape[1]))
    return to_qimage(cv2.resize(color, (width, height), interpolation=cv2.INTER_AREA))


def depth_range(recording: Recording) -> tuple[float, float]:
    """Near and far in depth units, for the whole scene, so that a colour means the same in every frame."""
    frames = recording.numbers[:: max(1, len(recording.numbers) // 4)]
    depths = np.concatenate([recording.depth(frame)[::8, ::8].ravel() for frame in frames])
    near, far = np.percentile(depths[depths > 0], (2, 98)) if depths.any() else (0, 0)
    return float(near), float(max(far, near + 1))


def with_depth(color: np.ndarray, depth: np.ndarray, near: float, far: float) -> np.ndarray:
    """Tinted by depth, and darkened where the sensor has none."""
    levels = cv2.convertScaleAbs(cv2.subtract(depth, np.array([near])), alpha=255 / (far - near))
    tint = cv2.copyTo(cv2.applyColorMap(levels, DEPTH_COLOURS), (depth > 0).view(np.uint8))
    return cv2.addWeighted(color, 0.4, tint, 0.6, 0)
