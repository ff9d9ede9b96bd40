"""A scene on disk: a folder with its frames and its annotation."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from filelock import Timeout
from pydantic_core import from_json

from pumpire_studio.core.annotation import ANNOTATION_VERSION, Annotation
from pumpire_studio.core.documents import NewerFormat, parse_json, read_bounded, validate
from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.core.files import (
    PARTIAL_PREFIX,
    file_lock,
    flush_to_disk,
    modified_at,
    patiently,
    refuse_existing,
    staged_file,
    staged_folder,
    write_atomically,
)
from pumpire_studio.core.limits import MAX_JSON_BYTES
from pumpire_studio.core.names import check_scene_name, folded
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.scenes import history
from pumpire_studio.scenes.choice import choose_frames
from pumpire_studio.scenes.recording import FRAMES_FILE, Frame, Recording, RecordingInfo, check_room, write_recording

ANNOTATION_FILE = "annotation.json"
LOCK_FILE = ".lock"
UNFINISHED_FILE = "unfinished-recording"
"""Marks a scene from the start of its recording until its frames have been chosen."""
_LOCK_PATIENCE_S = 5
_RECORDER_PATIENCE_S = 1.5
_UNUSED_WORTH_COMPACTING = 0.5
_FRAMES_IN_FLIGHT = 60
_CONFLICT_COPY = re.compile(r"annotation.+\.json|annotation\.json.*conflict.*", re.IGNORECASE)

Edit = Callable[[Annotation], Annotation]


class LostAnnotation(PumpireError):
    """The frames open, but annotation.json does not. See `recovery`."""


class Scene:
    """An open scene. `annotation` is what was last read or saved."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = require_scene(folder)
        finish_recording(self.folder)
        self.recording = Recording(self.folder / FRAMES_FILE)
        try:
            self._opened_frames = self._frames_on_disk()
            self._content: bytes | None = None
            self.reload()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.recording.close()

    @property
    def name(self) -> str:
        return self.folder.name

    def reload(self) -> None:
        path = self.folder / ANNOTATION_FILE
        if self._frames_on_disk() != self._opened_frames:
            raise PumpireError(f"The frames of {self.name} have changed on disk; open it again.")
        with _offering_recovery(path):
            if (content := patiently(lambda: read_bounded(path))) == self._content:
                return
            annotation = parse_annotation(content, path)
            check_fit(annotation, self.recording, path)
        self.annotation, self._content = annotation, content

    def update(self, edit: Edit) -> Annotation:
        """Apply `edit` to what is on disk now, and save it: another process's edits are built on, never lost."""
        self._frames_on_disk()  # or taking the lock would make the folder anew
        with locked(self.folder):
            self.reload()
            edited = edit(self.annotation)
            if edited != self.annotation:
                check_fit(edited, self.recording, "The change")
                self._content, self.annotation = write_annotation(self.folder, edited), edited
        return self.annotation

    def _frames_on_disk(self) -> tuple[int, int]:
        """Changes when frames.h5 is replaced, which an open file never notices."""
        if not self.recording.path.exists():
            raise PumpireError(f"{self.folder} has been moved or deleted; put it back to go on.")
        status = self.recording.path.stat()
        return status.st_ino, status.st_size


@contextmanager
def _offering_recovery(path: Path) -> Iterator[None]:
    try:
        yield
    except NewerFormat:
        raise
    except (PumpireError, FileNotFoundError) as error:
        fault = error if isinstance(error, PumpireError) else f"{path} is missing."
        remedy = "`pumpire-studio restore --fresh` starts afresh on the frames"
        if history.copies(path.parent):
            remedy = "`pumpire-studio restore` brings back its last saved version"
        if conflict_copies(path.parent):
            remedy += ", and a conflicting copy lies beside it"
        raise LostAnnotation(f"{fault} {remedy}.") from None


def check_fit(annotation: Annotation, recording: Recording, source: object) -> None:
    if annotation.recording_id != recording.info.recording_id:
        raise PumpireError(f"{source} belongs to another recording than {recording.path}.")
    if absent := [frame for frame in annotation.chosen if frame not in recording]:
        raise PumpireError(f"{source} chooses frame {absent[0]}, which {FRAMES_FILE} does not hold.")


def trimmed_frames(recording: Recording, annotation: Annotation) -> int:
    """How many recorded frames a person trimmed off, whether or not they are still stored."""
    return recording.info.dropped_by_trim + sum(map(annotation.trims_off, recording.numbers))


@contextmanager
def locked(folder: Path, patience_s: float = _LOCK_PATIENCE_S, refusal: str | None = None) -> Iterator[None]:
    """Every writer of a scene's files holds this. It is not re-entrant."""
    try:
        with file_lock(folder / LOCK_FILE, patience_s):
            # Every writer holds this lock, so a half-written file can only be a killed one's.
            for abandoned in folder.glob(f"{PARTIAL_PREFIX}*"):
                with suppress(OSError):  # litter must not stop a save
                    abandoned.unlink()
            yield
    except Timeout:
        raise PumpireError(refusal or f"Another program is saving {folder.name}; try again.") from None


