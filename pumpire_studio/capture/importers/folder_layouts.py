"""Finding which colour image goes with which depth image in a folder: by name or time, never by position."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from pumpire_studio.capture.pairing import STREAMS, Pairer, unpaired_notes, usual_period
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.names import folded

_COLOR_FOLDERS = ("color", "colour", "rgb", "image", "images")
_ALIGNED_FOLDERS = ("aligned_depth", "depth_aligned", "aligned_depth_to_color")
_DEPTH_FOLDERS = ("depth", "depths")
_ASSOCIATION_LISTS = ("associations.txt", "association.txt", "associate.txt", "associated.txt")
_DEPTH_WORDS = {"depth", "depthmap", "depthimage", "d"}
_ROLE_WORDS = _DEPTH_WORDS | {"color", "colour", "colorimage", "rgb", "c", "aligned", "to", "image", "img", "frame"}
_TIME_IN_NAME = re.compile(r"(?<![a-z\d.])\d+\.\d+(?![\d.])|(?<!\d)[1-9]\d{9,}(?:\.\d+)?", re.IGNORECASE)
_LARGEST_LIST = 2**24

Key = tuple[tuple[int, str], ...]
Timed = list[tuple[float, Path]]


@dataclass(frozen=True)
class ImagePair:
    color: Path
    depth: Path
    time_s: float = math.nan


def find_pairs(folder: Path) -> tuple[list[ImagePair], list[str]]:
    """The folder's pairs in recorded order, and notes on what was left out."""
    entries = {folded(path.name): path for path in folder.iterdir()}
    if "rgb.txt" in entries and "depth.txt" in entries:
        return _pair_by_time(folder, _read_list(entries["rgb.txt"], 2), _read_list(entries["depth.txt"], 2))
    if associations := next((entries[name] for name in _ASSOCIATION_LISTS if name in entries), None):
        return _associated(associations), []
    color_folder = _only_folder(entries, _COLOR_FOLDERS)
    depth_folder = _only_folder(entries, _ALIGNED_FOLDERS) or _only_folder(entries, _DEPTH_FOLDERS)
    if color_folder or depth_folder:
        colors, depths = _images(color_folder or folder), _images(depth_folder or folder)
    else:
        colors, depths = _side_by_side(_images(folder))
    if not colors or not depths:
        lacking = "depth" if colors else "colour" if depths else "colour or depth"
        raise PumpireError(
            f"{folder} holds no {lacking} images; expected are color/ (PNG or JPEG) beside depth/ (16-bit PNG), "
            "or both kinds in one folder with 'depth' in the names of the depth images."
        )
    timed_colors, timed_depths = _times_in_names(colors), _times_in_names(depths)
    if len(timed_colors) > len(colors) / 2 and len(timed_depths) > len(depths) / 2:
        return _pair_by_time(folder, *_in_seconds(timed_colors, timed_depths))
    return _pair_by_name(folder, colors, depths)


def _only_folder(entries: dict[str, Path], names: Iterable[str]) -> Path | None:
    found = [entries[name] for name in names if name in entries and entries[name].is_dir() and _images(entries[name])]
    if len(found) > 1:
        raise PumpireError(f"Both {found[0]} and {found[1]} hold images; move the one that is not meant.")
    return found[0] if found else None


def _images(folder: Path) -> list[Path]:
    """Without hidden files, such as the `._` twins that macOS leaves on a memory stick."""
    files = (path for path in folder.iterdir() if path.suffix.lower() in (".png", ".jpg", ".jpeg"))
    return sorted(path for path in files if not path.name.startswith("."))


def _side_by_side(images: list[Path]) -> tuple[list[Path], list[Path]]:
    depths = {path for path in images if _DEPTH_WORDS.intersection(_words(path))}
    pngs = {path for path in images if path.suffix.lower() == ".png"}
    if not depths and len(images) - len(pngs) >= len(pngs) / 2:  # 0001.jpg beside 0001.png
        depths = pngs
    return [path for path in images if path not in depths], sorted(depths)


def _words(path: Path) -> list[str]:
    return re.findall(r"[0-9]+|[^\W0-9_]+", folded(path.stem))


def _name_key(path: Path) -> Key:
    """Equal for `rgb_7.jpg` and `Depth-0007.PNG`, and sorts by number."""
    words = (word for word in _words(path) if word not in _ROLE_WORDS)
    return tuple((int(word), "") if word.isascii() and word.isdigit() else (-1, word) for word in words)


