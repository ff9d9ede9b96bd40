"""Listing a large workspace, and what the frames' checksums cost."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure, report, seconds, timed_command
from benchmarks.scenes import copies
from pumpire_studio import Scene, export_release, import_scene
from pumpire_studio.scenes.checksums import checksum
from pumpire_studio.scenes.live import LiveScene
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.clips import plain_folder, tracked_scene

_FRAMES, _FRAME_RATE = 16, 30


def _listing(scratch: Path, scenes: int = 1000) -> Iterator[Figure]:
    scene = tracked_scene(scratch / "small", SimulatedClip("plain", 52, 300, 256, 144))
    workspace = copies(scene, scratch / "many", scenes)
    first, _ = timed_command(scratch, "list", workspace)
    again = median(timed_command(scratch, "list", workspace)[0] for _ in range(3))
    yield Figure(f"list, {scenes:,} scenes of 300 frames seen before", again, "s", first, "the first time")


def _checksums(scratch: Path) -> Iterator[Figure]:
    """Each job hashes every frame once, and an export its chosen frames twice."""
    clip = SimulatedClip("plain", 53, _FRAMES)
    source, folder = plain_folder(scratch / "source", clip), tracked_scene(scratch / "work" / "desk", clip)
    with Scene(folder) as scene:
        frames = [scene.recording.original(number) for number in scene.recording.numbers]
    images = [image for frame in frames for image in (frame.color, frame.depth)]
    hashing = median(seconds(lambda: list(map(checksum, images))) for _ in range(5))

    def record() -> None:
        with LiveScene(scratch / "live", clip.info, _FRAMES) as live:
            for frame in frames:
                live.append(frame)

    yield Figure("Checksums of a 720p frame", 1000 * hashing / _FRAMES, "ms")
    for job, passes, total in (
        ("recording at 30 fps", 1, max(seconds(record), _FRAMES / _FRAME_RATE)),
        ("import", 1, seconds(lambda: import_scene(source, scratch / "imported"))),
        ("export", 2, seconds(lambda: export_release(folder.parent, scratch / "release"))),
    ):
        yield Figure(f"Checksums' share of {job}", 100 * passes * hashing / total, "%")


def measure(scratch: Path) -> Iterator[Figure]:
    yield from _listing(scratch)
    yield from _checksums(scratch)


if __name__ == "__main__":
    report(measure)
