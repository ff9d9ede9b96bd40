"""Checking that a release is whole, unaltered and consistent with its own data."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np

from pumpire_studio.core.camera import nearest_pixel
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.metrics import split_for
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.core.workers import workers
from pumpire_studio.privacy.masking import blanked
from pumpire_studio.publishing.landmark_faults import has_sensor_values, landmark_faults
from pumpire_studio.release.checksums import CHECKSUMS_FILE, Listing, file_sha256, scene_of
from pumpire_studio.release.format import GROUP_SIZE, GROUPS_PER_SCENE, MANIFEST_FILE, ImageKind, image_path
from pumpire_studio.release.reader import Release, ReleasedScene, sensor_metrics
from pumpire_studio.scenes.choice import FEWEST_FRAMES

_SYSTEM_LITTER = ("thumbs.db", "desktop.ini", "__macosx")
_RSD_TOLERANCE = 1e-3  # others may round theirs


@dataclass
class Verification:
    """A release is sound if it has no faults. Notes say what is unusual, or could not be checked."""

    scenes: int = 0
    frames: int = 0
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def verdict(self) -> str:
        """To follow the release's name."""
        if self.faults:
            return f"has {counted_noun(len(self.faults), 'fault')}"
        return f"is sound: {counted_noun(self.scenes, 'scene')}, {counted_noun(self.frames, 'frame')}"


def verify_release(release: Path | str, progress: Progress = silent) -> Verification:
    """Read every byte of a release, and name every fault. Raises only if the manifest itself cannot be read."""
    return _verify(Release(release), progress)


def _verify(release: Release, progress: Progress) -> Verification:
    found = Verification(scenes=len(release.manifest.scenes))
    listing = Listing()
    with _noting(found.faults):
        listing = release.listing
    with workers() as pool:
        for name in counted(release.manifest.scenes, "Verifying", progress):
            with _noting(found.faults):
                _check_scene(release.scene(name), pool, found)
            # Now, while the images are still in the system's cache.
            found.faults += _checksum_faults(release, listing.of(name), pool)
        for name in sorted(listing.spans.keys() - release.manifest.scenes):
            found.faults += _checksum_faults(release, listing.of(name), pool)
    _check_listing(release, listing, found)
    if unlisted := {*listing.spans} - {"", *release.manifest.scenes}:
        found.faults.append(f"{release.folder} holds the scene {min(unlisted)}, which its manifest does not list.")
    if release.manifest.draft:
        found.notes.append("This is a draft: it may hold scenes that nobody has approved.")
    found.faults = list(dict.fromkeys(found.faults))  # a missing file is met once by its scene and once by its checksum
    return found


