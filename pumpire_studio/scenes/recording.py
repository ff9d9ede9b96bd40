"""frames.h5: a scene's recorded frames.

Frames are stored uncompressed, so that a crop or a single depth costs only its own bytes.
"""

import os
import shutil
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import cv2
import h5py
import numpy as np
from pydantic import Field, JsonValue, NonNegativeInt, PositiveFloat, field_validator

from pumpire_studio.core.camera import Intrinsics, Point, nearest_pixel
from pumpire_studio.core.documents import Record, parse_json, validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_RECORDED_FRAMES
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.scenes.checksums import CHECKSUMS_FILE, Checksums, checksum, read_sidecar, write_sidecar

FRAMES_FILE = "frames.h5"
FRAMES_VERSION = 2
EMPTY_SLOT = -1
LENS_MODEL_SIZES = (4, 5, 8, 12, 14)
_BYTES_PER_PIXEL = 5
_FINGERPRINT_BYTES = 2**14
_IMAGES = ("color", "depth")
_HDF5_ERRORS = (AttributeError, KeyError, OSError, RuntimeError, TypeError, ValueError)  # damage shows as each
SPARE_BYTES = 4 * 2**20
"""Left free beside the frames, so that labels can still be saved."""


class DamagedFrames(PumpireError):
    """Stored pixels are not the ones that were recorded."""

    def __init__(self, message: str, frames: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.frames = frames


class Device(Record):
    name: str
    simulated: bool = False
    serial: str | None = None
    firmware: str | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)


class RecordingInfo(Record):
    format: Literal["pumpire-frames"] = "pumpire-frames"
    format_version: Literal[2] = 2
    recording_id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    intrinsics: Intrinsics
    distortion: tuple[float, ...] = ()
    """In OpenCV's order."""
    depth_scale: PositiveFloat
    """Metres per depth unit."""
    device: Device
    dropped_by_trim: NonNegativeInt = 0
    """How many frames that a person trimmed off are no longer stored."""

    @property
    def size(self) -> tuple[int, int]:
        return self.intrinsics.width, self.intrinsics.height

    @field_validator("format_version", mode="before")
    @classmethod
    def _migrate(cls, version: object) -> object:
        return FRAMES_VERSION if version == 1 else version

    @field_validator("distortion")
    @classmethod
    def _is_a_lens_model(cls, coefficients: tuple[float, ...]) -> tuple[float, ...]:
        if coefficients and len(coefficients) not in LENS_MODEL_SIZES:
            raise ValueError("OpenCV's lens models have 4, 5, 8, 12 or 14 coefficients")
        return coefficients


@dataclass(frozen=True)
class Frame:
    """What a frame source yields: the camera's own pixels, with depth aligned to colour."""

    color: np.ndarray
    """(H, W, 3) uint8, RGB."""
    depth: np.ndarray
    """(H, W) uint16, in depth units; 0 is no reading."""
    timestamp: float = float("nan")
    """Seconds; NaN if the source has no clock."""
    number: int | None = None
    """Its place in the recording, for a source that skips some. By default, one after the frame before."""


def slot_layout(intrinsics: Intrinsics) -> dict[str, tuple[tuple[int, ...], str]]:
    """The shape and type of one frame's slot in each dataset. `number` is EMPTY_SLOT where no frame was written."""
    size = (intrinsics.height, intrinsics.width)
    return {
        "color": ((*size, 3), "u1"),
        "depth": (size, "<u2"),
        "checksum": ((len(_IMAGES),), "<u8"),
        "timestamp": ((), "<f8"),
        "number": ((), "<i8"),
    }


def frame_bytes(size: tuple[int, int]) -> int:
    return size[0] * size[1] * _BYTES_PER_PIXEL


def check_room(place: Path, size: tuple[int, int], frames: int) -> None:
    """Refuse more frames than a scene holds, or than fit on the disk at `place`, which need not exist yet."""
    if not 0 < frames <= MAX_RECORDED_FRAMES:
        raise PumpireError(f"A scene holds 1 to {MAX_RECORDED_FRAMES} frames, not {frames}.")
    if frames > (room := frames_that_fit(place, size)):
        existing, needed = _existing(place), frames * frame_bytes(size) + SPARE_BYTES
        raise PumpireError(
            f"{frames} frames need {needed / 1e9:.2f} GB, but the disk of {existing} has only "
            f"{shutil.disk_usage(existing).free / 1e9:.2f} GB free, enough for {room}; make room or use another one."
        )


