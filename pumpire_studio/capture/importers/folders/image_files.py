"""Which of a folder's files are its colour images and which its depth, and how each kind of file is read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pumpire_studio.capture.importers.calibration.entries import COLOR_WORDS
from pumpire_studio.capture.importers.calibration.lenses import Size
from pumpire_studio.capture.pixels import check_size, decode_color, decode_depth
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.names import folded
from pumpire_studio.scenes.scene import is_scene

DEPTH_WORDS = frozenset({"depth", "depths", "depthmap", "depthimage"})
_PICTURES = (".png", ".jpg", ".jpeg")
_UNSUPPORTED = (
    *(".exr", ".tif", ".tiff", ".pgm", ".ppm", ".pfm", ".bmp", ".webp", ".heic", ".dng"),
    *(".npz", ".bin", ".mat", ".h5", ".ply", ".pcd", ".mp4", ".mov", ".avi", ".mkv"),
)
_COLOR_FOLDERS = ("color", "colour", "rgb", "image", "images")
_ALIGNED_FOLDERS = ("aligned_depth", "depth_aligned", "aligned_depth_to_color")
_DEPTH_FOLDERS = ("depth", "depths")
_READABLE = {"colour": "PNG, JPEG or .npy", "depth": "16-bit PNG, .npy or the Viewer's .raw"}


def name_words(path: Path) -> list[str]:
    return re.findall(r"[0-9]+|[^\W0-9_]+", folded(path.stem))


def find_images(folder: Path) -> tuple[list[Path], list[Path], list[str]]:
    """The colour images, the depth images, and notes on how they were picked."""
    folders = (path for path in sorted(folder.iterdir()) if path.is_dir() and os.access(path, os.R_OK))
    folders = (path for path in folders if not path.name.startswith(".") and not is_scene(path))
    inner = {path: files for path in folders if (files := _image_files(path))}
    of_depth = [path for path in inner if DEPTH_WORDS.intersection(name_words(path))]
    of_color = [path for path in inner if path not in of_depth and {"gray", *COLOR_WORDS} & set(name_words(path))]
    color_folder = _only(_named(inner, _COLOR_FOLDERS) or of_color)
    depth_folder = _only(_named(inner, _ALIGNED_FOLDERS) or _named(inner, _DEPTH_FOLDERS) or of_depth)
    loose = _image_files(folder)
    if color_folder and not depth_folder and any(DEPTH_WORDS & set(name_words(path)) for path in inner[color_folder]):
        colors, depths = _side_by_side(inner[color_folder])
    elif color_folder or depth_folder:
        colors, depths = inner[color_folder] if color_folder else loose, inner[depth_folder] if depth_folder else loose
    else:
        colors, depths = _side_by_side(loose)
    if not colors or not depths:
        others = [f"{path.name}/" for path in inner if path not in (color_folder, depth_folder)]
        raise PumpireError(_lacking(folder, colors, depths, others))
    notes = []
    if depth_folder and not _named([depth_folder], _ALIGNED_FOLDERS + _DEPTH_FOLDERS):
        notes.append(f"Depth was taken from {depth_folder.name}/, and will be scored as the sensor's own.")
    return _best_color(colors), _best_depth(depths), notes


def _image_files(folder: Path) -> list[Path]:
    """Without hidden files, such as the `._` twins that macOS leaves on a memory stick."""
    files = (path for path in folder.iterdir() if path.suffix.lower() in (*_PICTURES, ".npy", ".raw", *_UNSUPPORTED))
    return sorted(path for path in files if not path.name.startswith("."))


def _named(folders: Iterable[Path], names: tuple[str, ...]) -> list[Path]:
    return [folder for folder in folders if folded(folder.name) in names]


def _only(folders: list[Path]) -> Path | None:
    if len(folders) > 1:
        raise PumpireError(
            f"Both {folders[0]} and {folders[1]} hold images of one kind; rename the folders, so that only "
            "those that are meant are called color or depth."
        )
    return folders[0] if folders else None


def _side_by_side(files: list[Path]) -> tuple[list[Path], list[Path]]:
    words = {path: set(name_words(path)) for path in files}
    colors = [path for path in files if words[path] & COLOR_WORDS and not words[path] & DEPTH_WORDS]
    depths = {path for path in files if words[path] & {*DEPTH_WORDS, "d"}}.difference(colors)
    if not depths:  # 0001.jpg beside 0001.png, or 0001.png beside 0001.npy
        by_suffix = _by_suffix([path for path in files if path not in colors])
        likely = (by_suffix[suffix] for suffix in (".raw", ".npy", ".exr", ".png"))
        depths = next((set(paths) for paths in likely if len(files) / 3 <= len(paths) <= len(files) / 1.5), set())
    return colors or [path for path in files if path not in depths], sorted(depths)


def _by_suffix(files: list[Path]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in files:
        groups[path.suffix.lower().replace("jpeg", "jpg")].append(path)
    return groups


def _lacking(folder: Path, colors: list[Path], depths: list[Path], others: list[str]) -> str:
    lacking = "depth" if colors else "colour" if depths else "colour or depth"
    found = [f"{path.suffix} files such as {path.name}" for path in (colors or depths)[:1]] + others[:4]
    aside = f" (found: {', '.join(found)})" if found else ""
    return (
        f"{folder} holds no {lacking} images{aside}; expected are color/ beside depth/, "
        "or both kinds in one folder with 'depth' in the names of the depth images."
    )


def _best_color(files: list[Path]) -> list[Path]:
    """Pictures, since they state their order of channels."""
    pictures, arrays = [path for path in files if path.suffix.lower() in _PICTURES], _by_suffix(files)[".npy"]
    return _readable(pictures if 2 * len(pictures) >= len(arrays) else arrays, files, "colour")


def _best_depth(files: list[Path]) -> list[Path]:
    """A PNG beside another kind of file is often only a preview of it."""
    by_suffix = _by_suffix(files)
    if (pngs := by_suffix[".png"]) and len(pngs) < len(files):
        try:
            decode_depth(pngs[len(pngs) // 2].read_bytes(), pngs[0])
        except PumpireError:
            others = [path for path in files if path.suffix.lower() not in _PICTURES]
            return _readable(by_suffix[".raw"] or by_suffix[".npy"], others, "depth") if others else pngs
    return _readable(pngs or by_suffix[".raw"] or by_suffix[".npy"] or by_suffix[".jpg"], files, "depth")


def _readable(chosen: list[Path], files: list[Path], kind: str) -> list[Path]:
    commonest = max(_by_suffix(files).values(), key=len)
    if 2 * len(chosen) < len(commonest) and (not chosen or commonest[0].suffix.lower() in _UNSUPPORTED):
        raise PumpireError(
            f"{commonest[0]} is {kind} in a format that is not supported ({commonest[0].suffix}); "
            f"{kind} is read from {_READABLE[kind]}."
        )
    return chosen


def read_color(path: Path) -> np.ndarray:
    """(H, W, 3) uint8: RGB, but for an array, which keeps the order that it was saved in."""
    if path.suffix.lower() != ".npy":
        return decode_color(path.read_bytes(), path)
    array = _array(path)
    if array.dtype != np.uint8 or array.shape[2:] not in ((3,), (4,)):
        raise PumpireError(f"{path} holds {array.dtype} of shape {array.shape}; colour must be uint8 of (H, W, 3).")
    return array[..., :3]


def read_depth(path: Path, raw_sizes: list[Size]) -> np.ndarray:
    """(H, W), as it was saved. A `.raw` file does not state its size, which must be among `raw_sizes`."""
    if path.suffix.lower() == ".raw":
        length = path.stat().st_size
        for width, height in raw_sizes:
            if length == 2 * width * height:
                return np.fromfile(path, "<u2").reshape(height, width)
        raise PumpireError(
            f"{path} has {length:,} bytes, which is not 16-bit depth of any size that is known here; put the "
            "Viewer's metadata.csv of the snapshot beside it."
        )
    if path.suffix.lower() != ".npy":
        return decode_depth(path.read_bytes(), path)
    array = _array(path)
    if array.dtype.kind not in "uif" or array.itemsize == 1 or array.shape[2:] not in ((), (1,)):
        raise PumpireError(
            f"{path} holds {array.dtype} of shape {array.shape}; depth must be (H, W), of 16 bits or more."
        )
    return array.reshape(array.shape[:2])


def _array(path: Path) -> np.ndarray:
    try:
        mapped = np.lib.format.open_memmap(path, "r")
    except ValueError:
        raise PumpireError(f"{path} is damaged, or is not a plain NumPy array.") from None
    if mapped.ndim < 2 or not mapped.size or mapped.size > 4 * mapped.shape[0] * mapped.shape[1]:
        raise PumpireError(f"{path} holds an array of shape {mapped.shape}, which is not one image of (H, W, ...).")
    check_size(mapped.shape[1], mapped.shape[0], path)
    return np.array(mapped)
