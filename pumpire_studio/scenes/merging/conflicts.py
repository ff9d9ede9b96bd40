"""Two annotations of one recording: both are kept until a person chooses, and the other one even then."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.documents import read_bounded
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import patiently, write_atomically
from pumpire_studio.scenes.scene import Scene, conflict_copies, encode_annotation, parse_annotation

MERGED_FOLDER = "merged"
"""Each annotation that a merge brought or a person passed over. No later merge brings one of these again."""

Side = Literal["ours", "theirs"]


@dataclass(frozen=True)
class Conflict:
    ours: Annotation
    theirs: Annotation | None
    """None if `file` cannot be read, for the reason in `fault`."""
    file: Path
    content: bytes
    fault: str = ""


def first_conflict(scene: Scene) -> Conflict | None:
    """Several are settled one at a time."""
    scene.reload()
    for file in conflict_copies(scene.folder):
        content = read_bounded(file)
        try:
            return Conflict(scene.annotation, parse_annotation(content, file), file, content)
        except PumpireError as error:
            return Conflict(scene.annotation, None, file, content, str(error))
    return None


def resolve_conflict(scene: Path | str, keep: Side) -> Annotation:
    """Settle the scene's first conflict. The annotation that is not kept moves to its `merged` folder."""
    if keep not in ("ours", "theirs"):
        raise PumpireError(f"Keep either ours or theirs, not {keep!r}.")
    with Scene(scene) as opened:
        if not (conflict := first_conflict(opened)):
            raise PumpireError(f"{opened.name} has only one annotation, so there is nothing to choose.")
        return settle(opened, conflict, keep)


def settle(scene: Scene, conflict: Conflict, keep: Side) -> Annotation:
    """At every step, each annotation is somewhere on disk."""

    def choose(current: Annotation) -> Annotation:
        if current != conflict.ours or not conflict.file.exists() or read_bounded(conflict.file) != conflict.content:
            raise PumpireError(f"{scene.name} changed while its annotations were being compared; look again.")
        if keep == "ours":
            return current
        if conflict.theirs is None:
            raise PumpireError(conflict.fault)
        remember(scene.folder, encode_annotation(current))
        return conflict.theirs

    scene.update(choose)
    remember(scene.folder, conflict.content)
    patiently(conflict.file.unlink)
    return scene.annotation


def remember(folder: Path, content: bytes) -> None:
    (folder / MERGED_FOLDER).mkdir(exist_ok=True)
    write_atomically(folder / MERGED_FOLDER / f"{fingerprint(content)}.json", content)


def keep_beside(folder: Path, content: bytes) -> None:
    write_atomically(folder / f"annotation.merged-{fingerprint(content)}.json", content)


def remembered(folder: Path) -> list[Path]:
    return sorted((folder / MERGED_FOLDER).glob("[!.]*.json"))


def fingerprint(content: bytes) -> str:
    """The same for one annotation in any format, order of keys or line ending."""
    try:
        said = parse_annotation(content, "").model_dump(mode="json", exclude_defaults=True, exclude={"format_version"})
        content = json.dumps(said, sort_keys=True).encode()
    except PumpireError:
        pass  # a damaged file is known by its bytes
    return hashlib.sha256(content).hexdigest()[:16]