def _number_key(path: Path) -> Key:
    return tuple(part for part in _name_key(path) if not part[1])


def _pair_by_name(folder: Path, colors: list[Path], depths: list[Path]) -> tuple[list[ImagePair], list[str]]:
    if any(map(_number_key, colors)) and any(map(_number_key, depths)):  # then a preview.png is no frame
        colors, depths = ([path for path in paths if _number_key(path)] for paths in (colors, depths))
    for key_of in (_name_key, _number_key):
        by_key = _grouped(colors, key_of), _grouped(depths, key_of)
        shared = sorted(by_key[0].keys() & by_key[1].keys())
        if len(shared) >= min(map(len, by_key)) / 2:
            for rivals in (groups[key] for key in shared for groups in by_key):
                if len(rivals) > 1:
                    raise PumpireError(f"{rivals[0]} and {rivals[1].name} both claim one frame; remove one of them.")
            pairs = [ImagePair(by_key[0][key][0], by_key[1][key][0]) for key in shared]
            return pairs, unpaired_notes(len(colors) - len(pairs), len(depths) - len(pairs))
    raise PumpireError(
        f"The colour and depth images in {folder} cannot be paired, since their names (such as {colors[0].name} "
        f"and {depths[0].name}) mostly share no number or time; rename them so that partners have the same number."
    )


def _grouped(paths: list[Path], key_of: Callable[[Path], Key]) -> dict[Key, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key_of(path)].append(path)
    return groups


def _times_in_names(paths: list[Path]) -> Timed:
    timed = [(float(times[-1]), path) for path in paths if (times := _TIME_IN_NAME.findall(path.stem))]
    # One time in many names is when the recording began, and a counter stands beside it.
    return timed if len({time for time, _ in timed}) == len(timed) else []


def _in_seconds(*streams: Timed) -> list[Timed]:
    """Names count in seconds, or in their thousandths, millionths or billionths; only one gives a frame rate."""
    period = usual_period(*([time for time, _ in stream] for stream in streams))
    unit = next((unit for unit in (1, 1e-3, 1e-6) if period * unit < 4), 1e-9)
    return [[(time * unit, path) for time, path in stream] for stream in streams]


def _pair_by_time(folder: Path, *streams: Timed) -> tuple[list[ImagePair], list[str]]:
    period_s = usual_period(*([time for time, _ in stream] for stream in streams))
    pairer: Pairer[Path] = Pairer(period_s, most_waiting=None)  # one whole stream comes before the other
    found = [
        pairer.add(name, *image) for name, stream in zip(STREAMS, streams, strict=True) for image in sorted(stream)
    ]
    pairs = [ImagePair(color, depth, time_s) for time_s, color, depth in filter(None, found)]
    return pairs, pairer.conclude(folder)


def _associated(path: Path) -> list[ImagePair]:
    """Each line names a colour and a depth image, in either order."""
    listed = _read_list(path, 4)
    pairs = []
    for first, second in zip(listed[::2], listed[1::2], strict=True):
        depth_first = "depth" in folded(str(first[1]).removeprefix(str(path.parent)))
        (time_s, color), (_, depth) = (second, first) if depth_first else (first, second)
        pairs.append(ImagePair(color, depth, time_s))
    if not pairs:
        raise PumpireError(f"{path} lists no images.")
    return sorted(pairs, key=lambda pair: pair.time_s)


def _read_list(path: Path, columns: int) -> Timed:
    """TUM's lists: a time and a file name, once or twice on each line."""
    if path.stat().st_size > _LARGEST_LIST:
        raise PumpireError(f"{path} is larger than the {_LARGEST_LIST >> 20} MB that a list of images may be.")
    listed = []
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        fields = line.strip().split(maxsplit=columns - 1)
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) < columns or not all(re.fullmatch(r"\d{1,20}(\.\d*)?(e[+-]?\d\d?)?", t) for t in fields[::2]):
            raise PumpireError(f"Line {number} of {path} should read '{' '.join(['TIME FILE'] * (columns // 2))}'.")
        for time, name in zip(fields[::2], fields[1::2], strict=True):
            listed.append((float(time), path.parent / name.replace("\\", "/").replace("\0", "")))
    return listed
