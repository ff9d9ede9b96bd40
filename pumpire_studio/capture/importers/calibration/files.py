"""Finding a folder's calibration files, and parsing each by its format."""

import csv
import json
import re
import unicodedata
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from pumpire_studio.capture.importers.calibration.entries import Entry, entries_of, name_of, subject_of, words_of
from pumpire_studio.core.documents import parse_json
from pumpire_studio.core.errors import PumpireError

CALIBRATION_SUFFIXES = (".json", ".yaml", ".yml", ".txt", ".csv", ".npy", ".npz")
_UNSUPPORTED_SUFFIXES = (".xml", ".ini", ".conf", ".toml", ".mat", ".pkl")
_FOLDERS = ("calib", "calibration", "intrinsic", "intrinsics", "camera_info")
_SPEAKS_OF_CAMERAS = re.compile(r"intrinsic|camera_?matrix|\b(fx|fl_x|cam_k|depth_scale)\b|\bk\"? ?:", re.IGNORECASE)
_TELLING_WORD = re.compile("cam|calib|intrinsic|dist|coef|matrix|mtx|k$|to$")
_LARGEST_TEXT = 2**24


def calibration_files(folder: Path) -> list[Path]:
    found = []
    for path in sorted(folder.iterdir()):
        if path.is_dir() and path.name.lower() in _FOLDERS:
            found += [file for file in sorted(path.iterdir()) if _is_calibration(file, expected=True)]
        elif _is_calibration(path, expected=False):
            found.append(path)
    return found


def _is_calibration(path: Path, expected: bool) -> bool:
    suffix, words = path.suffix.lower(), words_of(path.stem)
    if path.name.startswith(".") or suffix not in CALIBRATION_SUFFIXES + _UNSUPPORTED_SUFFIXES:
        return False
    if suffix == ".csv" and words[-1:] == ["metadata"]:  # beside a snapshot of the Viewer
        return True
    # A name that speaks of a camera and nothing else; `depth.txt`, `info.txt` and `rgb_7.npy` do not.
    if name_of(path.stem) in ("matrix", "distortion") and any(map(_TELLING_WORD.match, words)):
        return True
    if suffix not in (".json", ".yaml", ".yml"):
        return expected and not re.search("extrinsic|pose|readme", path.stem, re.IGNORECASE)
    return expected or (path.stat().st_size <= _LARGEST_TEXT and bool(_SPEAKS_OF_CAMERAS.search(read_text(path))))


def read_text(path: Path) -> str:
    if path.stat().st_size > _LARGEST_TEXT:
        raise PumpireError(f"{path} is larger than the {_LARGEST_TEXT >> 20} MB that a calibration or a list may be.")
    return path.read_text(json.detect_encoding(path.read_bytes()), errors="replace")


def read_entries(path: Path) -> list[Entry]:
    return entries_of(_parse(path), path, subject_of(path.stem))


def _parse(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise PumpireError(f"{path} is calibration in a form that cannot be read ({suffix}); JSON and YAML can.")
    if suffix in (".npy", ".npz"):
        return _arrays(path)
    text = unicodedata.normalize("NFKC", read_text(path))  # such as a no-break space, copied from a web page
    if suffix == ".json":
        return parse_json(text, path)
    if suffix in (".yaml", ".yml"):
        return _yaml(text, path)
    if re.search('(In|Ex)trinsic (of|from) "', text):
        return _sdk_listing(text)
    if suffix == ".csv" and re.search("[a-z]{2}", re.sub("#.*", "", text), re.IGNORECASE):
        return _viewer_metadata(text, path)
    return re.findall(r'[^\s,;"\[\]]+', re.sub("#.*", "", text))


def _arrays(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            loaded = np.load(file)
            return loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    except ValueError, EOFError, zipfile.BadZipFile:
        raise PumpireError(f"{path} is damaged, or holds Python objects in place of plain arrays.") from None


class _YamlLoader(yaml.BaseLoader):
    """Leaves every value as text, and so passes over OpenCV's own tags."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        for key, value in self.construct_pairs(node, deep):
            if mapping[key] != value:
                raise yaml.YAMLError(f'it gives "{key}" twice, with different values')
        return mapping


def _yaml(text: str, path: Path) -> Any:
    text = re.sub(r"(?m)^\s*%YAML.*", "", text).expandtabs()  # OpenCV's `%YAML:1.0` is not YAML
    try:
        documents = [document for document in yaml.load_all(text, _YamlLoader) if document]  # one a message, in ROS
    except (yaml.YAMLError, RecursionError) as error:
        raise PumpireError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from None
    return documents[0] if len(documents) == 1 else documents


def _viewer_metadata(text: str, path: Path) -> dict[str, Any]:
    """Rows of a name and a value, one of which says what stream they describe."""
    if not (stream := re.search(r'Type\b[" ]*([,;\t|])[" ]*(\w+)', text, re.IGNORECASE)):
        raise PumpireError(f"{path} is neither a 3×3 matrix nor the metadata of a RealSense Viewer snapshot.")
    rows = csv.reader(text.splitlines(), delimiter=stream[1], skipinitialspace=True)
    cells = ([cell.strip() for cell in row if cell.strip()] for row in rows)
    return {stream[2]: {row[0]: row[1] if len(row) == 2 else row[1:] for row in cells if len(row) > 1}}


def _sdk_listing(text: str) -> list[dict[str, Any]]:
    """What `rs-enumerate-devices -c` prints: a block for each stream's every resolution, and for each two streams."""
    blocks: list[dict[str, Any]] = []
    for block in re.split('(?=(?:In|Ex)trinsic (?:of|from) ")', text):
        if lens := re.match(r'Intrinsic of "(Color|Depth)"', block):
            fields = re.findall(r"(?m)^\s*(Width|Height|PP[XY]|F[xy]|Distortion|Coeffs):(.*)", block)
            blocks.append({lens[1]: {name: value.split() for name, value in fields}})
        elif pose := re.match(
            r'(?s)Extrinsic from "Depth"\s+To\s+"Color".*?Matrix:(.*?)Translation Vector:([^\n]*)', block
        ):
            blocks.append({"depth_to_color": {"R": pose[1].split(), "T": pose[2].split()}})
    return blocks
