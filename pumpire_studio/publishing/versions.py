"""versions.json: a workspace's earlier releases, so that the next can say what has changed."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import Field
from pydantic_core import to_json

from pumpire_studio.core.camera import Point
from pumpire_studio.core.documents import Record, Stored, read_document
from pumpire_studio.core.files import write_atomically
from pumpire_studio.core.lengths import format_length
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.publishing.details import Details
from pumpire_studio.release.checksums import sha256
from pumpire_studio.release.format import SceneRecord, VersionChanges

VERSIONS_FILE = "versions.json"
FIRST_VERSION = "1.0.0"
ADDED, REMOVED = "added", "removed"
_REVIEW = "record of review"


class SceneState(Record):
    """As much of a released scene as it takes to say how another differs."""

    points: dict[int, dict[str, Point]]
    """By source frame."""
    lengths_m: dict[str, float]
    split: str
    digests: dict[str, str]
    """By what a change to it is called. What only writing the scene would tell is absent from a preview."""

    @classmethod
    def of(cls, record: SceneRecord, landmarks_checksum: str | None = None) -> Self:
        review = [record.approved, record.overridden_checks, record.changed_by_hand, record.audit]
        review += [(frame.origins, frame.accepted, frame.doubtful) for frame in record.frames]
        parts: dict[str, object] = {
            "calibration": (record.intrinsics, record.depth_scale, record.camera_model),
            "masks": (record.masking.masks, record.masking.dismissed_faces),
            "tags": (record.environment, record.surfaces),
            "video groups": record.groups,
            _REVIEW: (review, [pair.readings_m for pair in record.pairs if len(pair.readings_m) > 1]),
        }
        if record.image_seal:
            parts |= {
                "images": record.image_seal,
                "landmarks": landmarks_checksum,
                "screening": record.masking.screened,
            }
        return cls(
            points={number: frame.points for number, frame in zip(record.source_frames, record.frames, strict=True)},
            lengths_m={"–".join(pair.stickers): pair.length_m for pair in record.pairs},
            split=record.split,
            digests={name: sha256(to_json(part))[:16] for name, part in parts.items()},
        )


class ReleaseState(Record):
    details: Details
    scenes: dict[str, SceneState]


class Dataset(Stored):
    """The releases of one title. Those of another title are another dataset's, with numbers of their own."""

    history: tuple[VersionChanges, ...] = ()
    states: dict[str, ReleaseState] = Field(default_factory=dict)
    """By version, for the last two: the last may be exported again."""

    def propose(self, state: ReleaseState) -> str:
        """The last version if nothing has changed. A removal raises its first number, and an addition the second."""
        if not self.history:
            return FIRST_VERSION
        version = self.history[-1].version
        if self.is_repeat(version, state):
            return version
        changes = self.changes_since(version, state)
        place = 0 if REMOVED in changes.values() else 1 if ADDED in changes.values() else 2
        while any(entry.version == version for entry in self.history):
            version = _raised(version, place)
        return version

    def changes_since(self, version: str, state: ReleaseState) -> dict[str, str]:
        return _changes(self.states[version].scenes, state.scenes) if version in self.states else {}

    def is_repeat(self, version: str, state: ReleaseState) -> bool:
        earlier = self.states.get(version)
        return earlier is not None and earlier.details == state.details and not self.changes_since(version, state)

    def after(self, version: str, state: ReleaseState) -> Dataset:
        """Once `state` has been released as `version`."""
        if self.history and self.history[-1].version == version and self.is_repeat(version, state):
            return self
        earlier = [entry for entry in self.history if entry.version != version]
        since = next((entry.version for entry in reversed(earlier) if entry.version in self.states), None)
        entry = VersionChanges(version=version, since=since, scenes=self.changes_since(since, state) if since else {})
        return Dataset(
            history=(*earlier, entry), states=({since: self.states[since]} if since else {}) | {version: state}
        )


class _Versions(Stored):
    datasets: dict[str, Dataset] = Field(default_factory=dict)


def read_datasets(workspace: Path) -> dict[str, Dataset]:
    """By title."""
    path = workspace / VERSIONS_FILE
    return read_document(_Versions, path).datasets if path.exists() else {}


def write_dataset(workspace: Path, title: str, dataset: Dataset) -> None:
    versions = _Versions(datasets=read_datasets(workspace) | {title: dataset})
    write_atomically(workspace / VERSIONS_FILE, versions.model_dump_json().encode())


def _raised(version: str, place: int) -> str:
    if semantic := re.fullmatch(r"(\D*)(\d+)\.(\d+)\.(\d+)", version):
        numbers = [int(number) for number in semantic.groups()[1:]]
        return semantic[1] + ".".join(map(str, [*numbers[:place], numbers[place] + 1, 0, 0][:3]))
    raised, found = re.subn(r"\d+(?=\D*$)", lambda last: str(int(last[0]) + 1).zfill(len(last[0])), version)
    return raised if found else f"{version}.1"


def _changes(before: dict[str, SceneState], after: dict[str, SceneState]) -> dict[str, str]:
    gone, changes = [name for name in before if name not in after], {}
    for name, state in after.items():
        if name in before:
            differences = list(_differences(before[name], state))
        elif former := next((old for old in gone if before[old].points == state.points), None):
            gone.remove(former)
            differences = [f"renamed from {former}", *_differences(before[former], state)]
        else:
            differences = [ADDED]
        if differences:
            changes[name] = "; ".join(differences)
    return changes | dict.fromkeys(gone, REMOVED)


def _differences(old: SceneState, new: SceneState) -> Iterator[str]:
    for pair in old.lengths_m | new.lengths_m:
        if pair not in old.lengths_m or pair not in new.lengths_m:
            yield f"pair {pair} {ADDED if pair in new.lengths_m else REMOVED}"
        elif old.lengths_m[pair] != new.lengths_m[pair]:
            yield f"tape {pair} from {format_length(old.lengths_m[pair])} to {format_length(new.lengths_m[pair])}"
    for frames, verb in ((old.points.keys() - new.points, REMOVED), (new.points.keys() - old.points, ADDED)):
        if frames:
            yield f"{counted_noun(len(frames), 'frame')} {verb}"
    if moves := [
        math.dist(point, earlier)
        for frame, points in new.points.items()
        for sticker, point in points.items()
        if (earlier := old.points.get(frame, {}).get(sticker, point)) != point
    ]:
        yield f"{counted_noun(len(moves), 'label')} moved, by up to {max(max(moves), 0.01):.2f} px"
    if old.split != new.split:
        yield f"now {new.split}"
    changed = [name for name, digest in new.digests.items() if old.digests.get(name, digest) != digest]
    if _REVIEW in changed and (old.points, old.lengths_m) != (new.points, new.lengths_m):
        changed.remove(_REVIEW)  # it goes without saying
    if changed:
        yield f"changed: {', '.join(changed)}"
