"""What a release's files hold. Every field is listed here, so nothing private can slip into one."""

import hashlib
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
    model_validator,
)

from pumpire_studio.core.camera import Intrinsics, Point
from pumpire_studio.core.documents import Record
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import LONGEST_TAPE_M, MAX_RECORDED_FRAMES, SHORTEST_TAPE_M
from pumpire_studio.core.masks import Box, RegionKind, StoredBox
from pumpire_studio.core.metrics import Split
from pumpire_studio.core.names import check_scene_name, folded

RELEASE_VERSION = 1
MANIFEST_FILE = "manifest.json"
GROUPS_PER_SCENE = 32
GROUP_SIZE = 10
COARSEST_DEPTH_UNIT_M = 0.1
_GROUP_SEED = "pumpire-groups-1"

ImageKind = Literal["rgb", "depth"]
IMAGE_KINDS: tuple[ImageKind, ...] = ("rgb", "depth")

AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
"""For keywords that people type."""


def _is_a_tape_length(metres: float) -> float:
    if not SHORTEST_TAPE_M <= metres <= LONGEST_TAPE_M:
        raise ValueError(f"{metres:g} is not a length in metres between {SHORTEST_TAPE_M:g} and {LONGEST_TAPE_M:g}")
    return metres


TapeLength = Annotated[float, AfterValidator(_is_a_tape_length)]


class CardDetails(Record):
    """What only the authors can tell."""

    description: str = ""
    authors: tuple[str, ...] = ()
    contact: str = ""
    citation: str = ""
    collection: str = ""
    """Where, when and with what the scenes were recorded."""


class VersionChanges(Record):
    version: str
    since: str | None = None
    """The version that it was compared with."""
    scenes: dict[str, str] = Field(default_factory=dict)
    """How each scene changed, in words."""


class Manifest(Record, coerce_numbers_to_str=True):
    format: Literal["pumpire-release"]
    format_version: Literal[1]
    name: str
    version: str | None = None
    license: str | None = None
    draft: bool = False
    simulated: bool = False
    generator: str | None = None
    """Set by our own exports, which always have checksums."""
    scenes: Annotated[tuple[str, ...], Field(min_length=1)]
    card_details: CardDetails = Field(default_factory=CardDetails)
    version_history: tuple[VersionChanges, ...] = ()
    """Oldest first, and ending with this version."""

    @field_validator("scenes")
    @classmethod
    def _are_distinct_folder_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        seen = set()
        for name in names:
            try:
                check_scene_name(name)
            except PumpireError as error:
                raise ValueError(str(error).removesuffix(".")) from None
            if folded(name) in seen:
                raise ValueError(f"{name!r} is listed twice")
            seen.add(folded(name))
        return names


class PairRecord(Record):
    stickers: tuple[str, str]
    length_m: TapeLength
    readings_m: tuple[TapeLength, ...] = ()
    held_out_m: PositiveFloat | None = None
    """Its length as the images and another pair's tape give it."""


class FrameRecord(Record):
    source_frame: NonNegativeInt | None = None
    points: dict[str, Point]
    origins: dict[str, str] = Field(default_factory=dict)
    accepted: tuple[str, ...] = ()
    """The stickers whose tracked label a person accepted."""
    doubtful: tuple[str, ...] = ()
    """The stickers whose doubt was overridden at approval."""
    sensor_depth: dict[str, NonNegativeInt] = Field(default_factory=dict)
    """The depth image's value at each label, which saves scoring from decoding it."""


class AuditRecord(Record):
    """A blind second click. `frame` is a position in the scene's frames."""

    frame: NonNegativeInt
    sticker: str
    position: Point


class HandChanges(Record):
    """How a person changed the choice of frames. The numbers are source frames."""

    excluded: tuple[NonNegativeInt, ...] = ()
    swapped_in: tuple[NonNegativeInt, ...] = ()
    trimmed: NonNegativeInt = 0
    """How many recorded frames were cut from the ends."""


class RegionRecord(Record):
    kind: RegionKind
    boxes: dict[NonNegativeInt, StoredBox]
    """By position in the scene's frames."""


class Masking(Record):
    screened: bool = False
    """Whether a detector looked for faces in every frame."""
    masks: tuple[RegionRecord, ...] = ()
    """Where colour was replaced by grey, and depth by 0."""
    dismissed_faces: tuple[RegionRecord, ...] = ()
    """The detector's findings that a person chose to leave."""
    frames_left_out: tuple[NonNegativeInt, ...] = ()
    """The source frames in which a mask covered a sticker."""

    def boxes(self, index: int) -> list[Box]:
        return [mask.boxes[index] for mask in self.masks if index in mask.boxes]


