"""A calibration file's values, each with what it is and which camera it speaks of, however its author spelled that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pumpire_studio.core.errors import PumpireError

Subject = Literal["color", "depth", "other", "depth to color", "color to depth"]

COLOR_WORDS = frozenset({"color", "colour", "rgb", "bgr"})
_OTHER_SENSORS = re.compile(r"(ir|infra|infrared|imu|accel|gyro)\d?")
_FILLER = re.compile(r"cam(era)?\d?|image|img|lens|info|param(eter)?s|calib(ration)?|intrinsics?|to|depth")
_MATRIX_FIELDS = {"rows", "cols", "dt", "data", "type_id"}
_SPELLINGS = {
    "matrix": "|k|matrix|mat|mtx",
    "fx": "fx|flx",
    "fy": "fy|fly",
    "cx": "cx|ppx",
    "cy": "cy|ppy",
    "width": "width|w|resolutionx",
    "height": "height|h|resolutiony",
    "size": "size|resolution",
    "distortion": "d|dist|distortions?|(dist|distortion)?(coeff?s?|coefficients)",
}


@dataclass(frozen=True)
class Entry:
    file: Path
    keys: tuple[str, ...] = ()
    """As the file spells them, from the outermost."""
    scope: tuple[str, ...] = ()
    """Those of its outer keys that tell one camera or frame from another."""
    subject: Subject | None = None
    name: str = ""
    """Its own key without the subject: `matrix` for `K` and for `rgbCameraMatrix` alike."""
    value: Any = None

    def __str__(self) -> str:
        return f'"{".".join(self.keys)}" in {self.file}' if self.keys else str(self.file)

    @property
    def numeric(self) -> list[float] | None:
        try:
            numbers = np.array(self.value, float).ravel()
        except TypeError, ValueError, OverflowError:
            return None
        return numbers.tolist() if np.isfinite(numbers).all() else None

    def numbers(self, count: int | None = None) -> list[float]:
        if (numbers := self.numeric) is None:
            raise PumpireError(f"{self} holds something other than numbers.")
        if count not in (None, len(numbers)):
            raise PumpireError(f"{self} holds {len(numbers)} numbers, not {count}.")
        return numbers


def words_of(key: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])2(?=[A-Za-z])", " to ", re.sub("(?<=[a-z])(?=[A-Z])", " ", key))
    return re.findall(r"[a-z]+\d*", spaced.lower())


def subject_of(key: str) -> Subject | None:
    words = ["color" if word in COLOR_WORDS else word for word in words_of(key)]
    if "to" in words:  # d2c
        words = [{"d": "depth", "c": "color"}.get(word, word) for word in words]
    if any(map(_OTHER_SENSORS.fullmatch, words)):
        return "other"
    if "aligned" in words and "depth" in words:  # it has taken on the colour camera's lens
        return "color"
    subjects: tuple[Subject, ...] = ("depth to color", "color to depth", "depth", "color")
    return next((subject for subject in subjects if f" {subject} " in f" {' '.join(words)} "), None)


def name_of(key: str) -> str:
    name = "".join(word for word in words_of(key) if word not in COLOR_WORDS and not _FILLER.fullmatch(word))
    if not words_of(key):  # a frame's number, say
        return key
    return next((ours for ours, theirs in _SPELLINGS.items() if re.fullmatch(theirs, name)), name)


def entries_of(content: Any, file: Path, subject: Subject | None = None) -> list[Entry]:
    """`content` is dictionaries and lists, or bare numbers, which the file's name then describes."""
    name = "distortion" if name_of(file.stem) == "distortion" else "matrix"
    try:
        return list(_leaves(Entry(file, subject=subject, name=name, value=content)))
    except RecursionError:
        raise PumpireError(f"{file} is nested too deeply to be a calibration.") from None


def _leaves(entry: Entry) -> Iterator[Entry]:
    value = entry.value
    if isinstance(value, dict) and "data" in value and value.keys() <= _MATRIX_FIELDS:  # as OpenCV and ROS write one
        value = [value["data"]]  # nested, it counts as written by rows
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        if value is not None and not (isinstance(value, str) and value in ("", "null", "~")):
            yield replace(entry, value=value)
        return
    scope = entry.scope if entry.name in ("matrix", "size", "distortion") else (*entry.scope, entry.keys[-1])
    for key, inner in value.items():
        key = str(key)
        subject = subject_of(key) or entry.subject
        yield from _leaves(Entry(entry.file, (*entry.keys, key), scope, subject, name_of(key), inner))
