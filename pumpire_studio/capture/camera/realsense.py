"""The live stream of a RealSense camera. Runs in a child process."""

import queue
from contextlib import suppress
from typing import Any

from pumpire_studio.capture.aligning import FrameAssembler
from pumpire_studio.capture.camera.devices import FPS, Camera, Settings
from pumpire_studio.capture.camera.discovery import UNPLUGGED, connected, describe_camera, failures_explained
from pumpire_studio.capture.sdk import RawImage, depth_unit, offline_context, rs
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Frame, RecordingInfo

_BACKLOG_FRAMES = 24  # rides out a slow disk, and is all that a kill can lose
_FIRST_FRAME_PATIENCE_S = 5  # as long as the SDK's own `wait_for_frames`
_FRAME_PATIENCE_S = 1.5
_RECORDED_OPTIONS = (
    *("enable_auto_exposure", "exposure", "gain", "auto_exposure_priority", "enable_auto_white_balance"),
    *("white_balance", "emitter_enabled", "laser_power", "visual_preset"),
)


def open_camera(camera: Camera) -> "RealSenseStream":
    with failures_explained():
        context = offline_context()
        for found, device in connected(context):
            if device and found.serial == camera.serial:
                return RealSenseStream(context, device, camera.size)
    raise PumpireError(UNPLUGGED)


class RealSenseStream:
    warm_up_frames = 30  # automatic exposure starts dark

    @failures_explained()
    def __init__(self, context: Any, device: Any, size: tuple[int, int]) -> None:
        if problem := describe_camera(device).problem:
            raise PumpireError(problem)
        self._arrivals: queue.Queue[list[RawImage]] = queue.Queue(_BACKLOG_FRAMES)
        self._patience_s: float = _FIRST_FRAME_PATIENCE_S
        self._automatic: bool | None = None
        config = rs.config()
        config.enable_stream(rs.stream.color, *size, rs.format.rgb8, FPS)
        config.enable_stream(rs.stream.depth, *size, rs.format.z16, FPS)
        self._pipeline = rs.pipeline(context)
        self._pipeline.set_device(device)
        # `wait_for_frames` keeps only the newest set, and so loses one at every hiccup.
        active = self._pipeline.start(config, self._arrived)
        self._device = active.get_device()
        self._color, self._depth = (self._sensor_of(kind) for kind in (rs.stream.color, rs.stream.depth))
        if not (unit := depth_unit(self._device)):
            raise PumpireError("The camera does not report its depth unit.")
        profiles = (active.get_stream(kind).as_video_stream_profile() for kind in (rs.stream.color, rs.stream.depth))
        self._assembler = FrameAssembler(self._device, next(profiles), next(profiles), unit)

    @failures_explained()
    def apply(self, settings: Settings) -> None:
        _set(self._color, "auto_exposure_priority", 0)  # or colour slows down in dim light
        automatic = settings.exposure_ms is None
        if automatic != self._automatic:  # each switch to manual flashes another exposure: on Windows, of a second
            _set(self._color, "enable_auto_exposure", automatic)
            self._automatic = automatic
        if settings.exposure_ms is not None:
            # A colour sensor counts in tenths of a millisecond, and a stereo one (the D405's colour) in microseconds.
            per_ms = 1000 if self._color.supports(rs.option.depth_units) else 10
            _set(self._color, "exposure", settings.exposure_ms * per_ms)
        _set(self._depth, "emitter_enabled", settings.laser_mw > 0)
        if settings.laser_mw:
            _set(self._depth, "laser_power", settings.laser_mw)

    @failures_explained()
    def describe(self) -> RecordingInfo:
        settings = {
            f"{stream}.{name}": sensor.get_option(getattr(rs.option, name))
            for stream, sensor in (("color", self._color), ("depth", self._depth))
            for name in _RECORDED_OPTIONS
            if sensor.supports(getattr(rs.option, name))
        }
        info = self._assembler.info
        return info.but(device=info.device.but(settings={"fps": FPS, **settings}))

    def begin(self, frames: int) -> None:
        while not self._arrivals.empty():
            self._arrivals.get()

    @failures_explained()
    def read(self) -> Frame:
        for _ in range(4 * FPS):
            try:
                images = self._arrivals.get(timeout=self._patience_s)
            except queue.Empty:
                raise PumpireError(UNPLUGGED) from None
            if frames := [frame for image in images if (frame := self._assembler.add(image))]:
                self._patience_s = _FRAME_PATIENCE_S
                return frames[0]
        raise PumpireError("The camera's colour and depth do not arrive together; plug it in again.")

    def _arrived(self, frame: Any) -> None:
        """On the SDK's thread, which must never wait. A set that finds no room shows as a gap in the timestamps."""
        with suppress(queue.Full):
            self._arrivals.put_nowait([RawImage.of(each) for each in (frame.as_frameset() or [frame])])

    def _sensor_of(self, kind: Any) -> Any:
        sensors = self._device.query_sensors()
        return next(each for each in sensors if any(p.stream_type() == kind for p in each.get_stream_profiles()))


def _set(sensor: Any, name: str, value: float) -> None:
    """To the nearest value that the sensor takes, if it has the option at all."""
    option = getattr(rs.option, name)
    if sensor.supports(option):
        span = sensor.get_option_range(option)
        steps = round((min(max(value, span.min), span.max) - span.min) / (span.step or 1))
        sensor.set_option(option, span.min + steps * (span.step or 1))