class SceneRecord(Record):
    intrinsics: Intrinsics
    depth_scale: float
    split: Annotated[Split, AnyCase]
    sensor_rsd: float | None = None
    environment: Annotated[str, AnyCase] | None = None
    surfaces: tuple[Annotated[str, AnyCase], ...] = ()
    approved: bool = False
    overridden_checks: tuple[str, ...] = ()
    changed_by_hand: HandChanges = Field(default_factory=HandChanges)
    camera_model: str | None = None
    masking: Masking = Field(default_factory=Masking)
    why_no_landmarks: str | None = None
    image_seal: str | None = None
    """See `ReleasedScene.seal`."""
    pairs: Annotated[tuple[PairRecord, ...], Field(min_length=1)]
    frames: Annotated[tuple[FrameRecord, ...], Field(min_length=1, max_length=MAX_RECORDED_FRAMES)]
    groups: tuple[Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)], ...] = ()
    audit: tuple[AuditRecord, ...] = ()

    @field_validator("depth_scale")
    @classmethod
    def _is_metres_per_unit(cls, scale: float) -> float:
        if not 0 < scale <= COARSEST_DEPTH_UNIT_M:
            raise ValueError(f"{scale:g} is not metres per unit; millimetres are 0.001")
        return scale

    @model_validator(mode="after")
    def _refers_to_what_it_holds(self) -> Self:
        if any(first == second for first, second in (pair.stickers for pair in self.pairs)):
            raise ValueError("a pair names one sticker twice")
        stickers = set(self.stickers)
        for index, frame in enumerate(self.frames):
            if not stickers <= frame.points.keys():
                raise ValueError(f"frame {index} has no point for sticker {min(stickers - frame.points.keys())!r}")
        for index, group in enumerate(self.groups):
            if max(group) >= len(self.frames):
                raise ValueError(f"group {index} names frame {max(group)}, but the last is {len(self.frames) - 1}")
        for click in self.audit:
            if click.frame >= len(self.frames) or click.sticker not in self.frames[click.frame].points:
                raise ValueError(f"the audit names a label that frame {click.frame} does not have")
        for region in (*self.masking.masks, *self.masking.dismissed_faces):
            if max(region.boxes, default=0) >= len(self.frames):
                raise ValueError(f"a mask names frame {max(region.boxes)}, but the last is {len(self.frames) - 1}")
        return self

    @property
    def stickers(self) -> list[str]:
        """Those that belong to a pair."""
        return list(dict.fromkeys(name for pair in self.pairs for name in pair.stickers))

    @property
    def source_frames(self) -> list[int]:
        """Each frame's number in its recording, if the release has them all in order; otherwise its position."""
        numbers = sorted({frame.source_frame for frame in self.frames if frame.source_frame is not None})
        usable = numbers == [frame.source_frame for frame in self.frames] and numbers[-1] < 2**31
        return numbers if usable else list(range(len(self.frames)))

    @property
    def pair_columns(self) -> list[list[int]]:
        """Where each pair's ends are in `stickers`."""
        return [[self.stickers.index(name) for name in pair.stickers] for pair in self.pairs]

    def positions(self) -> np.ndarray:
        """(frames, stickers, 2)."""
        stickers = self.stickers
        return np.array([[frame.points[name] for name in stickers] for frame in self.frames])

    def stored_sensor_units(self) -> np.ndarray | None:
        """(frames, stickers), if every frame has them."""
        stickers = self.stickers
        try:
            return np.array([[frame.sensor_depth[name] for name in stickers] for frame in self.frames])
        except KeyError:
            return None


def scene_path(scene: str) -> str:
    return f"scenes/{scene}/scene.json"


def image_path(scene: str, kind: ImageKind, index: int) -> str:
    return f"scenes/{scene}/{kind}/{index:06d}.png"


def draw_groups(scene: str, frame_count: int) -> tuple[tuple[int, ...], ...]:
    """The video groups. Frames are ordered by a hash, which unlike a random generator no library update can change."""

    def shuffled(group: int) -> list[int]:
        prefix = f"{_GROUP_SEED}/{folded(scene)}/{group}/"
        return sorted(range(frame_count), key=lambda frame: hashlib.sha256(f"{prefix}{frame}".encode()).digest())

    return tuple(tuple(shuffled(group)[:GROUP_SIZE]) for group in range(GROUPS_PER_SCENE))
