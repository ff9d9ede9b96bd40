"""What passes between `predict` and a model's process: a line of JSON, then the bytes of some arrays.

Nothing is pickled, so the two sides may have any versions of Python and numpy.
"""

from __future__ import annotations

import json
from typing import IO, Any

import numpy as np

GREETING = b"pumpire-studio worker\n"
"""Whatever the process wrote before this, as a wrapper script may, is no message."""

Message = tuple[dict[str, Any], dict[str, np.ndarray]]


def send(stream: IO[bytes], fields: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    layouts = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    stream.write(json.dumps([fields, layouts]).encode() + b"\n")
    for array in arrays.values():
        stream.write(array.ravel().data)
    stream.flush()


def receive(stream: IO[bytes]) -> Message:
    """Raises EOFError once the other side has gone."""
    if not (line := stream.readline()).endswith(b"\n"):
        raise EOFError
    fields, layouts = json.loads(line)
    arrays = {name: np.empty(shape, dtype) for name, (dtype, shape) in layouts.items()}
    for array in arrays.values():
        if stream.readinto(array.ravel().data) < array.nbytes:  # type: ignore[attr-defined]
            raise EOFError
    return fields, arrays
