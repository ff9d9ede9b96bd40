"""Reading a release, ours or anyone's, without ever leaving its folder."""

import os
import stat
from functools import cached_property
from pathlib import Path

import numpy as np

from pumpire_studio.core.camera import nearest_pixel
from pumpire_studio.core.documents import read_document, read_json, validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_JSON_BYTES
from pumpire_studio.core.metrics import Metrics, measure_pairs, scene_metrics
from pumpire_studio.release import png
from pumpire_studio.release.checksums import CHECKSUMS_FILE, Listing, file_sha256, image_seal
from pumpire_studio.release.format import (
    IMAGE_KINDS,
    MANIFEST_FILE,
    RELEASE_VERSION,
    ImageKind,
    Manifest,
    SceneRecord,
    image_path,
    scene_path,
)
from pumpire_studio.release.landmarks import MAX_LANDMARK_BYTES, Landmarks, landmarks_path, read_landmarks

NARROWEST_FOCAL = 0.05  # of the width: a field of view of 169°
_MOST_PNG_BYTES_PER_PIXEL = 10
_MOST_PNG_METADATA_BYTES = 16 * 2**20


def is_release(path: Path) -> bool:
    return (path / MANIFEST_FILE).is_file() and (path / "scenes").is_dir()


class Release:
    """A release's manifest. Its scenes are read when they are asked for."""

    def __init__(self, folder: Path | str) -> None:
        folder = Path(folder)
        self.folder = (folder.parent if folder.name == MANIFEST_FILE else folder).resolve()
        self._inner_folders: dict[str, str] = {}
        if not (self.folder / MANIFEST_FILE).exists():
            raise PumpireError(f"{folder} is not a release: it holds no {MANIFEST_FILE}.")
        self.manifest = read_document(Manifest, Path(self.locate(MANIFEST_FILE)), RELEASE_VERSION)

    def scene(self, name: str) -> ReleasedScene:
        return ReleasedScene(self, name)

    @cached_property
    def listing(self) -> Listing:
        if not os.path.lexists(self.folder / CHECKSUMS_FILE):
            return Listing()
        return Listing(self.locate_within(CHECKSUMS_FILE, 4 * MAX_JSON_BYTES))

    def locate(self, relative: str) -> str:
        """The full path of an ordinary file inside the release."""
        parent, _, name = relative.rpartition("/")
        if relative.startswith("/") or ".." in relative.split("/") or any(mark in relative for mark in "\\:\0"):
            raise PumpireError(f"{self.folder} names {relative!r}, which is not a path inside the release.")
        if parent not in self._inner_folders:
            self._inner_folders[parent] = self._inside(self.folder / parent)
        path = f"{self._inner_folders[parent]}{os.sep}{name}"
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                mode = Path(self._inside(Path(path))).stat().st_mode
        except FileNotFoundError, NotADirectoryError:
            raise PumpireError(f"{path} is missing.") from None
        if not stat.S_ISREG(mode):
            raise PumpireError(f"{path} is not an ordinary file.")
        return path

    def locate_within(self, relative: str, most_bytes: int) -> Path:
        path = Path(self.locate(relative))
        if path.stat().st_size > most_bytes:
            raise PumpireError(f"{path} is larger than such a file can be.")
        return path

    def _inside(self, path: Path) -> str:
        real = os.path.realpath(path)
        if not Path(real).is_relative_to(self.folder):
            raise PumpireError(
                f"{path} is a link that leads out of the release; use a copy with real files "
                "(for Hugging Face, download with --local-dir)."
            )
        return real


