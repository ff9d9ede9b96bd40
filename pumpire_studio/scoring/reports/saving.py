"""Where a report, a figure or a point cloud may be written: never over the data that it speaks of."""

import re
from pathlib import Path

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import write_atomically
from pumpire_studio.core.names import folded
from pumpire_studio.release.format import MANIFEST_FILE
from pumpire_studio.release.reader import is_release
from pumpire_studio.scoring.runs.format import RUN_FILE

MADE_BY = "Scored by Pumpire Studio"
"""Stands in those files that have no heading."""

_SCENE_FILES = ("frames.h5", "annotation.json")
_TELLING_NAMES = {MANIFEST_FILE, RUN_FILE, "scene.json", *_SCENE_FILES}
_LONGEST_FILE_STEM = 80
_TELLING_BYTES = 2**16
_OUR_OUTPUT = re.compile(rb'"pumpire-results"|release_checksum|hard scenes; .*checksum|' + MADE_BY.encode())


def check_destination(path: Path) -> None:
    """In a release, a scene or a run, only a new file or an earlier output of scoring may be written."""
    place = path.parent.resolve() / path.name
    if place.is_dir():
        raise PumpireError(f"{path} is a folder; name a file.")
    is_foreign = place.is_file() and place.stat().st_size > 0 and not _OUR_OUTPUT.search(_ends(place))
    owner = next(filter(None, map(_owner, place.parents)), None)
    if owner and (is_foreign or folded(place.name) in _TELLING_NAMES):
        raise PumpireError(f"{path} belongs to {owner}, and is never overwritten; choose another name.")
    if is_foreign and place.suffix.lower() == ".json":  # a workspace's details, a calibration, a copied annotation
        raise PumpireError(f"{path} holds other data than results, and is never overwritten; choose another name.")


def file_stem(title: str) -> str:
    """Safe in a file name and in LaTeX's \\includegraphics."""
    words = re.findall(r"[^\W_]+", folded(title).replace("δ", "delta").replace("'", ""))
    return "-".join(words)[:_LONGEST_FILE_STEM]


def write_output(path: Path, content: bytes) -> None:
    check_destination(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)


def _ends(path: Path) -> bytes:
    """A PDF names its maker at its end."""
    with path.open("rb") as file:
        head = file.read(_TELLING_BYTES)
        file.seek(max(path.stat().st_size - _TELLING_BYTES, len(head)))
        return head + file.read()


def _owner(folder: Path) -> str | None:
    if is_release(folder):
        return f"the release {folder}"
    if any((folder / name).is_file() for name in _SCENE_FILES):
        return f"the scene {folder}"
    return f"the run {folder}" if (folder / RUN_FILE).is_file() else None
