"""Finding which colour image goes with which depth image in a folder: by name or time, never by position."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pumpire_studio.capture.importers.calibration.entries import COLOR_WORDS
from pumpire_studio.capture.importers.folders.image_files import DEPTH_WORDS, find_images, name_words
from pumpire_studio.capture.importers.folders.image_lists import (
    Line,
    first_setback,
    in_name_order,
    in_time_order,
    read_list,
)
from pumpire_studio.capture.pairing import STREAMS, Pairer, unpaired_notes, usual_period
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.names import folded

_ASSOCIATION_LISTS = ("associations.txt", "association.txt", "associate.txt", "associated.txt")
_ROLE_WORDS = DEPTH_WORDS | COLOR_WORDS | {"d", "colorimage", "c", "aligned", "to", "image", "img", "frame"}
_TIME_IN_NAME = re.compile(r"(?<![a-z\d.])\d+\.\d+(?![\d.])|(?<!\d)[1-9]\d{9,}(?:\.\d+)?", re.IGNORECASE)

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
        return _pair_lists(entries["rgb.txt"], entries["depth.txt"])
    if associations := next((entries[name] for name in _ASSOCIATION_LISTS if name in entries), None):
        return _associated(associations)
    colors, depths, notes = find_images(folder)
    timed_colors, timed_depths = _times_in_names(colors), _times_in_names(depths)
    if len(timed_colors) > len(colors) / 2 and len(timed_depths) > len(depths) / 2:
        pairs, left_out = _pair_by_time(folder, *_in_seconds(timed_colors, timed_depths))
    else:
        pairs, left_out = _pair_by_name(folder, colors, depths)
    return pairs, notes + left_out


def _name_key(path: Path) -> Key:
    """Equal for `rgb_7.jpg` and `Depth-0007.PNG`, and sorts by number."""
    words = (word for word in name_words(path) if word not in _ROLE_WORDS)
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
                    raise PumpireError(
                        f"{rivals[0]} and {rivals[1].name} both claim one frame; import a folder that holds "
                        "only one image of each kind for a frame."
                    )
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


def _pair_lists(*paths: Path) -> tuple[list[ImagePair], list[str]]:
    colors, depths = lists = [read_list(path, 1) for path in paths]
    clocked = [in_time_order(lines) for lines in lists]
    if None not in clocked:
        timed = ([(line.times[0], line.files[0]) for line in lines] for lines in lists)
        return _pair_by_time(paths[0].parent, *timed)
    setback = _setback(paths[clocked.index(None)], lists[clocked.index(None)])
    if [line.times for line in colors] == [line.times for line in depths]:
        pairs = [ImagePair(color.files[0], depth.files[0]) for color, depth in zip(colors, depths, strict=True)]
        return pairs, [f"{setback}, so the frames keep the listed order and have no times."]
    if all(lines == in_name_order(lines) for lines in lists):
        pairs, left_out = _pair_by_name(paths[0].parent, *([line.files[0] for line in lines] for lines in lists))
        return pairs, [f"{setback}, so the frames were paired by name and have no times.", *left_out]
    raise PumpireError(f"{setback}, and neither the times nor the names show the frames' order; correct the list.")


def _associated(path: Path) -> tuple[list[ImagePair], list[str]]:
    """Each line names a colour and a depth image, in either order."""
    lines = read_list(path, 2)
    if "depth" in folded(str(lines[0].files[0]).removeprefix(str(path.parent))):
        lines = [Line(line.number, line.times[::-1], line.files[::-1]) for line in lines]
    if clocked := in_time_order(lines):
        return [ImagePair(line.files[0], line.files[1], line.times[0]) for line in clocked], []
    note = f"{_setback(path, lines)}, so the frames keep the listed order and have no times."
    return [ImagePair(line.files[0], line.files[1]) for line in lines], [note]


def _setback(path: Path, lines: list[Line]) -> str:
    line = first_setback(lines)
    return f"The times in {path} stop rising at line {line and line.number}"
