"""Going back to an earlier annotation, or starting afresh. Both work on a scene that no longer opens."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.documents import read_bounded
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import modified_at
from pumpire_studio.core.lengths import format_length
from pumpire_studio.scenes import history
from pumpire_studio.scenes.choice import choose_frames
from pumpire_studio.scenes.recording import FRAMES_FILE, Recording
from pumpire_studio.scenes.scene import (
    ANNOTATION_FILE,
    first_annotation,
    locked,
    parse_annotation,
    require_scene,
    write_annotation,
)


@dataclass(frozen=True)
class Version:
    saved_at: datetime
    annotation: Annotation

    @property
    def description(self) -> str:
        return describe_annotation(self.annotation)


def describe_annotation(annotation: Annotation) -> str:
    """Enough to tell one version from the next."""
    labels = [label for row in annotation.labels.values() for label in row.values()]
    lengths = [f"{pair.name} {format_length(pair.length_m)}" for pair in annotation.pairs if pair.length_m]
    parts = [
        "approved" * annotation.approved,
        f"{len(labels)} labels, {sum(label.by_person for label in labels)} by a person" if labels else "no labels",
        *(lengths or ["no tape length"]),
        f"{len(annotation.excluded)} frames excluded" if annotation.excluded else "",
        "trimmed to {}-{}".format(*annotation.trim) if annotation.trim else "",
        f"{len(annotation.masks)} masked" if annotation.masks else "",
        ", ".join(annotation.tags),
        "has notes" * bool(annotation.notes),
    ]
    return "; ".join(filter(None, parts))


def earlier_versions(scene: Path | str) -> list[Version]:
    """What can be restored, newest first: every kept annotation of this recording that differs from the present one."""
    folder = require_scene(scene)
    with Recording(folder / FRAMES_FILE) as recording:
        recording_id = recording.info.recording_id
    kept = [(copy.saved_at, copy.path) for copy in history.copies(folder)]
    aside = [(modified_at(path), path) for path in (folder / history.SET_ASIDE_FOLDER).glob("*.json")]
    seen, versions = [_readable(folder / ANNOTATION_FILE)], []
    for saved_at, path in (*kept, *sorted(aside, reverse=True)):
        annotation = _readable(path)
        if annotation and annotation.recording_id == recording_id and annotation not in seen:
            seen.append(annotation)
            versions.append(Version(saved_at.astimezone(UTC), annotation))
    return versions


def restore_version(scene: Path | str, version: Version | int = 1) -> Annotation:
    """Bring back one of `earlier_versions`, which are numbered from 1. The annotation that it replaces is kept."""
    if isinstance(version, int):
        versions = earlier_versions(scene)
        if not versions:
            raise PumpireError(f"{scene} has no earlier version; `restore --fresh` starts afresh on its frames.")
        if not 1 <= version <= len(versions):
            raise PumpireError(f"There is no version {version}; {scene} has versions 1 to {len(versions)}.")
        version = versions[version - 1]
    return _replace(require_scene(scene), version.annotation)


def start_afresh(scene: Path | str) -> Annotation:
    """Give the frames a blank annotation. The one that it replaces is kept."""
    return _replace(require_scene(scene), None)


def _replace(folder: Path, wanted: Annotation | None) -> Annotation:
    with locked(folder), Recording(folder / FRAMES_FILE) as recording:
        annotation = wanted or first_annotation(recording.info, recording.numbers)
        if annotation.recording_id != recording.info.recording_id:
            raise PumpireError(f"That version belongs to another recording than {recording.path}.")
        if not annotation.chosen or not all(frame in recording for frame in annotation.chosen):
            annotation = annotation.but(chosen=choose_frames(annotation, recording.numbers))
        path = folder / ANNOTATION_FILE
        if path.exists() and (content := path.read_bytes()):
            history.set_aside(folder, content)
        write_annotation(folder, annotation)
    return annotation


def _readable(path: Path) -> Annotation | None:
    try:
        return parse_annotation(read_bounded(path), path)
    except PumpireError, FileNotFoundError:
        return None
