"""Adding another workspace's scene, or joining it to our copy of the same recording. Theirs is only read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.documents import read_bounded
from pumpire_studio.core.files import flush_to_disk, staged_file, staged_folder, write_atomically
from pumpire_studio.core.progress import Progress, counted
from pumpire_studio.scenes.checksums import CHECKSUMS_FILE
from pumpire_studio.scenes.merging.conflicts import fingerprint, keep_beside, remember, remembered
from pumpire_studio.scenes.recording import FRAMES_FILE, Frame, Recording, check_room, write_recording
from pumpire_studio.scenes.scene import Scene, check_new_scene, conflict_copies, encode_annotation

Joined = Literal["updated", "conflict", "skipped"]
_CALIBRATION = ("intrinsics", "distortion", "depth_scale")


def add_copy(theirs: Scene, folder: Path, progress: Progress) -> None:
    """Whole or not at all. Each frame is checked as it is copied."""
    recording = theirs.recording
    check_new_scene(folder)
    with staged_folder(folder) as staging:  # first, since it clears away what a killed merge left
        check_room(staging, recording.info.size, len(recording.numbers))
        numbers = counted(recording.numbers, f"Copying {theirs.name}", progress)
        write_recording(staging / FRAMES_FILE, recording.info, map(recording.original, numbers))
        flush_to_disk(staging / FRAMES_FILE)
        for file in theirs.folder.rglob("*"):
            inner = file.relative_to(theirs.folder)
            hidden = any(part.startswith(".") for part in inner.parts)
            if file.is_file() and not hidden and str(inner) not in (FRAMES_FILE, CHECKSUMS_FILE):
                (staging / inner).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(staging / inner, file.read_bytes())
        remember(staging, encode_annotation(theirs.annotation))


def hold_the_same_frames(ours: Recording, theirs: Recording, progress: Progress) -> bool:
    """As recorded, wherever both have a frame."""
    if any(getattr(ours.info, name) != getattr(theirs.info, name) for name in _CALIBRATION):
        return False
    our_sums, their_sums = ours.checksums(progress), theirs.checksums(progress, keep=False)
    return all(our_sums[number] == their_sums[number] for number in our_sums.keys() & their_sums.keys())


def complete_frames(ours: Scene, theirs: Scene, progress: Progress) -> int:
    """Take the frames that our copy has dropped or holds damaged, and say how many. If any, this closes `ours`."""
    own, other = ours.recording, theirs.recording
    damaged = own.damaged(own.numbers, progress)
    wanted = {number for number in other.numbers if number not in own or number in damaged}
    if not wanted:
        own.verify(damaged)
        return 0
    numbers = sorted({*own.numbers, *wanted})

    def frames() -> Iterator[Frame]:
        for number in counted(numbers, f"Completing {ours.name}", progress):
            yield (other if number in wanted else own).original(number)

    def rewrite(annotation: Annotation) -> Annotation:
        check_room(ours.folder, own.info.size, len(numbers))
        with staged_file(own.path) as aside:
            write_recording(aside, (other if len(numbers) == len(other.numbers) else own).info, frames())
            own.close()
        return annotation

    ours.update(rewrite)
    return len(wanted)


def join_annotations(ours: Scene, theirs: Scene) -> Joined:
    """Ours must already hold their frames."""
    brought = encode_annotation(theirs.annotation)

    def join(own: Annotation) -> Annotation:
        known = {fingerprint(read_bounded(file)) for file in (*remembered(ours.folder), *conflict_copies(ours.folder))}
        if fingerprint(brought) not in known and own != theirs.annotation:
            if _adds_nothing(theirs.annotation, own):
                remember(ours.folder, brought)
            elif _adds_nothing(own, theirs.annotation):
                remember(ours.folder, encode_annotation(own))
                own = theirs.annotation
            else:
                keep_beside(ours.folder, brought)
        known |= {fingerprint(brought), fingerprint(encode_annotation(own))}
        for content in map(read_bounded, conflict_copies(theirs.folder)):
            if fingerprint(content) not in known:
                keep_beside(ours.folder, content)
        return own

    before = ours.annotation
    if ours.update(join) == theirs.annotation:  # so that it is not taken for news once ours has moved on
        remember(ours.folder, brought)
    return "conflict" if conflict_copies(ours.folder) else "skipped" if ours.annotation == before else "updated"


def _adds_nothing(annotation: Annotation, other: Annotation) -> bool:
    """It has no label yet, as when it was recorded, and `other` has whatever else was entered."""
    blank = Annotation.blank(annotation.recording_id)
    entered = (name for name, value in annotation if name != "chosen" and value != getattr(blank, name))
    return not annotation.labels and all(getattr(annotation, name) == getattr(other, name) for name in entered)
