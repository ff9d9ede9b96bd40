"""Where a sticker is in one frame, and who says so."""

from typing import Annotated, Literal, get_args

from pydantic import Field, NonNegativeInt, PositiveFloat

from pumpire_studio.core.documents import Stored
from pumpire_studio.core.limits import MAX_IMAGE_SIDE

TrackerName = Literal["builtin", "cotracker3"]
Origin = Literal["placed", "snapped", "builtin", "cotracker3"]
State = Literal["manual", "confident", "doubtful", "hidden", "missing"]
TRACKERS: tuple[TrackerName, ...] = get_args(TrackerName)

_Coordinate = Annotated[float, Field(ge=-MAX_IMAGE_SIDE, le=2 * MAX_IMAGE_SIDE)]
Position = tuple[_Coordinate, _Coordinate]


class Label(Stored):
    """Where one sticker is in one frame. No position means that it is hidden there."""

    position: Position | None
    origin: Origin
    doubt: str | None = None
    accepted: bool = False
    smeared: bool = False
    """Blurred enough that a neighbouring frame would serve better."""
    radius_px: PositiveFloat | None = None
    """How large the sticker looks, if a tracker measured it. It only sets the magnification of crops."""

    @property
    def by_person(self) -> bool:
        """Placed, accepted or hidden by a person: no machine may change it."""
        return self.accepted or self.origin in ("placed", "snapped")

    @property
    def state(self) -> State:
        if self.position is None:
            return "hidden"
        if self.by_person:
            return "manual"
        return "doubtful" if self.doubt else "confident"


Labels = dict[NonNegativeInt, dict[str, Label]]
"""By recorded frame, then by sticker."""
