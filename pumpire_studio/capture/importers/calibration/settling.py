"""A source's calibration: what the user says, and then what the source says. What is unclear is asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from pumpire_studio.capture.importers.calibration.depth import (
    depth_scale_fault,
    depth_scale_of,
    depth_to_color_of,
    said_to_be_aligned,
)
from pumpire_studio.capture.importers.calibration.entries import Entry, entries_of
from pumpire_studio.capture.importers.calibration.files import read_entries
from pumpire_studio.capture.importers.calibration.lenses import Lens, Size, lens_of, stated_sizes
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Device, RecordingInfo

Channels = Literal["rgb", "bgr"]
Question = Literal["intrinsics", "depth_scale", "channels", "aligned", "depth_camera"]

_OPTIONS: dict[Question, str] = {
    "intrinsics": "--intrinsics FILE (JSON or YAML with fx, fy, cx and cy, or a 3×3 matrix)",
    "depth_scale": "--depth-scale METRES (0.001 for millimetres, 0.0002 for TUM's data, 1 for floating-point metres)",
    "channels": "--channels rgb or --channels bgr (OpenCV's order)",
    "aligned": "--aligned if depth was saved aligned to colour, or --unaligned if not",
    "depth_camera": "--intrinsics FILE (what `rs-enumerate-devices -c` prints for a RealSense will do)",
}


class CalibrationNeeded(PumpireError):
    """The source leaves something open. Import it again with the answers, which go by the questions' names."""

    def __init__(self, reasons: dict[Question, str], size: Size | None = None) -> None:
        """`size` is the colour images', for a question on their intrinsics."""
        self.reason = ", and ".join(dict.fromkeys(reason.removesuffix(".") for reason in reasons.values()))
        self.questions, self.size = tuple(reasons), size
        self.sample: np.ndarray | None = None
        """A colour image as it was saved, for a question on its channels."""
        super().__init__(f"{self.reason}; give {' and '.join(_OPTIONS[question] for question in reasons)}.")


@dataclass(frozen=True)
class Answers:
    """What the user says, which overrides what the source says."""

    intrinsics: Path | Intrinsics | None = None
    depth_scale: float | None = None
    channels: Channels | None = None
    aligned: bool | None = None

    def __post_init__(self) -> None:
        if self.depth_scale is not None:
            _check_given_scale(self.depth_scale, floats=True)
        if self.channels not in (None, "rgb", "bgr"):
            raise PumpireError(f"The order of the channels is rgb or bgr, not {self.channels!r}.")


def _check_given_scale(scale: float, floats: bool) -> None:
    if fault := depth_scale_fault(scale, floats):
        raise PumpireError(f"The depth scale given is {fault}.")


class Calibration:
    def __init__(self, source: Path, answers: Answers, own: Iterable[Path] | dict[str, object]) -> None:
        """`own` is the source's calibration files, or what such a file would hold."""
        self.source, self.answers = source, answers
        self._given: list[Entry] = []
        if isinstance(answers.intrinsics, Path):
            self._given = read_entries(answers.intrinsics)
        elif answers.intrinsics:
            self._given = entries_of(answers.intrinsics.model_dump(), Path("what was given"))
        self._own = entries_of(own, source) if isinstance(own, dict) else []
        self._files = [] if isinstance(own, dict) else list(own)
        self._unreadable: list[PumpireError] = []
        for file in self._files:
            try:
                self._own += read_entries(file)
            except PumpireError as error:  # it matters only if the user gives no intrinsics in its place
                self._unreadable.append(error)

    def describe(
        self, size: Size, device: Device, floats: bool = False, open_already: dict[Question, str] | None = None
    ) -> RecordingInfo:
        """For colour images of `size`. Asks all that is open at once. `floats` says that depth may be in metres."""
        lens, scale = lens_of(self._given, "color", size), self.answers.depth_scale
        if self.answers.intrinsics and not lens and depth_to_color_of(self._given) is None:
            raise PumpireError(_lacks_intrinsics(self.answers.intrinsics))
        if scale:
            _check_given_scale(scale, floats)
        reasons: dict[Question, str] = {}
        unstated = f"{self.source} does not state its depth unit"
        try:
            lens = lens or self._own_lens(size)
        except PumpireError as doubt:
            reasons["intrinsics"] = str(doubt)
        try:
            scale = scale or self._first(partial(depth_scale_of, floats=floats))
        except PumpireError as doubt:
            reasons["depth_scale"] = str(doubt)
        if not lens and not scale and not reasons:
            reasons["intrinsics"] = unstated = f"{self.source} states neither its intrinsics nor its depth unit"
        if not lens:
            reasons.setdefault("intrinsics", f"{self.source} has no intrinsics")
        if not scale:
            reasons.setdefault("depth_scale", unstated)
        if not lens or not scale or open_already:
            raise CalibrationNeeded(reasons | (open_already or {}), size)
        return RecordingInfo(intrinsics=lens.intrinsics, distortion=lens.distortion, depth_scale=scale, device=device)

    def depth_sizes(self) -> list[Size]:
        """Those that the source states."""
        return stated_sizes(self._own, "depth")

    def depth_lens(self, size: Size) -> Lens | None:
        return self._first(partial(lens_of, camera="depth", size=size))

    def depth_to_color(self) -> np.ndarray | None:
        return self._first(depth_to_color_of)

    def said_to_be_aligned(self) -> bool | None:
        return self._first(said_to_be_aligned)

    def _first[Value](self, read: Callable[[list[Entry]], Value | None]) -> Value | None:
        given = read(self._given)
        return read(self._own) if given is None else given

    def _own_lens(self, size: Size) -> Lens | None:
        if self._unreadable:
            raise self._unreadable[0]
        if not (lens := lens_of(self._own, "color", size)) and self._files:
            raise PumpireError(_lacks_intrinsics(self._files[0]))
        return lens


def _lacks_intrinsics(file: object) -> str:
    return f"{file} holds neither fx, fy, cx and cy nor a camera_matrix for the colour camera."