def frames_that_fit(place: Path, size: tuple[int, int]) -> int:
    return max(shutil.disk_usage(_existing(place)).free - SPARE_BYTES, 0) // frame_bytes(size)


def _existing(place: Path) -> Path:
    return next(folder for folder in (place.absolute(), *place.absolute().parents) if folder.exists())


def checked_images(frame: Frame, intrinsics: Intrinsics, number: int) -> dict[str, np.ndarray]:
    """The frame's images and their checksums by dataset, each exactly the bytes of its slot."""
    images = {"color": np.ascontiguousarray(frame.color), "depth": np.ascontiguousarray(frame.depth)}
    for name, image in images.items():
        shape, kind = slot_layout(intrinsics)[name]
        if image.shape != shape or image.dtype != kind:
            found, wanted = f"{image.shape} {image.dtype}", f"{shape} {np.dtype(kind)}"
            raise PumpireError(f"The {name} image of frame {number} is {found}, not {wanted}.")
    return images | {"checksum": np.array([checksum(images[name]) for name in _IMAGES], "<u8")}


def write_recording(path: Path, info: RecordingInfo, frames: Iterable[Frame]) -> list[int]:
    """Write a new file and return its frames' numbers. A kill can leave it unreadable, so write it aside."""
    layout = slot_layout(info.intrinsics)
    numbers: list[int] = []
    checksums, timestamps = [], []
    # Through a Python file, a full disk is an ordinary OSError.
    with path.open("xb+") as stream, h5py.File(stream, "w", rdcc_nbytes=0) as file:
        file.attrs["info"] = info.model_dump_json()
        images = {
            name: file.create_dataset(name, (0, *shape), kind, maxshape=(None, *shape), chunks=(1, *shape))
            for name, (shape, kind) in layout.items()
            if name in _IMAGES
        }
        for slot, frame in enumerate(frames):
            if slot == MAX_RECORDED_FRAMES:
                raise PumpireError(f"A scene holds at most {MAX_RECORDED_FRAMES} frames.")
            following = numbers[-1] + 1 if numbers else 0
            numbers.append(following if frame.number is None else frame.number)
            if numbers[-1] < following:
                raise PumpireError(f"Frame numbers must rise, but {numbers[-1]} came in place of {following} or more.")
            contents = checked_images(frame, info.intrinsics, numbers[-1])
            for name, dataset in images.items():
                dataset.resize(slot + 1, axis=0)
                dataset.id.write_direct_chunk((slot,) + (0,) * contents[name].ndim, contents[name])
            checksums.append(contents["checksum"])
            timestamps.append(frame.timestamp)
        for name, values in (("checksum", checksums), ("timestamp", timestamps), ("number", numbers)):
            file[name] = np.array(values, layout[name][1])
    if not numbers:
        raise PumpireError("The source holds no frames.")
    return numbers


def frames_fingerprint(path: Path) -> bytes:
    """The two ends of a frames.h5, read without HDF5. They hold its length, its recording's id and its camera."""
    with path.open("rb", buffering=0) as file:
        head = file.read(_FINGERPRINT_BYTES)
        file.seek(-len(head), os.SEEK_END)
        return head + file.read(len(head))


