"""Export and verify at 64 frames × 720p, beside a plain cv2.imwrite loop. `python -m benchmarks.release [SCENES]`"""

import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2

from benchmarks.commands import timed_command
from benchmarks.figures import Figure, report, seconds
from benchmarks.scenes import SCENES, approved, make_workspace
from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.labels import Label
from pumpire_studio.scenes.scene import Scene
from pumpire_studio.scenes.workspace import scene_folders


def _correct_one_label(annotation: Annotation) -> Annotation:
    u, v = annotation.position(0, "A")
    moved = annotation.labels[0] | {"A": Label(position=(u + 0.25, v), origin="placed")}
    return approved(annotation.but(labels=annotation.labels | {0: moved}))


def _plain_export(workspace: Path, destination: Path) -> None:
    destination.mkdir()
    for folder in scene_folders(workspace):
        with Scene(folder) as scene:
            for frame in scene.annotation.chosen:
                bgr = cv2.cvtColor(scene.recording.color(frame), cv2.COLOR_RGB2BGR)
                cv2.imwrite(str(destination / f"{folder.name}-{frame}-rgb.png"), bgr)
                cv2.imwrite(str(destination / f"{folder.name}-{frame}-depth.png"), scene.recording.depth(frame))


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def measure(scratch: Path, scenes: int = SCENES) -> Iterator[Figure]:
    workspace, plain, first, second = (scratch / name for name in ("workspace", "plain", "first", "second"))
    make_workspace(workspace, scenes)
    os.sync()  # each timing starts with nothing left to write
    plain_s, plain_mb = seconds(lambda: _plain_export(workspace, plain)), _megabytes(plain)
    shutil.rmtree(plain)
    first_s, peak_mb = timed_command(scratch, "export", workspace, first)
    yield Figure(f"export, {scenes} scenes × 64 frames × 720p", first_s, "s", plain_s, "cv2.imwrite loop")
    yield Figure("export, size", _megabytes(first), "MB", plain_mb, "cv2.imwrite loop")
    yield Figure("export, peak memory", peak_mb, "MB")
    with Scene(workspace / "scene-0") as scene:
        scene.update(_correct_one_label)
    second_s, _ = timed_command(scratch, "export", workspace, second, "--version", "1.0.1")
    yield Figure("export of a new version with one label corrected", second_s, "s", first_s, "the first export")
    shutil.rmtree(second)
    yield Figure("verify", timed_command(scratch, "verify", first)[0], "s")
    for folder in (workspace, first):
        shutil.rmtree(folder)


if __name__ == "__main__":
    report(partial(measure, scenes=int(sys.argv[1]) if sys.argv[1:] else SCENES))
