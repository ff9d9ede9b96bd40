"""Where a sticker is in one frame, and who says so."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, get_args

from pydantic import Field, NonNegativeInt, PositiveFloat

from pumpire_studio.core.documents import Stored
from pumpire_studio.core.limits import MAX_IMAGE_SIDE

TrackerName = Literal["builtin", "cotracker3"]
Origin = Literal["placed", "snapped", "builtin", "cotracker3", "found"]
"""`found` is the built-in tracker's too, for a sticker that it picked out by itself, with no click."""
State = Literal["manual", "confident", "doubtful", "hidden", "missing"]
TRACKERS: tuple[TrackerName, ...] = get_args(TrackerName)

SHEET_INKS = {"red": (237, 51, 26), "blue": (0, 89, 230)}
"""The printed sheet's colours, for the first sticker and the second. A colour-blind person can tell them apart."""
SHEET_DIAMETERS_MM = (20, 40)

_Coordinate = Annotated[float, Field(ge=-MAX_IMAGE_SIDE, le=2 * MAX_IMAGE_SIDE)]
Position = tuple[_Coordinate, _Coordinate]


class Doubt(StrEnum):
    """Why a machine's label needs a look. The values are stored."""

    UNCLEAR = "unclear"
    PARTLY_COVERED = "partly-covered"
    CUT_OFF = "cut-off"
    CHANGED = "changed"
    FEATURELESS = "featureless"
    LOOKALIKE = "lookalike"
    ANCHORS_DISAGREE = "anchors-disagree"
    SHARED = "shared"
    NOT_FOUND = "not-found"
    RELEASED = "released"


_REASONS: dict[str, str] = {
    Doubt.UNCLEAR: "its outline is unclear",
    Doubt.PARTLY_COVERED: "it seems to be partly covered",
    Doubt.CUT_OFF: "it is cut off by the edge of the image",
    Doubt.CHANGED: "it looks different from where it was placed",
    Doubt.FEATURELESS: "there is too little detail here to pin the point down",
    Doubt.LOOKALIKE: "it could be a look-alike",
    Doubt.ANCHORS_DISAGREE: "the labels placed before and after it lead to different spots",
    Doubt.SHARED: "another sticker was found on the same spot",
    Doubt.NOT_FOUND: "it was not found, and this is only where it was expected",
    Doubt.RELEASED: "it was still doubtful when the release was exported",
}


class Label(Stored):
    """Where one sticker is in one frame. No position means that it is hidden there."""

    position: Position | None
    origin: Origin
    doubt: str | None = None
    """A `Doubt`. Format 1 stored a sentence instead."""
    accepted: bool = False
    smeared: bool = False
    """Blurred enough that a neighbouring frame would serve better."""
    radius_px: PositiveFloat | None = None
    """How large the sticker looks, if a tracker measured it. It only sets the magnification of crops."""
    tracked_position: Position | None = None
    """Where a tracker had put it, before a person moved or hid it."""

    @property
    def reason(self) -> str | None:
        """The doubt in words."""
        return self.doubt and _REASONS.get(self.doubt, self.doubt)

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


def count_states(states: Iterable[State]) -> str:
    return ", ".join(f"{count} {state}" for state, count in Counter(states).most_common())
