"""The checksums of a recording's images. A frames.h5 of format 1 has none, so its own are kept beside it."""

from pathlib import Path
from typing import Literal

import numpy as np
import xxhash

from pumpire_studio.core.documents import Stored, read_document
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import write_atomically

CHECKSUMS_FILE = "checksums.json"

Checksums = dict[int, tuple[int, int]]
"""By recorded frame: of its colour, and of its depth."""


class _Sidecar(Stored):
    format: Literal["pumpire-checksums"] = "pumpire-checksums"
    recording_id: str
    frames: Checksums


def checksum(image: np.ndarray) -> int:
    return xxhash.xxh3_64_intdigest(image.data)


def read_sidecar(folder: Path, recording_id: str) -> Checksums:
    """Empty until the recording has been read in full."""
    path = folder / CHECKSUMS_FILE
    if not path.exists():
        return {}
    try:
        sidecar = read_document(_Sidecar, path)
    except PumpireError as error:
        raise PumpireError(f"{error} Restore it from a copy, or delete it to trust the frames as they are.") from None
    return sidecar.frames if sidecar.recording_id == recording_id else {}


def write_sidecar(folder: Path, recording_id: str, frames: Checksums) -> None:
    sidecar = _Sidecar(recording_id=recording_id, frames=frames)
    write_atomically(folder / CHECKSUMS_FILE, sidecar.model_dump_json().encode())
