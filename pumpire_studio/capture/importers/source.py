"""What every importer hands over."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pumpire_studio.capture.isolation import IsolatedJob
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Frame, RecordingInfo

_PATIENCE_S = 120


@dataclass(frozen=True)
class Source:
    info: RecordingInfo
    frames: Iterator[Frame]
    most_frames: int
    """Some of them may turn out to have no partner."""
    notes: list[str] = field(default_factory=list)
    """What the user should know. Complete once `frames` has been read to its end."""


def next_message(child: IsolatedJob, doing: str, waiting: Callable[[], object]) -> Any:
    """`waiting` is called while nothing arrives, and may raise to give up."""
    deadline = time.monotonic() + _PATIENCE_S
    while (message := child.receive(0.1)) is None:
        waiting()
        if time.monotonic() > deadline:
            raise PumpireError(f"The RealSense SDK stopped answering while it {doing}.")
    return message
