"""A folder of colour and depth images, as a source."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pumpire_studio.capture.importers.calibration.depth import METRES
from pumpire_studio.capture.importers.calibration.files import calibration_files
from pumpire_studio.capture.importers.calibration.lenses import Size
from pumpire_studio.capture.importers.calibration.settling import Answers, Calibration, CalibrationNeeded, Question
from pumpire_studio.capture.importers.folders.alignment import depth_camera
from pumpire_studio.capture.importers.folders.image_files import read_color, read_depth
from pumpire_studio.capture.importers.folders.layouts import ImagePair, find_pairs
from pumpire_studio.capture.importers.registration import aligned, resized
from pumpire_studio.capture.importers.source import Source
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.workers import workers
from pumpire_studio.scenes.recording import Device, Frame

_READ_AHEAD = 6
_SATURATED = 65535
_MILLIMETRES = 0.001
_NEAREST_RANGE_M, _FARTHEST_RANGE_M = 0.05, 50.0
_VIEWER_NOTE = (
    "The Viewer saves colour and depth by separate clicks, so the camera must have stood still. "
    "Its snapshots state no distortion, which matters on a D455."
)
_UNCALIBRATED_SNAPSHOT = "Depth was taken as aligned to colour, which the Viewer's is only on a D405."


@contextmanager
def open_folder(folder: Path, answers: Answers, waiting: Callable[[], object]) -> Iterator[Source]:
    pairs, notes = find_pairs(folder)
    first = pairs[0]
    calibration = Calibration(folder, answers, calibration_files(folder))
    size = _size(color := read_color(first.color))
    depth = read_depth(first.depth, [*calibration.depth_sizes(), size])
    floats = depth.dtype.kind == "f"
    questions: dict[Question, str] = {}
    if first.color.suffix.lower() == ".npy" and not answers.channels:
        questions["channels"] = f"the order of the channels in {first.color} cannot be told"
    try:
        info = calibration.describe(size, Device(name="Imported folder"), floats, questions)
    except CalibrationNeeded as needed:
        needed.sample = color
        raise
    if floats:
        _check_unit([pair.depth for pair in pairs], info.depth_scale)
    camera = depth_camera(calibration, info.intrinsics, first.depth, _size(depth))
    if camera:
        notes.append("Depth was aligned to colour, from the calibration of both cameras.")
    elif _size(depth) != size:
        notes.append("Depth was taken as aligned to colour, and resized from {}×{} to match.".format(*_size(depth)))
    if first.depth.suffix.lower() == ".raw":
        notes += [_VIEWER_NOTE] if camera else [_VIEWER_NOTE, _UNCALIBRATED_SNAPSHOT]
    in_metres = info.depth_scale == METRES
    if floats:
        info = info.but(depth_scale=_MILLIMETRES) if in_metres else info
        notes.append(f"Floating-point depth was rounded to steps of {info.depth_scale * 1000:g} mm.")
    reader = _Reader(size, _size(depth), floats, in_metres, answers.channels == "bgr", resize=camera is None)
    with workers() as pool:
        source = Source(info, _frames(pool, reader, pairs, notes), len(pairs), notes)
        with aligned(source, camera, waiting) if camera else nullcontext(source) as source:
            yield source


def _size(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]


def _check_unit(paths: list[Path], scale: float) -> None:
    """A script that saves metres often saves the sensor's unit beside them all the same."""
    for path in paths:
        depth = read_depth(path, [])
        if (readings := depth[np.isfinite(depth) & (depth > 0)]).size:
            if _NEAREST_RANGE_M <= (usual := float(np.median(readings))) * scale <= _FARTHEST_RANGE_M:
                return
            reason = f"{path} holds depths of about {usual:.3g}, or {usual * scale:.3g} m in units of {scale:g} m"
            raise CalibrationNeeded({"depth_scale": reason})


@dataclass(frozen=True)
class _Reader:
    """Holds every pair to what the first was like."""

    color_size: Size
    depth_size: Size
    floats: bool
    in_metres: bool
    arrays_are_bgr: bool
    resize: bool

    def __call__(self, pair: ImagePair) -> tuple[Frame, int]:
        """The frame, and how many of its depths were no distance."""
        color, depth = read_color(pair.color), read_depth(pair.depth, [self.depth_size])
        for path, image, size in ((pair.color, color, self.color_size), (pair.depth, depth, self.depth_size)):
            if _size(image) != size:
                raise PumpireError("{} is {}×{}, unlike the images before it.".format(path, *_size(image)))
        if (depth.dtype.kind == "f") != self.floats:
            raise PumpireError(f"{pair.depth} holds {depth.dtype}, unlike the images before it.")
        if self.arrays_are_bgr and pair.color.suffix.lower() == ".npy":
            color = color[..., ::-1]
        if self.floats:
            depth = np.rint(np.nan_to_num(depth.astype(float), posinf=0) * (1000 if self.in_metres else 1))
        saturated = 0
        if pair.depth.suffix.lower() != ".raw":  # a RealSense's own values stay as they are
            beyond = depth >= _SATURATED
            if (saturated := int(np.count_nonzero(beyond))) or depth.dtype != np.uint16:
                depth = np.where(beyond | (depth < 0), 0, depth).astype(np.uint16)
        return Frame(color, resized(depth, self.color_size) if self.resize else depth, pair.time_s), saturated


def _frames(pool: Executor, reader: _Reader, pairs: list[ImagePair], notes: list[str]) -> Iterator[Frame]:
    """Unlike `pool.map`, holds only a few decoded frames however slow the disk is."""
    pending: deque[Future[tuple[Frame, int]]] = deque(pool.submit(reader, pair) for pair in pairs[:_READ_AHEAD])
    saturated = 0
    for index in range(_READ_AHEAD, len(pairs) + _READ_AHEAD):
        frame, count = pending.popleft().result()
        if index < len(pairs):
            pending.append(pool.submit(reader, pairs[index]))
        saturated += count
        yield frame
    if saturated:
        notes.append(f"{saturated:,} depths of {_SATURATED} units or more were taken as no reading.")
