"""TUM's lists of images: a time and a file's name, once or twice on each line."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

from pumpire_studio.capture.importers.calibration.files import read_text
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.names import natural_order

_TIME = re.compile(r"\d{1,20}(\.\d*)?(e[+-]?\d\d?)?", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    times: tuple[float, ...]
    files: tuple[Path, ...]


def read_list(path: Path, images: int) -> list[Line]:
    """Lines of so many `images`. A line that repeats another says nothing new, and is passed over."""
    lines: dict[object, Line] = {}
    for number, text in enumerate(read_text(path).splitlines(), 1):
        fields = text.strip().split(maxsplit=2 * images - 1)
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) < 2 * images or not all(map(_TIME.fullmatch, fields[::2])):
            raise PumpireError(f"Line {number} of {path} should read '{' '.join(['TIME FILE'] * images)}'.")
        files = tuple(path.parent / name.replace("\\", "/").replace("\0", "") for name in fields[1::2])
        times = tuple(map(float, fields[::2]))
        lines.setdefault((times, files), Line(number, times, files))
    if not lines:
        raise PumpireError(f"{path} lists no images.")
    return list(lines.values())


def in_name_order(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: natural_order(line.files[0].name))


def first_setback(lines: list[Line]) -> Line | None:
    """The first line whose time is no later than that of the line before."""
    return next((line for before, line in itertools.pairwise(lines) if line.times[0] <= before.times[0]), None)


def in_time_order(lines: list[Line]) -> list[Line] | None:
    """None if the times are no clock: they rise neither down the list nor with the files' names."""
    return next((order for order in (lines, in_name_order(lines)) if not first_setback(order)), None)
