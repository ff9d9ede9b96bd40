"""What every importer hands over."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pumpire_studio.scenes.recording import Frame, RecordingInfo


@dataclass(frozen=True)
class Source:
    info: RecordingInfo
    frames: Iterator[Frame]
    most_frames: int
    """Some of them may turn out to have no partner."""
    notes: list[str] = field(default_factory=list)
    """What the user should know. Complete once `frames` has been read to its end."""
