"""Cameras' pixel formats and image files, as RGB and as 16-bit depth."""

import io

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_IMAGE_SIDE

# By the SDK's and ROS's names: the bytes per pixel, and OpenCV's conversion to RGB.
_COLOR_FORMATS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    **dict.fromkeys(("uyvy", "yuv422"), (2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), (2, cv2.COLOR_YUV2RGB_YUYV)),
    **dict.fromkeys(("y8", "mono8"), (1, cv2.COLOR_GRAY2RGB)),
}


def to_rgb(rows: np.ndarray, width: int, pixel_format: str) -> np.ndarray:
    """(H, W, 3) from the bytes of each row, (H, stride), which may end in padding."""
    if pixel_format not in _COLOR_FORMATS:
        raise PumpireError(f"Colour in the format {pixel_format} cannot be read; record it as RGB8.")
    channels, conversion = _COLOR_FORMATS[pixel_format]
    pixels = rows[:, : width * channels].reshape(len(rows), width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def check_size(width: int, height: int, source: object) -> None:
    if max(width, height) > MAX_IMAGE_SIDE:
        raise PumpireError(f"{source} is {width}×{height}; an image may have at most {MAX_IMAGE_SIDE} pixels a side.")


def decode_color(content: bytes, source: object) -> np.ndarray:
    image = _decode(content, source)
    if image.dtype != np.uint8:
        raise PumpireError(f"{source} is not an 8-bit colour image; are colour and depth swapped?")
    height, width = image.shape[:2]
    rows = image.reshape(height, -1)
    return to_rgb(rows, width, {1: "mono8", 3: "bgr8", 4: "bgra8"}.get(rows.shape[1] // width, "grey with alpha"))


def decode_depth(content: bytes, source: object) -> np.ndarray:
    image = _decode(content, source)
    remedy = "export the sensor's raw depth as 16-bit, one-channel PNG"
    if image.ndim == 3:
        raise PumpireError(f"{source} is a colourised picture of depth, from which no distance can be read; {remedy}.")
    if image.dtype != np.uint16:
        kind = "8-bit depth, whose 256 levels are too coarse" if image.itemsize == 1 else f"{image.dtype} depth"
        raise PumpireError(f"{source} holds {kind}; {remedy}.")
    return image


def _decode(content: bytes, source: object) -> np.ndarray:
    """As stored: turning an image by its EXIF tag would part it from its intrinsics."""
    try:
        # OpenCV cannot tell an image's size without allocating it.
        header = PngImageFile if content.startswith(b"\x89PNG") else JpegImageFile
        check_size(*header(io.BytesIO(content)).size, source)
        image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    except OSError, SyntaxError, ValueError, cv2.error:
        image = None
    if image is None:
        raise PumpireError(f"{source} is damaged, or is neither a PNG nor a JPEG image.")
    return image