class Recording:
    """Reads frames as a pinhole camera would have seen them. Safe to share between threads.

    Frames go by their recorded number. `numbers` lists those on disk, and has gaps once some have been dropped.
    A whole image is checked against its checksum each time that it is read; a crop or a single depth is not.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._file = h5py.File(path, "r", rdcc_nbytes=0, locking=False)
        except OSError as error:
            raise PumpireError(f"{path} is missing or damaged: {error}.") from None
        try:
            self.fingerprint = frames_fingerprint(path)
            self._read_header()
        except BaseException:
            self.close()
            raise

    def _read_header(self) -> None:
        try:
            header = parse_json(self._file.attrs["info"], self.path)
            self.info = validate(RecordingInfo, header, self.path, FRAMES_VERSION)
            self.intrinsics = self.info.intrinsics
            layout = slot_layout(self.intrinsics)
            if header.get("format_version", 1) == 1:
                del layout["checksum"]
            self._datasets = {name: self._file[name] for name in layout}
            count = len(self._datasets["number"])
            found = {name: (dataset.shape, dataset.dtype) for name, dataset in self._datasets.items()}
            wanted = {name: ((count, *shape), np.dtype(kind)) for name, (shape, kind) in layout.items()}
            if count > MAX_RECORDED_FRAMES or found != wanted:
                raise PumpireError(f"{self.path} is damaged: its arrays do not fit its camera.")
            stored = self._datasets["number"][:].tolist()
            timestamps = self._datasets["timestamp"][:].tolist()
            checksums = self._datasets["checksum"][:].tolist() if "checksum" in layout else None
        except _HDF5_ERRORS as error:
            raise PumpireError(f"{self.path} is damaged: {error}.") from None
        self.capacity = count
        self._slots = {number: slot for slot, number in enumerate(stored) if number != EMPTY_SLOT}
        self.numbers: tuple[int, ...] = tuple(self._slots)
        if not self.numbers:
            raise PumpireError(f"{self.path} holds no frames.")
        if [number for number in stored if number != EMPTY_SLOT] != sorted(self.numbers) or self.numbers[0] < 0:
            raise PumpireError(f"{self.path} is damaged: its frame numbers do not rise.")
        self.timestamps: dict[int, float] = {number: timestamps[slot] for number, slot in self._slots.items()}
        self._checksums: Checksums = (
            {number: tuple(checksums[slot]) for number, slot in self._slots.items()}
            if checksums
            else read_sidecar(self.path.parent, self.info.recording_id)
        )
        self._sound: set[tuple[str, int]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __contains__(self, number: int) -> bool:
        return number in self._slots

    def close(self) -> None:
        self._file.close()

    def checksums(self, progress: Progress = silent, keep: bool = True) -> dict[int, int]:
        """64 bits for each frame's colour and depth as recorded.

        A recording of format 1 is read in full, and unless `keep` is off, never again.
        """
        if lacking := [number for number in self.numbers if number not in self._checksums]:
            self._checksums = self._checksums | {
                number: (checksum(self._read("color", number)), checksum(self._read("depth", number)))
                for number in counted(lacking, "Giving the frames checksums", progress)
            }
            self._sound.update((name, number) for name in _IMAGES for number in lacking)
            if keep:
                with suppress(OSError):  # a read-only scene is read in full each time
                    write_sidecar(self.path.parent, self.info.recording_id, self._checksums)
        return {number: self._checksums[number][0] ^ self._checksums[number][1] for number in self.numbers}

    def damaged(self, numbers: Sequence[int], progress: Progress = silent, labelled: Sequence[int] = ()) -> list[int]:
        """Those of the frames that are not as recorded. One that has been found sound is not read again.

        A file of format 1 may have been damaged before it had checksums, which shows if a `labelled` frame is zeros.
        """
        self.checksums(progress)
        found = set()
        if labelled and "checksum" not in self._datasets:
            zeros = checksum(np.zeros(self._datasets["color"].shape[1:], np.uint8))
            found = {number for number in labelled if number in self and self._checksums[number][0] == zeros}
        unread = [number for number in numbers if any((name, number) not in self._sound for name in _IMAGES)]
        for number in counted(unread, "Checking the frames", progress) if unread else ():
            try:
                self.original(number)
            except DamagedFrames:
                found.add(number)
        return sorted(found)

    def verify(self, numbers: Sequence[int], progress: Progress = silent, labelled: Sequence[int] = ()) -> None:
        """Raise `DamagedFrames` if any of the frames is `damaged`."""
        if damaged := self.damaged(numbers, progress, labelled):
            raise self._damage(damaged)

    def color(self, number: int) -> np.ndarray:
        """(H, W, 3) uint8, RGB."""
        return self.color_crop(number, 0, 0, self.intrinsics.width, self.intrinsics.height)

    def grey(self, number: int) -> np.ndarray:
        """(H, W) uint8. Behind a distorting lens, it costs a third of `color`."""
        grey = cv2.cvtColor(self._whole("color", number), cv2.COLOR_RGB2GRAY)
        return cv2.remap(grey, self._lens_map, None, cv2.INTER_LINEAR) if any(self.info.distortion) else grey

    def depth(self, number: int) -> np.ndarray:
        """(H, W) uint16, in units of `info.depth_scale`; 0 is no reading."""
        return self._window("depth", number, 0, 0, self.intrinsics.width, self.intrinsics.height)

    def color_crop(self, number: int, left: int, top: int, width: int, height: int) -> np.ndarray:
        """Part of `color`, black where it reaches past the image."""
        return self._window("color", number, left, top, width, height)

    def depth_at(self, number: int, point: Point) -> float:
        """Metres at the nearest pixel; 0 where the sensor has no reading."""
        column, row = nearest_pixel(point).tolist()
        return float(self._window("depth", number, column, row, 1, 1)[0, 0]) * self.info.depth_scale

    def original(self, number: int) -> Frame:
        """The frame as it is stored, lens distortion included."""
        return Frame(self._whole("color", number), self._whole("depth", number), self.timestamps[number], number)

    def _read(self, name: str, number: int, *part: slice) -> np.ndarray:
        slot = self._slots[number]
        try:
            return self._datasets[name][slot, *part]
        except _HDF5_ERRORS:
            if not self._file:  # closed under a background reader, which is no fault of the file
                raise
            raise self._damage([number]) from None

    def _whole(self, name: str, number: int) -> np.ndarray:
        image = self._read(name, number)
        if recorded := self._checksums.get(number):
            if checksum(image) != recorded[_IMAGES.index(name)]:
                self._sound.discard((name, number))
                raise self._damage([number])
            self._sound.add((name, number))
        return image

    def _damage(self, numbers: list[int]) -> DamagedFrames:
        where = f"frame {numbers[0]}" + (f" and {len(numbers) - 1} more" if numbers[1:] else "")
        remedy = "restore it from a copy of the scene"
        if "checksum" not in self._datasets and self._checksums:
            remedy += f", and delete {CHECKSUMS_FILE} if that was made after the damage"
        return DamagedFrames(f"{self.path} is damaged in {where}; {remedy}.", numbers)

    def _window(self, name: str, number: int, left: int, top: int, width: int, height: int) -> np.ndarray:
        dataset = self._datasets[name]
        rows = slice(max(top, 0), min(top + height, self.intrinsics.height))
        columns = slice(max(left, 0), min(left + width, self.intrinsics.width))
        if rows.start >= rows.stop or columns.start >= columns.stop:
            return np.zeros((height, width, *dataset.shape[3:]), dataset.dtype)
        whole = (rows.stop - rows.start, columns.stop - columns.start) == dataset.shape[1:3]
        if any(self.info.distortion):
            sources = self._lens_map[rows, columns]
            if whole:
                band = self._whole(name, number)
            else:  # only the rows that the window draws on, with one to spare for interpolation
                first = int(np.clip(sources[..., 1].min() - 1, 0, self.intrinsics.height - 1))
                band = self._read(name, number, slice(first, max(int(sources[..., 1].max()) + 3, first + 1)))
                sources = sources - np.array([0, first], np.float32)
            method = cv2.INTER_LINEAR if name == "color" else cv2.INTER_NEAREST
            inside = cv2.remap(band, sources, None, method)
        else:
            inside = self._whole(name, number) if whole else self._read(name, number, rows, columns)
        if inside.shape[:2] == (height, width):
            return inside
        window = np.zeros((height, width, *inside.shape[2:]), inside.dtype)
        window[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left] = inside
        return window

    @cached_property
    def _lens_map(self) -> np.ndarray:
        """(H, W, 2): where in the stored image each pinhole pixel comes from."""
        matrix, size = self.intrinsics.matrix, self.info.size
        sources, _ = cv2.initUndistortRectifyMap(
            matrix, np.array(self.info.distortion), np.eye(3), matrix, size, cv2.CV_32FC2
        )
        # Keep clear of exact halves, which OpenCV rounds to even and so differently in a window and in a whole frame.
        return (np.floor(sources * 64) + 0.5) / 64
