"""What a release of a scene would show that it should not, and what its masks would hide that it should show."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.masks import Box
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.core.text.figures import listed
from pumpire_studio.privacy.masking import covered_stickers, is_answered
from pumpire_studio.privacy.screening import Screening, screen
from pumpire_studio.scenes.recording import Recording

FACES, UNSURE, COVERS_STICKER, UNSCREENED = "faces", "mask-unsure", "mask-covers-sticker", "faces-unscreened"
LEAKS = (FACES, UNSURE)
"""The codes that keep a scene out of a release, unless its approval overrode them."""


@dataclass(frozen=True)
class Concern:
    code: str
    level: Literal["warning", "note"]
    message: str
    frames: tuple[int, ...] = ()


def privacy_concerns(recording: Recording, annotation: Annotation, progress: Progress = silent) -> list[Concern]:
    frames = frames_to_screen(annotation)
    screening, concerns = screen(recording, frames, progress), []
    if showing := tuple(dict.fromkeys(frame for frame, _ in open_faces(annotation, screening, frames))):
        concerns.append(Concern(FACES, "warning", f"A face shows in {listed(showing)}; mask or dismiss it.", showing))
    if unsure := tuple(frame for frame in frames if any(frame in mask.unsure for mask in annotation.masks)):
        message = f"A mask lost what it covers in {listed(unsure)}, and grew; look, then correct or accept it."
        concerns.append(Concern(UNSURE, "warning", message, unsure))
    if covered := {frame: names for frame in frames if (names := covered_stickers(annotation, frame))}:
        stickers = " and ".join(sorted({name for names in covered.values() for name in names}))
        message = f"A mask covers {stickers} in {listed(list(covered))}, which a release leaves out."
        concerns.append(Concern(COVERS_STICKER, "warning", message, tuple(covered)))
    if screening.why_not:
        concerns.append(Concern(UNSCREENED, "note", f"The frames were not screened for faces. {screening.why_not}"))
    return concerns


def frames_to_screen(annotation: Annotation) -> list[int]:
    """Those that a release could take, once they are labelled."""
    return [
        frame
        for frame in annotation.chosen
        if not annotation.ruled_out(frame) and "hidden" not in annotation.states(frame)
    ]


def open_faces(annotation: Annotation, screening: Screening, frames: Iterable[int]) -> list[tuple[int, Box]]:
    """The faces that are neither masked nor dismissed, each with its frame."""
    return [
        (frame, face)
        for frame in frames
        for face in screening.faces.get(frame, ())
        if not is_answered(annotation, frame, face)
    ]