class ReleasedScene:
    """One scene of a release. Frames go by their position in `record.frames`. Safe to share between threads."""

    def __init__(self, release: Release, name: str) -> None:
        self.release, self.name = release, name
        self.path = Path(release.locate(scene_path(name)))
        self.record = validate(SceneRecord, read_json(self.path), self.path)

    def __len__(self) -> int:
        return len(self.record.frames)

    @property
    def image_paths(self) -> list[str]:
        return [image_path(self.name, kind, index) for kind in IMAGE_KINDS for index in range(len(self))]

    def rgb(self, index: int) -> np.ndarray:
        """(H, W, 3) uint8."""
        return png.decode(*self.png("rgb", index))

    def depth(self, index: int) -> np.ndarray:
        """(H, W) uint16, in units of `record.depth_scale`; 0 is no reading."""
        return png.decode(*self.png("depth", index))

    def depth_at(self, index: int, positions: np.ndarray) -> np.ndarray:
        """The depth image's values at the pixels nearest to `positions` (N, 2), which must lie inside it."""
        content, source = self.png("depth", index)
        return png.sample_depth(content, nearest_pixel(positions), source)

    def png(self, kind: ImageKind, index: int) -> tuple[bytes, Path]:
        """An image file's bytes and path, once its header fits the scene."""
        camera, relative = self.record.intrinsics, image_path(self.name, kind, index)
        most_bytes = camera.width * camera.height * _MOST_PNG_BYTES_PER_PIXEL + _MOST_PNG_METADATA_BYTES
        source = self.release.locate_within(relative, most_bytes)
        content = source.read_bytes()
        header = png.read_header(content, source)
        if (header.width, header.height) != (camera.width, camera.height):
            raise PumpireError(
                f"{source} is {header.width}×{header.height}, but the intrinsics say {camera.width}×{camera.height}."
            )
        if header.is_depth != (kind == "depth"):
            wanted = "16-bit depth with one channel" if kind == "depth" else "a colour image"
            raise PumpireError(f"{source} is not {wanted}.")
        return content, source

    @property
    def landmarks_file(self) -> Path | None:
        """None if the scene was released without landmarks. A file that the checksums list must be there."""
        relative = landmarks_path(self.name)
        if not os.path.lexists(self.release.folder / relative) and relative not in self.checksums:
            return None
        return self.release.locate_within(relative, MAX_LANDMARK_BYTES)

    def landmarks(self) -> Landmarks | None:
        """Read anew at each call. Every pixel that is not NaN lies inside the image."""
        if (path := self.landmarks_file) is None:
            return None
        landmarks, camera = read_landmarks(path, len(self)), self.record.intrinsics
        if (landmarks.pixels < -0.5).any() or (landmarks.pixels >= (camera.width - 0.5, camera.height - 0.5)).any():
            raise PumpireError(f"{path} has a pixel outside the image.")
        return landmarks

    def geometry_faults(self) -> list[str]:
        """A sentence for each thing that would make its distances meaningless."""
        camera = self.record.intrinsics
        faults = [
            f"{self.path} puts {sticker} of frame {index} at {point[0]:g}, {point[1]:g}, outside the image."
            for index, frame in enumerate(self.record.frames)
            for sticker, point in frame.points.items()
            if not camera.contains(point)
        ]
        narrow = min(camera.fx, camera.fy) < NARROWEST_FOCAL * camera.width
        if narrow or abs(camera.cx) > 2 * camera.width or abs(camera.cy) > 2 * camera.height:
            faults.append(f"{self.path} has intrinsics that are not in the pixels of its images; are they normalised?")
        return faults

    def seal(self) -> str:
        return image_seal(map(self.release.locate, self.image_paths))

    @cached_property
    def checksums(self) -> dict[str, str]:
        """As listed, by path."""
        return self.release.listing.of(self.name)

    @cached_property
    def untouched(self) -> bool:
        """Whether this is one of our scenes as it was exported, so that what it says of its images can be trusted."""
        return (
            self.record.image_seal is not None
            and self.checksums.get(scene_path(self.name)) == file_sha256(self.path)
            and all(path in self.checksums for path in self.image_paths)
            and self.record.image_seal == self.seal()
        )


def sensor_metrics(record: SceneRecord, units: np.ndarray) -> Metrics:
    """The sensor's figures for a scene, from its depth values (frames, stickers) at the labels."""
    pairs = measure_pairs(record.positions(), units * record.depth_scale, record.intrinsics.matrix, record.pair_columns)
    return scene_metrics(pairs, [pair.length_m for pair in record.pairs])
