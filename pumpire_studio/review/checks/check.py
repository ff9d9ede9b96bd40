"""One finding about a scene."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Level = Literal["blocker", "warning", "note"]


@dataclass(frozen=True)
class Check:
    code: str
    level: Level
    """A blocker must be mended before approval; a warning can be overridden with a reason; a note only informs."""
    message: str
    frames: Sequence[int] = ()
    trim: tuple[int, int] | None = None
    """The first and last frames to keep, where a trim would mend it."""
    labels: Sequence[tuple[int, str]] = ()
    """Each by its frame and sticker, where it concerns single labels."""
