"""Screening a recording's frames for faces. What was found is kept with the scene."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pumpire_studio.core.documents import Record, read_document
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import write_atomically
from pumpire_studio.core.masks import Box, StoredBox
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.privacy.detector import METHOD, FaceDetector
from pumpire_studio.privacy.weights import load_weights
from pumpire_studio.scenes.recording import Recording


@dataclass(frozen=True)
class Screening:
    faces: dict[int, tuple[Box, ...]]
    """For each frame that has been screened, whether or not it was asked for."""
    why_not: str | None = None
    """Why some of the frames that were asked for could not be screened."""


class _Findings(Record):
    method: str
    """The detector and the lens, which decide what the same stored pixels give."""
    faces: dict[int, tuple[StoredBox, ...]]
    """By the frame's checksum."""


def screen(recording: Recording, frames: Sequence[int], progress: Progress = silent) -> Screening:
    """With no frames, it gives what is known already."""
    checksums, known, why_not = recording.checksums(progress), _recall(recording), None
    if unscreened := [frame for frame in frames if checksums[frame] not in known]:
        try:
            detector = FaceDetector(load_weights())
        except PumpireError as obstacle:
            why_not = str(obstacle)
        else:
            try:
                for frame in counted(unscreened, "Looking for faces", progress):
                    known[checksums[frame]] = tuple(detector.find(recording.color(frame)))
            finally:  # each edit in the window cancels this, and the next try goes on from here
                _remember(recording, known)
    return Screening({frame: known[checksum] for frame, checksum in checksums.items() if checksum in known}, why_not)


def _path(recording: Recording) -> Path:
    return recording.path.with_name("cache") / "faces.json"


def _method(recording: Recording) -> str:
    return f"{METHOD} {recording.intrinsics.model_dump_json()} {recording.info.distortion}"


def _recall(recording: Recording) -> dict[int, tuple[Box, ...]]:
    with suppress(OSError, PumpireError):
        if (findings := read_document(_Findings, _path(recording))).method == _method(recording):
            return findings.faces
    return {}


def _remember(recording: Recording, faces: dict[int, tuple[Box, ...]]) -> None:
    with suppress(OSError):  # a read-only scene is screened each time
        _path(recording).parent.mkdir(exist_ok=True)
        findings = _Findings(method=_method(recording), faces=_recall(recording) | faces)
        write_atomically(_path(recording), findings.model_dump_json().encode())
