"""Export, verify, screening and masking at 720p, beside plain loops. `python -m benchmarks.release`"""

import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.figures import Figure, report, seconds, timed_command
from benchmarks.scenes import WORKSPACE_KINDS, approved, make_workspace
from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.privacy.edits import draw_mask
from pumpire_studio.privacy.screening import screen
from pumpire_studio.privacy.weights import load_weights
from pumpire_studio.scenes.cache import CACHE_FOLDER
from pumpire_studio.scenes.recording import Recording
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


def _plain_screening(recording: Recording, weights: bytes) -> None:
    buffers = np.frombuffer(weights, np.uint8), np.empty(0, np.uint8)
    detector = cv2.FaceDetectorYN.create("onnx", *buffers, recording.info.size, 0.6)
    for frame in recording.numbers:
        detector.detect(cv2.cvtColor(recording.color(frame), cv2.COLOR_RGB2BGR))


def _privacy(folder: Path) -> Iterator[Figure]:
    with Scene(folder) as scene:
        recording = scene.recording
        yield Figure(
            "following a box, 64 frames × 720p", seconds(lambda: draw_mask(recording, 32, (560, 80, 680, 200))), "s"
        )
        try:
            plain_s = seconds(partial(_plain_screening, recording, load_weights()))
        except PumpireError as obstacle:
            print(f"Screening is not measured. {obstacle}", file=sys.stderr)
            return
        shutil.rmtree(folder / CACHE_FOLDER)
        screening_s = seconds(lambda: screen(recording, recording.numbers))
        yield Figure("screening for faces, 64 frames × 720p", screening_s, "s", plain_s, "YuNet on whole frames")


def measure(scratch: Path) -> Iterator[Figure]:
    scenes = len(WORKSPACE_KINDS)  # any more would be copies, which a release leaves out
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
    yield from _privacy(workspace / "scene-0")
    for folder in (workspace, first):
        shutil.rmtree(folder)


if __name__ == "__main__":
    report(measure)
