"""The live stream of a RealSense camera. Runs in a child process."""

import queue
import time
from contextlib import ExitStack, suppress
from typing import Any

from pumpire_studio.capture.aligning import FrameAssembler
from pumpire_studio.capture.camera.devices import FPS, Camera, Settings
from pumpire_studio.capture.camera.discovery import (
    UNPLUGGED,
    Unresponsive,
    connected,
    describe_camera,
    failures_explained,
)
from pumpire_studio.capture.camera.options import Options, retried
from pumpire_studio.capture.isolation import CLEANUP_PATIENCE_S, attempt_within
from pumpire_studio.capture.sdk import RawImage, depth_unit, device_text, offline_context, rs
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Frame, RecordingInfo

_BACKLOG_FRAMES = 24  # rides out a slow disk, and is all that a kill can lose
_FIRST_FRAME_PATIENCE_S = 5  # as long as the SDK's own `wait_for_frames`
_FRAME_PATIENCE_S = 1.5
_RESET_TAKES_S, _RESET_PATIENCE_S = 2, 10
_DISPARITIES = 126  # that a D400's stereo matcher searches
_FRAMES_PER_GAIN_STEP = 5  # a new gain takes a few frames to show
_STILL_SILENT = "The camera does not respond, even after a reset; unplug it and plug it in again."


@failures_explained()
def open_camera(camera: Camera, cleanups: ExitStack) -> RealSenseStream:
    """A stream that has delivered a frame. A camera that does not respond is reset, once."""
    context = offline_context()
    if not (device := _find(context, camera)):
        raise PumpireError(UNPLUGGED)
    with suppress(Unresponsive):
        return RealSenseStream(context, device, camera.size, cleanups)
    try:
        return RealSenseStream(context, _reset(context, device, camera), camera.size, cleanups, was_reset=True)
    except Unresponsive:
        raise PumpireError(_STILL_SILENT) from None


def _find(context: Any, camera: Camera) -> Any:
    return next((device for found, device in connected(context) if device and found.serial == camera.serial), None)


def _reset(context: Any, device: Any, camera: Camera) -> Any:
    """The device as it comes back."""
    try:
        device.hardware_reset()
    except RuntimeError:
        raise Unresponsive from None
    deadline = time.monotonic() + _RESET_PATIENCE_S
    while time.monotonic() < deadline:
        time.sleep(_RESET_TAKES_S)  # at first it is still listed as it was
        if device := _find(context, camera):
            return device
    raise Unresponsive


class RealSenseStream:
    warm_up_frames = 30  # automatic exposure starts dark
    true_length_m = None

    @failures_explained()
    def __init__(
        self, context: Any, device: Any, size: tuple[int, int], cleanups: ExitStack, was_reset: bool = False
    ) -> None:
        if problem := describe_camera(device).problem:
            raise PumpireError(problem)
        self._arrivals: queue.Queue[list[RawImage]] = queue.Queue(_BACKLOG_FRAMES)
        self._patience_s: float = _FIRST_FRAME_PATIENCE_S
        self._previewed: int | None = 0
        self._facts = {"fps": FPS, "usb": device_text(device, "usb_type_descriptor"), "was_reset": was_reset}
        self._clocks: dict[str, str] = {}
        self._options = Options(device)
        try:
            self._options.restore_defaults()
        except RuntimeError:
            if not was_reset:  # which restores them too
                raise Unresponsive from None
        self._pipeline = rs.pipeline(context)
        self._pipeline.set_device(device)
        cleanups.callback(self._stop)
        try:
            self._start(size)
        except Unresponsive:
            attempt_within(CLEANUP_PATIENCE_S, self._stop)
            raise

    @failures_explained()
    def _start(self, size: tuple[int, int]) -> None:
        config = rs.config()
        config.enable_stream(rs.stream.color, *size, rs.format.rgb8, FPS)
        config.enable_stream(rs.stream.depth, *size, rs.format.z16, FPS)
        # `wait_for_frames` keeps only the newest set, and so loses one at every hiccup.
        active = self._pipeline.start(config, self._arrived)
        device = active.get_device()
        if not (unit := retried(lambda: depth_unit(device))):
            raise PumpireError("The camera does not report its depth unit.")
        color, depth = (
            active.get_stream(kind).as_video_stream_profile() for kind in (rs.stream.color, rs.stream.depth)
        )
        self._assembler = retried(lambda: FrameAssembler(device, color, depth, unit))
        self.least_range_m = depth.get_intrinsics().fx * self._options.baseline_m / _DISPARITIES
        self._next_frame()

    def _stop(self) -> None:
        """A camera that is left streaming may send nothing the next time, until it is plugged in again."""
        with suppress(RuntimeError):  # it is not streaming, or is gone
            self._pipeline.stop()

    @failures_explained()
    def apply(self, settings: Settings) -> None:
        self._options.apply(settings)

    def describe(self) -> RecordingInfo:
        info = self._assembler.info
        return info.but(device=info.device.but(settings={**self._facts, **self._clocks, **self._options.report()}))

    def begin(self, frames: int) -> None:
        self._previewed = None
        while not self._arrivals.empty():
            self._arrivals.get()

    @property
    def behind(self) -> bool:
        return self._arrivals.qsize() > _BACKLOG_FRAMES // 4

    @failures_explained()
    def read(self) -> Frame:
        frame = self._next_frame()
        if self._previewed is not None:
            self._previewed += 1
            if self._previewed % _FRAMES_PER_GAIN_STEP == 0:
                self._options.steer_gain(frame.color)
        return frame

    def _next_frame(self) -> Frame:
        for _ in range(4 * FPS):
            try:
                images = self._arrivals.get(timeout=self._patience_s)
            except queue.Empty:
                raise Unresponsive(UNPLUGGED) from None
            if frames := [frame for image in images if (frame := self._assembler.add(image))]:
                self._patience_s = _FRAME_PATIENCE_S
                return frames[0]
        raise Unresponsive("The camera's colour and depth do not arrive together; plug it in again.")

    def _arrived(self, arrival: Any) -> None:
        """On the SDK's thread, which must never wait. A set that finds no room shows as a gap in the timestamps."""
        frames = list(arrival.as_frameset() or [arrival])
        clocks = {f"{each.get_profile().stream_type().name}.clock": each.frame_timestamp_domain.name for each in frames}
        self._clocks = self._clocks | clocks
        with suppress(queue.Full):
            self._arrivals.put_nowait([RawImage.of(each) for each in frames])
