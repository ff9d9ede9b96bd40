"""Everything that a person or a tracker adds to a recording."""

import hashlib
import json
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from pumpire_studio.core.camera import Point
from pumpire_studio.core.documents import Stored
from pumpire_studio.core.labels import Label, Labels, Position, State
from pumpire_studio.core.limits import LONGEST_TAPE_M, MAX_NOTES_LENGTH, SHORTEST_TAPE_M
from pumpire_studio.core.masks import Region

ANNOTATION_VERSION = 2
_TYPICAL_RADIUS_PX = 6.0

Environment = Literal["indoor", "outdoor"]
Surface = Literal["transparent", "reflective", "repetitive", "textureless", "slender", "sharp-edge"]
ENVIRONMENTS: tuple[Environment, ...] = get_args(Environment)
SURFACES: tuple[Surface, ...] = get_args(Surface)


class Pair(Stored):
    stickers: tuple[str, str]
    readings_m: tuple[Annotated[float, Field(ge=SHORTEST_TAPE_M, le=LONGEST_TAPE_M)], ...] = ()

    @property
    def name(self) -> str:
        return "–".join(self.stickers)

    @property
    def length_m(self) -> float | None:
        return sum(self.readings_m) / len(self.readings_m) if self.readings_m else None


class Approval(Stored):
    digest: str
    """Of what was approved; see `Annotation.digest`."""
    override_reason: str | None = None
    overridden: tuple[str, ...] = ()
    """The codes of the checks that the reason answers."""


class AuditClick(Stored):
    """A blind second click on a sticker that already had a label."""

    frame: NonNegativeInt
    sticker: str
    position: Position


class Annotation(Stored):
    format: Literal["pumpire-annotation"]
    format_version: Literal[2]
    recording_id: str
    stickers: Annotated[tuple[str, ...], Field(min_length=2)]
    pairs: Annotated[tuple[Pair, ...], Field(min_length=1)]
    environment: Environment | None = None
    surfaces: tuple[Surface, ...] = ()
    notes: Annotated[str, Field(max_length=MAX_NOTES_LENGTH)] = ""
    """Private: no release holds them."""
    look_again: bool = False
    approval: Approval | None = None
    chosen: tuple[NonNegativeInt, ...]
    trim: tuple[NonNegativeInt, NonNegativeInt] | None = None
    """The first and last recorded frames that may be chosen."""
    excluded: tuple[NonNegativeInt, ...] = ()
    """Frames that a person ruled out."""
    pinned: tuple[NonNegativeInt, ...] = ()
    """Frames that a person swapped in."""
    stale: tuple[str, ...] = ()
    """The stickers whose anchors have changed since they were last tracked."""
    audit: tuple[AuditClick, ...] = ()
    masks: tuple[Region, ...] = ()
    """What a release blanks out."""
    dismissed_faces: tuple[Region, ...] = ()
    """Findings of the face screening that a person said may be shown."""
    labels: Labels = Field(default_factory=dict)

    @classmethod
    def blank(cls, recording_id: str) -> Self:
        return cls(
            format="pumpire-annotation",
            format_version=2,
            recording_id=recording_id,
            stickers=("A", "B"),
            pairs=(Pair(stickers=("A", "B")),),
            chosen=(),
        )

    @field_validator("format_version", mode="before")
    @classmethod
    def _migrate(cls, version: object) -> object:
        """Format 2 only adds keys."""
        return ANNOTATION_VERSION if version == 1 else version

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        named = {name for pair in self.pairs for name in pair.stickers}.union(self.stale, *self.labels.values())
        if unknown := named - set(self.stickers):
            raise ValueError(f"{min(unknown)!r} is not among the stickers")
        if len(set(self.stickers)) < len(self.stickers) or any(len(set(pair.stickers)) < 2 for pair in self.pairs):
            raise ValueError("a sticker is named twice")
        if list(self.chosen) != sorted(set(self.chosen)):
            raise ValueError("the chosen frames are not distinct and in order")
        if self.trim and self.trim[0] > self.trim[1]:
            raise ValueError("the trim ends before it starts")
        return self

    @property
    def tags(self) -> tuple[str, ...]:
        return (self.environment, *self.surfaces) if self.environment else self.surfaces

    def trims_off(self, frame: int) -> bool:
        return self.trim is not None and not self.trim[0] <= frame <= self.trim[1]

    def ruled_out(self, frame: int) -> bool:
        return frame in self.excluded or self.trims_off(frame)

    def label(self, frame: int, sticker: str) -> Label | None:
        return self.labels.get(frame, {}).get(sticker)

    def position(self, frame: int, sticker: str) -> Point | None:
        label = self.label(frame, sticker)
        return label.position if label else None

    def state(self, frame: int, sticker: str) -> State:
        label = self.label(frame, sticker)
        return label.state if label else "missing"

    def states(self, frame: int) -> set[State]:
        return {self.state(frame, sticker) for sticker in self.stickers}

    def anchors(self, sticker: str) -> dict[int, Point]:
        """The positions that a person placed or accepted, by frame. An excluded frame has none."""
        labels = ((frame, self.label(frame, sticker)) for frame in sorted(self.labels.keys() - self.excluded))
        return {frame: label.position for frame, label in labels if label and label.by_person and label.position}

    def apparent_radius(self, frame: int, sticker: str) -> float:
        """The sticker's size in pixels, here or in a frame close by. Only for deciding how far to magnify."""
        nearby = (self.label(frame + offset, sticker) for offset in (0, -1, 1, -2, 2, -3, 3))
        return next((label.radius_px for label in nearby if label and label.radius_px), _TYPICAL_RADIUS_PX)

    def digest(self) -> str:
        """Covers the chosen frames, their labels and the tape, so that a change to any withdraws approval.

        Stored approvals depend on these exact bytes.
        """
        labels = [[(self.position(f, name), self.state(f, name)) for name in self.stickers] for f in self.chosen]
        tapes = [([self.stickers.index(name) for name in pair.stickers], pair.readings_m) for pair in self.pairs]
        return hashlib.sha256(json.dumps([self.chosen, labels, tapes]).encode()).hexdigest()

    @property
    def approved(self) -> bool:
        return self.approval is not None and self.approval.digest == self.digest()

    @property
    def overridden(self) -> tuple[str, ...]:
        """The codes of the checks that the approval answers, for as long as it holds."""
        return self.approval.overridden if self.approval and self.approval.overridden and self.approved else ()

    @property
    def located_frames(self) -> list[int]:
        """The recorded frames in which a sticker was surely seen."""
        return [frame for frame in self.labels if not self.states(frame).isdisjoint(("manual", "confident"))]

    @property
    def usable_frames(self) -> list[int]:
        """The chosen frames that a release takes: every sticker is located, and approval has answered any doubt."""
        allowed = {"manual", "confident", "doubtful"} if self.approved else {"manual", "confident"}
        return [frame for frame in self.chosen if self.states(frame) <= allowed and not self.ruled_out(frame)]
