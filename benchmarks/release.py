"""Export and verify at 64 frames × 720p, beside a plain cv2.imwrite loop. `python -m benchmarks.release [SCENES]`"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2

from benchmarks.figures import Figure, report, seconds
from pumpire_studio.capture.simulator import SimulatedClip
from pumpire_studio.core.annotation import Annotation, Approval, Label, Pair
from pumpire_studio.review.checks import run_checks
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.scenes.workspace import scene_folders

SCENES = 24
KINDS = ("plain", "glass", "textureless")
# A child's peak counts its parent's, so the command is started by a process that holds nothing.
_TIMER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - began, peak / 1e6)
"""


def timed_command(scratch: Path, *arguments: object) -> tuple[float, float]:
    """The whole command's seconds, and its peak memory in MB."""
    command = [sys.executable, "-c", _TIMER, sys.executable, "-m", "pumpire_studio", *map(str, arguments)]
    environment = os.environ | {"XDG_CACHE_HOME": str(scratch / "cache")}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise RuntimeError(done.stderr)
    took, peak = map(float, done.stdout.split())
    return took, peak


def clip_for(index: int) -> SimulatedClip:
    return SimulatedClip(KINDS[index % len(KINDS)], seed=index % len(KINDS), frames=64)


def make_workspace(folder: Path, scenes: int) -> Path:
    """Approved scenes with true labels. To spare the disk, those past the first three share their frames' files."""
    for index in range(scenes):
        if index < len(KINDS):
            clip = clip_for(index)
            create_scene(folder / f"scene-{index}", clip.info, clip, partial(_true_labels, clip))
            with Scene(folder / f"scene-{index}") as scene:
                run_checks(scene.recording, scene.annotation)  # as approval does, which caches the camera's motion
        else:
            shutil.copytree(folder / f"scene-{index % len(KINDS)}", folder / f"scene-{index}", copy_function=os.link)
    return folder


def _true_labels(clip: SimulatedClip, blank: Annotation) -> Annotation:
    labels = {
        frame: {name: Label(position=point.position, origin="builtin") for name, point in clip.truth(frame).items()}
        for frame in blank.chosen
    }
    return _approved(blank.but(labels=labels, pairs=(Pair(stickers=("A", "B"), readings_m=(clip.length_m,)),)))


def _approved(annotation: Annotation) -> Annotation:
    return annotation.but(approval=Approval(digest=annotation.digest()))


def _correct_one_label(annotation: Annotation) -> Annotation:
    u, v = annotation.position(0, "A")
    moved = annotation.labels[0] | {"A": Label(position=(u + 0.25, v), origin="placed")}
    return _approved(annotation.but(labels=annotation.labels | {0: moved}))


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
    os.sync()
    second_s, _ = timed_command(scratch, "export", workspace, second, "--version", "1.0.1")
    yield Figure("export of a new version with one label corrected", second_s, "s", first_s, "the first export")
    shutil.rmtree(second)
    yield Figure("verify", timed_command(scratch, "verify", first)[0], "s")
    for folder in (workspace, first):
        shutil.rmtree(folder)


if __name__ == "__main__":
    report(partial(measure, scenes=int(sys.argv[1]) if sys.argv[1:] else SCENES))
