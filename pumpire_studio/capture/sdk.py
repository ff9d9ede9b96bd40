"""pyrealsense2, and its objects as ours. Only a child process imports this module."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pumpire_studio.core.errors import PumpireError

try:
    import pyrealsense2 as rs
except ImportError as error:
    if "libusb" in str(error):
        _remedy = "needs libusb; install it with `sudo apt install libusb-1.0-0`, or your system's equivalent"
    elif isinstance(error, ModuleNotFoundError):
        _remedy = "is not installed; `pip install pyrealsense2` adds it on Linux and Windows, and macOS has none"
    else:
        _remedy = f"does not load ({error}); reinstall it with `pip install --force-reinstall pyrealsense2`"
    raise PumpireError(f"The RealSense SDK {_remedy}.") from None


def offline_context() -> Any:
    """Left to itself, the SDK also looks for cameras on the network."""
    return rs.context('{"dds": {"enabled": false}}')


def device_text(device: Any, field: str) -> str | None:
    key = getattr(rs.camera_info, field)
    return device.get_info(key) if device.supports(key) else None


def depth_unit(device: Any) -> float | None:
    """Metres. The SDK keeps it as a float32, whose nearest short decimal is what was meant."""
    for sensor in device.query_sensors():
        if sensor.supports(rs.option.depth_units):
            return float(str(np.float32(sensor.get_option(rs.option.depth_units)))) or None
    return None


@dataclass(frozen=True)
class RawImage:
    """A copy of one SDK frame: holding on to the frames themselves stalls the stream."""

    is_color: bool
    time_s: float
    rows: np.ndarray
    """(H, stride) uint8."""
    depth_unit: float | None

    @classmethod
    def of(cls, frame: Any) -> RawImage:
        rows = np.array(frame.get_data()).view(np.uint8).reshape(frame.as_video_frame().get_height(), -1)
        is_color = frame.get_profile().stream_type() == rs.stream.color
        return cls(
            is_color, frame.get_timestamp() / 1000, rows, None if is_color else frame.as_depth_frame().get_units()
        )


class SoftwareStream:
    """A sensor on an `rs.software_device`, through which arrays become SDK frames."""

    def __init__(self, device: Any, kind: Any, pixel_format: Any, intrinsics: Any, fps: int, unit: float = 0) -> None:
        self.sensor = device.add_sensor(kind.name)
        self.unit = unit
        stream = rs.video_stream()
        stream.type, stream.fmt, stream.uid, stream.fps = kind, pixel_format, int(kind), fps
        stream.width, stream.height, stream.intrinsics = intrinsics.width, intrinsics.height, intrinsics
        self.profile = self.sensor.add_video_stream(stream, True).as_video_stream_profile()
        if unit:
            self.sensor.add_read_only_option(rs.option.depth_units, unit)

    def push(self, image: np.ndarray, number: int, time_ms: float) -> None:
        frame = rs.software_video_frame()  # reusing one aborts the process
        frame.stride = image[0].nbytes
        frame.bpp = frame.stride // self.profile.width()
        frame.pixels = np.ascontiguousarray(image)
        frame.timestamp, frame.domain, frame.frame_number = time_ms, rs.timestamp_domain.hardware_clock, number
        frame.profile, frame.depth_units = self.profile, self.unit
        self.sensor.set_metadata(rs.frame_metadata_value.actual_fps, self.profile.fps() * 1000)  # the syncer needs it
        self.sensor.on_video_frame(frame)
