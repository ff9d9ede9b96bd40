"""From the SDK's two raw streams to frames: paired by time, in RGB, with depth aligned by `rs.align`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from pumpire_studio.capture.pairing import Pairer
from pumpire_studio.capture.pixels import check_size, to_rgb
from pumpire_studio.capture.sdk import RawImage, SoftwareStream, device_text, rs
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.documents import validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_IMAGE_SIDE
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo

_FISHEYES = (rs.distortion.ftheta, rs.distortion.kannala_brandt4)


class FrameAssembler:
    def __init__(self, device: Any, color: Any, depth: Any, depth_scale: float) -> None:
        """`color` and `depth` are the video stream profiles of `device`."""
        self.info = _describe(device, color.get_intrinsics(), depth_scale)
        check_size(depth.width(), depth.height(), "The depth stream")
        self.pairer: Pairer[np.ndarray] = Pairer(1 / max(color.fps(), depth.fps(), 1))
        self._color_format, self._depth_width = color.format().name, depth.width()
        self._units: set[float] = set()
        self._aligner = Aligner(
            color.get_intrinsics(), depth.get_intrinsics(), depth.get_extrinsics_to(color), depth_scale
        )

    def add(self, image: RawImage) -> Frame | None:
        """The frame that `image` completes, if any."""
        if image.depth_unit:
            self._units.add(image.depth_unit)
        if len(self._units) > 1:
            raise PumpireError("The camera's depth unit changes during the recording, and a scene can have only one.")
        pair = self.pairer.add("color" if image.is_color else "depth", image.time_s, image.rows)
        if pair is None:
            return None
        time_s, color, depth = pair
        aligned = self._aligner.align(depth.view(np.uint16)[:, : self._depth_width])
        return Frame(to_rgb(color, self.info.intrinsics.width, self._color_format), aligned, time_s)


def _describe(device: Any, lens: Any, depth_scale: float) -> RecordingInfo:
    if lens.model in _FISHEYES:
        raise PumpireError(f"The colour camera has a fisheye lens ({lens.model.name}), which is not supported.")
    pinhole = {"width": lens.width, "height": lens.height, "fx": lens.fx, "fy": lens.fy, "cx": lens.ppx, "cy": lens.ppy}
    return RecordingInfo(
        intrinsics=validate(Intrinsics, pinhole, "The colour camera's calibration"),
        # The SDK's three Brown-Conrady models all project as OpenCV's does, but for a second-order tangential term.
        distortion=tuple(lens.coeffs) if _is_distorted(lens) else (),
        depth_scale=depth_scale,
        device=Device(
            name=device_text(device, "name") or "RealSense",
            serial=device_text(device, "serial_number"),
            firmware=device_text(device, "firmware_version"),
        ),
    )


class Aligner:
    """`rs.align` takes only SDK frames, so copied depth goes back in through a software twin of the camera."""

    def __init__(self, color_lens: Any, depth_lens: Any, depth_to_color: Any, depth_scale: float) -> None:
        self._height, target = color_lens.height, _target_lens(color_lens, depth_lens)
        self._twin = rs.software_device()
        self._depth = SoftwareStream(self._twin, rs.stream.depth, rs.format.z16, depth_lens, 30, depth_scale)
        self._color = SoftwareStream(self._twin, rs.stream.color, rs.format.y8, target, 30)
        self._depth.profile.register_extrinsics_to(self._color.profile, depth_to_color)
        self._twin.create_matcher(rs.matchers.default)
        self._syncer, self._align = rs.syncer(4), rs.align(rs.stream.color)
        for stream in (self._depth, self._color):
            stream.sensor.open(stream.profile)
            stream.sensor.start(self._syncer)
        # Aligning reads the colour frame's geometry and never its pixels.
        self._blank = np.zeros((target.height, target.width), np.uint8)
        self._pushed = 0

    @classmethod
    def from_calibration(
        cls,
        depth: Intrinsics,
        color: Intrinsics,
        color_distortion: Sequence[float],
        depth_to_color: np.ndarray,
        depth_scale: float,
    ) -> Self:
        """For undistorted depth. `color_distortion` is in OpenCV's order; `depth_to_color` is (4, 4), in metres."""
        if any(color_distortion[5:]):
            raise PumpireError("Depth cannot be aligned to a colour lens with more than five distortion coefficients.")
        pose = rs.extrinsics()
        pose.rotation, pose.translation = depth_to_color[:3, :3].T.ravel().tolist(), depth_to_color[:3, 3].tolist()
        return cls(_sdk_lens(color, color_distortion), _sdk_lens(depth), pose, depth_scale)

    def align(self, depth: np.ndarray) -> np.ndarray:
        for _ in range(3):  # a new syncer lets its first frames through singly
            self._pushed += 1
            self._depth.push(depth, self._pushed, self._pushed * 1000 / 30)
            self._color.push(self._blank, self._pushed, self._pushed * 1000 / 30)
            while both := self._syncer.poll_for_frames():
                if both.size() == 2 and both.get_depth_frame().get_frame_number() == self._pushed:
                    return np.array(self._align.process(both).get_depth_frame().get_data())[: self._height]
        raise PumpireError("The RealSense SDK failed to align depth to colour.")


def _sdk_lens(camera: Intrinsics, distortion: Sequence[float] = ()) -> Any:
    lens = rs.intrinsics()
    lens.width, lens.height, lens.fx, lens.fy = camera.width, camera.height, camera.fx, camera.fy
    lens.ppx, lens.ppy = camera.cx, camera.cy
    lens.model, lens.coeffs = rs.distortion.brown_conrady, [*distortion, 0, 0, 0, 0, 0][:5]
    return lens


def _target_lens(color: Any, depth: Any) -> Any:
    """The colour lens, described so that the SDK's x86 code aligns as its portable code does."""
    lens = rs.intrinsics()
    for field in ("width", "height", "fx", "fy", "ppx", "ppy", "model", "coeffs"):
        setattr(lens, field, getattr(color, field))
    if _is_distorted(color):  # it ignores the coefficients of any other model, such as a D455's
        lens.model = rs.distortion.modified_brown_conrady
    # Unless the target has more pixels per degree, it moves each depth pixel as a point and not as a square, which
    # leaves holes in slanted surfaces. Spare rows below the image raise that average and change nothing else.
    while lens.height < MAX_IMAGE_SIDE and (_pixels_per_degree(lens) <= 1.001 * _pixels_per_degree(depth)).all():
        lens.height += 8
    return lens


def _pixels_per_degree(lens: Any) -> np.ndarray:
    return np.divide((lens.width, lens.height), rs.rs2_fov(lens))


def _is_distorted(lens: Any) -> bool:
    return lens.model != rs.distortion.none and any(lens.coeffs)
