"""Screening a recording's frames for faces. What was found is kept with the scene."""

from collections.abc import Sequence
from dataclasses import dataclass

from pumpire_studio.core.documents import Record
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.masks import Box, StoredBox
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.privacy.detector import FaceDetector
from pumpire_studio.privacy.weights import load_weights
from pumpire_studio.scenes.cache import Cached
from pumpire_studio.scenes.recording import Recording


@dataclass(frozen=True)
class Screening:
    faces: dict[int, tuple[Box, ...]]
    """For each frame that has been screened, whether or not it was asked for."""
    why_not: str | None = None
    """Why some of the frames that were asked for could not be screened."""


class _Findings(Record):
    faces: dict[int, tuple[StoredBox, ...]]
    """By the frame's checksum."""


def screen(recording: Recording, frames: Sequence[int], progress: Progress = silent) -> Screening:
    """With no frames, it gives what is known already."""
    lens = f"{recording.intrinsics.matrix.tolist()} {recording.info.distortion}"
    cache, nothing = Cached(_Findings, recording.path.parent, "faces.json", lens), _Findings(faces={})
    checksums, known, why_not = recording.checksums(progress), dict((cache.read() or nothing).faces), None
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
                cache.write(_Findings(faces=(cache.read() or nothing).faces | known))
    return Screening({frame: known[checksum] for frame, checksum in checksums.items() if checksum in known}, why_not)