def is_unfinished(folder: Path) -> bool:
    """Still being recorded, or cut off in mid-recording and not opened since."""
    return (folder / UNFINISHED_FILE).exists()


def is_scene(folder: Path) -> bool:
    return (folder / FRAMES_FILE).exists() or (folder / ANNOTATION_FILE).exists()


def require_scene(folder: Path | str) -> Path:
    if not is_scene(resolved := Path(folder).resolve()):
        raise PumpireError(f"{folder} is not a scene: it holds no {FRAMES_FILE}.")
    return resolved


def conflict_copies(folder: Path) -> list[Path]:
    """The other annotations that a sync tool or a merge left beside the scene's own."""
    return sorted(path for path in folder.iterdir() if _CONFLICT_COPY.fullmatch(path.name))


def parse_annotation(content: bytes, source: object) -> Annotation:
    return validate(Annotation, parse_json(content, source), source, ANNOTATION_VERSION)


def encode_annotation(annotation: Annotation) -> bytes:
    """The file's content. Refuses an annotation that would not open again."""
    try:
        content = f"{annotation.model_dump_json(indent=1, exclude_defaults=True, warnings=False)}\n".encode()
    except ValueError as error:
        raise PumpireError(f"The change cannot be stored: {error}.") from None
    if len(content) > MAX_JSON_BYTES:
        raise PumpireError(f"The change would make {ANNOTATION_FILE} larger than {MAX_JSON_BYTES >> 20} MB.")
    validate(Annotation, from_json(content), "The change")
    return content


def write_annotation(folder: Path, annotation: Annotation) -> bytes:
    """The history gets the new version too, so that losing the file loses nothing."""
    content, path = encode_annotation(annotation), folder / ANNOTATION_FILE
    if replacing := path.exists() and not is_unfinished(folder):
        with suppress(OSError):  # on a full disk, the save matters more
            history.keep(folder, path.read_bytes(), modified_at(path))
    write_atomically(path, content)
    if replacing:
        with suppress(OSError):
            history.keep(folder, content, datetime.now(UTC))
    return content


def first_annotation(info: RecordingInfo, numbers: Sequence[int]) -> Annotation:
    blank = Annotation.blank(info.recording_id)
    return blank.but(chosen=choose_frames(blank, numbers))


def check_new_scene(folder: Path) -> None:
    """Refuse a place that is taken, or a name that would not survive a copy to another system."""
    folder = folder.resolve()
    check_scene_name(folder.name)
    refuse_existing(folder)
    for other in folder.parent.glob("*"):
        if other.name != folder.name and folded(other.name) == folded(folder.name):
            raise PumpireError(f"{other} already exists, and Windows and macOS would take it for {folder.name!r}.")


def create_scene(folder: Path, info: RecordingInfo, frames: Iterable[Frame], prepare: Edit | None = None) -> None:
    """Store `frames` as a new scene, whole or not at all. `prepare` edits its first annotation."""
    check_new_scene(folder)
    with staged_folder(folder) as staging:
        annotation = first_annotation(info, write_recording(staging / FRAMES_FILE, info, frames))
        flush_to_disk(staging / FRAMES_FILE)
        write_annotation(staging, prepare(annotation) if prepare else annotation)


def finish_recording(folder: Path, progress: Progress = silent) -> None:
    """Make an ordinary scene of a recording that has ended, however it ended. Does nothing to any other scene."""
    if not is_unfinished(folder):
        return
    with locked(folder, _RECORDER_PATIENCE_S, f"{folder} is still being recorded; open it once that has stopped."):
        if not is_unfinished(folder):
            return
        (folder / UNFINISHED_FILE).write_bytes(b"")  # gives back the room that it held against a full disk
        with Recording(folder / FRAMES_FILE) as recording:
            # After a power cut, the last frames may have their numbers on disk but not all of their pixels.
            torn = recording.damaged(recording.numbers[-_FRAMES_IN_FLIGHT:])
            numbers = [number for number in recording.numbers if number not in torn] or recording.numbers
            unused = 1 - len(numbers) / recording.capacity
        if torn or unused >= _UNUSED_WORTH_COMPACTING:
            _compact(folder / FRAMES_FILE, numbers, progress)
        flush_to_disk(folder / FRAMES_FILE)
        with _offering_recovery(path := folder / ANNOTATION_FILE):
            annotation = parse_annotation(read_bounded(path), path)
        write_annotation(folder, annotation.but(chosen=choose_frames(annotation, numbers)))
        patiently((folder / UNFINISHED_FILE).unlink)


def _compact(path: Path, numbers: Sequence[int], progress: Progress) -> None:
    """Keep only these frames. Without the room or the patience for that, the file is as good as it stands."""
    with suppress(PumpireError, OSError, Cancelled), staged_file(path) as aside, Recording(path) as recording:
        check_room(path.parent, recording.info.size, len(numbers))
        frames = map(recording.original, counted(numbers, "Saving the recording", progress))
        write_recording(aside, recording.info, frames)
