"""Merging another workspace, or one scene, into a workspace. A scene is known by its recording, never by its name."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pumpire_studio.capture.importers.kinds import source_kind
from pumpire_studio.capture.naming import free_scene_name
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.scenes.merging.conflicts import MERGED_FOLDER
from pumpire_studio.scenes.merging.copies import add_copy, complete_frames, hold_the_same_frames, join_annotations
from pumpire_studio.scenes.recording import FRAMES_FILE, Recording
from pumpire_studio.scenes.scene import Scene, check_new_scene, conflict_copies, is_unfinished
from pumpire_studio.scenes.workspace import scene_folders

Outcome = Literal["added", "updated", "conflict", "skipped", "left out"]
_SENTENCES: dict[Outcome, str] = {
    "added": "added{as_name}.",
    "updated": "brought {name} up to date.",
    "conflict": "the recording now has two annotations in {name}, and both are kept until you choose.",
    "skipped": "skipped; nothing in it is new to {name}.",
    "left out": "left out.",
}


@dataclass(frozen=True)
class Merged:
    """What became of one scene."""

    source: Path
    outcome: Outcome
    folder: Path | None = None
    """Where its recording is in the workspace."""
    notes: tuple[str, ...] = ()

    @property
    def renamed(self) -> bool:
        return self.folder is not None and self.folder.name != self.source.name

    def __str__(self) -> str:
        name = self.folder.name if self.folder else ""
        sentence = _SENTENCES[self.outcome].format(name=name, as_name=f" as {name}" * self.renamed)
        return " ".join((f"{self.source.name}: {sentence}", *self.notes))


def summary(merged: list[Merged]) -> str:
    counts = {outcome: sum(each.outcome == outcome for each in merged) for outcome in _SENTENCES}
    parts = (f"{count} {outcome.replace('conflict', 'in conflict')}" for outcome, count in counts.items() if count)
    return f"Of {counted_noun(len(merged), 'scene')}: {', '.join(parts)}."


def merge_workspace(source: Path | str, workspace: Path | str, progress: Progress = silent) -> list[Merged]:
    """Bring the scenes of `source`, a workspace or one scene, into `workspace`. Nothing is overwritten.

    A scene that cannot be merged is left out, and the others go on. A merge that was stopped can be repeated.
    """
    source, workspace = Path(source).resolve(), Path(workspace).resolve()
    if (kind := source_kind(source)) not in ("workspace", "scene"):
        raise PumpireError(f"{source} is neither a workspace nor a scene.")
    if workspace == source or (kind == "scene" and source in workspace.parents):
        raise PumpireError(f"{source} cannot be merged into itself; name the workspace that is to hold it.")
    if source_kind(workspace) == "release":
        raise PumpireError(f"{workspace} is a release, not a workspace.")
    incoming = scene_folders(source) if kind == "workspace" else [source]
    workspace.mkdir(parents=True, exist_ok=True)
    copies: dict[str, list[Path]] = defaultdict(list)
    for folder in scene_folders(workspace):
        with suppress(PumpireError), Recording(folder / FRAMES_FILE) as recording:  # if not, theirs is added beside it
            copies[recording.info.recording_id].append(folder)
    merged = []
    for done, folder in enumerate(incoming):
        progress("Merging", done, len(incoming))
        try:
            merged.append(_merge_scene(folder, workspace, copies, [each.name for each in incoming], progress))
        except (PumpireError, OSError) as error:
            merged.append(Merged(folder, "left out", notes=(explain(error),)))
    return merged


def _merge_scene(
    source: Path, workspace: Path, copies: dict[str, list[Path]], incoming_names: list[str], progress: Progress
) -> Merged:
    if is_unfinished(source):  # opening it would finish it, and the source is only read
        raise PumpireError("Its recording is unfinished; open it once where it is, and merge again.")
    with Scene(source) as theirs:
        same_recording, notes = copies[theirs.recording.info.recording_id], []
        for folder in same_recording:
            if folder.resolve() == theirs.folder:
                return Merged(source, "skipped", folder)
            try:
                ours = Scene(folder)
            except PumpireError as error:
                notes.append(f"{folder.name} has the same recording, but does not open: {error}")
                continue
            with ours:
                if hold_the_same_frames(ours.recording, theirs.recording, progress):
                    return _join(source, ours, theirs, progress)
            notes.append(f"{folder.name} has the same recording with other pixels, so one of the two is damaged.")
        folder = _place(workspace, source.name, incoming_names)
        add_copy(theirs, folder, progress)
    same_recording.append(folder)
    return Merged(source, "conflict" if conflict_copies(folder) else "added", folder, tuple(notes))


def _join(source: Path, ours: Scene, theirs: Scene, progress: Progress) -> Merged:
    gained = complete_frames(ours, theirs, progress)
    with Scene(ours.folder) as completed:
        outcome = join_annotations(completed, theirs)
    notes = []
    if outcome == "skipped" and completed.annotation != theirs.annotation:
        notes.append(f"Its annotation, which ours has superseded, is kept in {MERGED_FOLDER}/.")
    if gained:
        notes.append(f"It gave back {counted_noun(gained, 'frame')} that had been dropped or damaged here.")
    return Merged(source, "updated" if gained and outcome == "skipped" else outcome, ours.folder, tuple(notes))


def _place(workspace: Path, name: str, incoming_names: list[str]) -> Path:
    """A new name keeps clear of the other incoming scenes, so that those keep theirs."""
    try:
        check_new_scene(workspace / name)
    except PumpireError:
        return workspace / free_scene_name(workspace, name, incoming_names)
    return workspace / name
