"""A folder of colour and depth images, as a source."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from pumpire_studio.capture.importers.calibration import CALIBRATION_FILES, CalibrationOverride, Size
from pumpire_studio.capture.importers.folder_layouts import ImagePair, find_pairs
from pumpire_studio.capture.importers.source import Source
from pumpire_studio.capture.pixels import decode_color, decode_depth
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Device, Frame

_DECODERS = min(os.cpu_count() or 1, 6)


@contextmanager
def open_folder(folder: Path, override: CalibrationOverride) -> Iterator[Source]:
    pairs, notes = find_pairs(folder)
    size = _read(pairs[0], None).depth.shape[::-1]
    files = sorted(path for path in folder.iterdir() if path.name.lower() in CALIBRATION_FILES)
    info = override.describe(folder, size, files, Device(name="Imported folder"))
    with ThreadPoolExecutor(_DECODERS) as pool:
        yield Source(info, _read_ahead(pool, pairs, size), len(pairs), notes)


def _read_ahead(pool: ThreadPoolExecutor, pairs: list[ImagePair], size: Size) -> Iterator[Frame]:
    """Unlike `pool.map`, holds only a few decoded frames however slow the disk is."""
    pending: deque[Future[Frame]] = deque()
    for pair in pairs:
        pending.append(pool.submit(_read, pair, size))
        if len(pending) > _DECODERS:
            yield pending.popleft().result()
    for frame in pending:
        yield frame.result()


def _read(pair: ImagePair, size: Size | None) -> Frame:
    color, depth = decode_color(pair.color.read_bytes(), pair.color), decode_depth(pair.depth.read_bytes(), pair.depth)
    height, width = color.shape[:2]
    if size not in (None, (width, height)):
        raise PumpireError(f"{pair.color} is {width}×{height}, unlike the images before it.")
    if depth.shape != (height, width):
        raise PumpireError(
            f"{pair.depth} is {depth.shape[1]}×{depth.shape[0]} and its colour image {width}×{height}, so depth is "
            "not aligned to colour; export it aligned, or import the camera's own recording."
        )
    return Frame(color, depth, pair.time_s)
