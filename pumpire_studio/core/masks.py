"""The parts of a recording that a release must not show."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt

from pumpire_studio.core.documents import Stored
from pumpire_studio.core.limits import MAX_IMAGE_SIDE

Box = tuple[int, int, int, int]
"""x0, y0, x1, y1: the pixels of `image[y0:y1, x0:x1]`."""
RegionKind = Literal["face", "other"]


def _holds_pixels(box: Box) -> Box:
    if not (0 <= box[0] < box[2] <= MAX_IMAGE_SIDE and 0 <= box[1] < box[3] <= MAX_IMAGE_SIDE):
        raise ValueError(f"{list(box)} is not a box x0, y0, x1, y1 inside an image")
    return box


StoredBox = Annotated[Box, AfterValidator(_holds_pixels)]


class Region(Stored):
    """One thing in view, such as a face or a plate, through the whole take. Everything goes by recorded frame."""

    kind: RegionKind = "other"
    anchors: dict[NonNegativeInt, StoredBox | None]
    """What a person drew or picked, which no machine changes. None says that the thing is not in view there."""
    followed: dict[NonNegativeInt, StoredBox] = Field(default_factory=dict)
    """Where it was followed to, in the other frames that show it."""
    unsure: tuple[NonNegativeInt, ...] = ()
    """The frames where it could not be recognised, and that nobody has looked at yet. Their boxes have grown."""

    def box(self, frame: int) -> Box | None:
        return self.anchors[frame] if frame in self.anchors else self.followed.get(frame)