@contextmanager
def _noting(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except (PumpireError, OSError) as error:
        faults.append(explain(error))


def _check_scene(scene: ReleasedScene, pool: Executor, found: Verification) -> None:
    record, geometry_faults = scene.record, scene.geometry_faults()
    found.frames += len(scene)
    found.faults += [*geometry_faults, *_record_faults(scene)]
    if len(scene) < FEWEST_FRAMES:
        found.notes.append(f"{scene.name} has only {len(scene)} frames.")
    if len(record.groups) != GROUPS_PER_SCENE or any(len(group) != GROUP_SIZE for group in record.groups):
        found.notes.append(f"{scene.name} does not have the protocol's {GROUPS_PER_SCENE} groups of {GROUP_SIZE}.")
    positions, landmarks = record.positions(), None
    with _noting(found.faults):
        landmarks = scene.landmarks()
    if landmarks:
        found.faults += [f"{scene.landmarks_file} {fault}." for fault in landmark_faults(landmarks, record)]

    def check_frame(index: int) -> tuple[list[str], np.ndarray | None]:
        faults, units = list[str](), None
        with _noting(faults):
            faults += _mask_faults(scene, "rgb", index, scene.rgb(index))
        with _noting(faults):
            depth = scene.depth(index)
            faults += _mask_faults(scene, "depth", index, depth)
            if landmarks and not has_sensor_values(landmarks, index, depth):
                faults.append(f"{scene.landmarks_file} gives frame {index} a sensor_depth that its image lacks.")
            if not geometry_faults:
                columns, rows = nearest_pixel(positions[index]).T
                units = depth[rows, columns]
        return faults, units

    faults, units = zip(*pool.map(check_frame, range(len(scene))), strict=True)
    found.faults += [fault for frame_faults in faults for fault in frame_faults]
    if all(values is not None for values in units):
        found.faults += _sensor_faults(scene, np.array(units))


def _mask_faults(scene: ReleasedScene, kind: ImageKind, index: int, image: np.ndarray) -> Iterator[str]:
    if (boxes := scene.record.masking.boxes(index)) and not np.array_equal(image, blanked(image.copy(), boxes)):
        yield f"{scene.release.folder / image_path(scene.name, kind, index)} is not blank where a mask is listed."


def _record_faults(scene: ReleasedScene) -> Iterator[str]:
    record = scene.record
    for index, frame in enumerate(record.frames):
        if frame.source_frame in record.changed_by_hand.excluded:
            yield f"{scene.path} lists source frame {frame.source_frame} as excluded, and holds it as frame {index}."
    for index, group in enumerate(record.groups):
        if len(set(group)) < len(group):
            yield f"{scene.path} has a frame twice in group {index}."
    for pair in record.pairs:
        first, second = pair.stickers
        if pair.readings_m and not math.isclose(pair.length_m, float(np.mean(pair.readings_m)), rel_tol=1e-4):
            yield f"{scene.path} gives {first}–{second} a length that is not the mean of its readings."
        for index, frame in enumerate(record.frames):
            if frame.points[first] == frame.points[second]:
                yield f"{scene.path} puts {first} and {second} of frame {index} on the same point."


def _sensor_faults(scene: ReleasedScene, units: np.ndarray) -> Iterator[str]:
    record = scene.record
    if (stored := record.stored_sensor_units()) is not None:
        for index in np.flatnonzero((stored != units).any(axis=1)):
            yield f"{scene.path} gives frame {index} a sensor_depth that its depth image does not have at the labels."
    rsd = sensor_metrics(record, units)["rsd"]
    measured = "no RSD" if rsd is None else f"an RSD of {rsd:.4f}"
    if record.split != split_for(rsd):
        yield f"{scene.path} says split {record.split}, but its depth gives {measured}, which is {split_for(rsd)}."
    if record.sensor_rsd is not None and (rsd is None or abs(record.sensor_rsd - rsd) > _RSD_TOLERANCE):
        yield f"{scene.path} says sensor_rsd {record.sensor_rsd:.4f}, but its depth gives {measured}."


def _checksum_faults(release: Release, checksums: dict[str, str], pool: Executor) -> list[str]:
    def check(relative: str) -> list[str]:
        faults: list[str] = []
        with _noting(faults):
            if file_sha256(release.locate(relative)) != checksums[relative]:
                faults.append(f"{release.folder / relative} does not match its checksum.")
        return faults

    return [fault for faults in pool.map(check, checksums) for fault in faults]


def _check_listing(release: Release, listing: Listing, found: Verification) -> None:
    if listing:
        by_scene = groupby(_files(release.folder, found.faults), scene_of)
        unlisted = (path for scene, paths in by_scene for path in {*paths} - {CHECKSUMS_FILE, *listing.of(scene)})
        for relative in sorted(unlisted):
            # A licence's text or a report may be put beside a release, but nothing belongs among its scenes.
            is_fault = relative == MANIFEST_FILE or relative.startswith("scenes/")
            (found.faults if is_fault else found.notes).append(f"{release.folder / relative} has no checksum.")
    elif release.manifest.generator:
        found.faults.append(f"{release.folder / CHECKSUMS_FILE} is missing or lists nothing.")
    else:
        found.notes.append(f"There is no {CHECKSUMS_FILE}, so a change to a file would go unnoticed.")


def _files(folder: Path, faults: list[str]) -> Iterator[str]:
    """Links are not followed, and what git, Hugging Face and file managers add is passed over."""

    def is_ours(name: str) -> bool:
        return not name.startswith(".") and name.lower() not in _SYSTEM_LITTER

    for parent, folders, names in os.walk(folder, onerror=lambda error: faults.append(explain(error))):
        folders[:] = filter(is_ours, folders)
        inner = Path(parent).relative_to(folder)
        yield from ((inner / name).as_posix() for name in names if is_ours(name))
