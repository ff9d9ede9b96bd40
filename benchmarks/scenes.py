"""Scenes for the benchmarks to work on."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import cv2

from pumpire_studio import approve_scene, set_scene, track_scene
from pumpire_studio.capture.simulator import SimulatedClip
from pumpire_studio.core.annotation import Annotation, Approval, Label, Pair
from pumpire_studio.review.checks import run_checks
from pumpire_studio.scenes.scene import Scene, create_scene

SCENES = 24
WORKSPACE_KINDS = ("plain", "glass", "textureless")


def first_clicks(clip: SimulatedClip) -> dict[str, tuple[float, float]]:
    return {name: true.position for name, true in clip.truth(0).items()}


def plain_folder(folder: Path, clip: SimulatedClip) -> Path:
    """The clip as `import` takes it."""
    for kind in ("color", "depth"):
        (folder / kind).mkdir(parents=True)
    for number, frame in enumerate(clip):
        cv2.imwrite(str(folder / "color" / f"{number}.png"), frame.color[..., ::-1])
        cv2.imwrite(str(folder / "depth" / f"{number}.png"), frame.depth)
    (folder / "intrinsics.json").write_text(json.dumps(clip.info.intrinsics.model_dump() | {"depth_scale": 0.001}))
    return folder


def tracked_scene(folder: Path, clip: SimulatedClip) -> Path:
    """Labelled by the built-in tracker, and approved."""
    create_scene(folder, clip.info, clip)
    track_scene(folder, 0, first_clicks(clip))
    set_scene(folder, f"{clip.length_m:.4f} m")
    approve_scene(folder, "Simulated")
    return folder


def copies(scene: Path, workspace: Path, count: int) -> Path:
    """To spare the disk, the copies share their files."""
    for index in range(count):
        shutil.copytree(scene, workspace / f"scene-{index}", copy_function=os.link, ignore=shutil.ignore_patterns(".*"))
    return workspace


def clip_for(index: int) -> SimulatedClip:
    return SimulatedClip(WORKSPACE_KINDS[index % len(WORKSPACE_KINDS)], seed=index % len(WORKSPACE_KINDS), frames=64)


def make_workspace(folder: Path, scenes: int) -> Path:
    """Approved scenes with true labels. To spare the disk, those past the first three share their frames' files."""
    for index in range(scenes):
        if index < len(WORKSPACE_KINDS):
            clip = clip_for(index)
            create_scene(folder / f"scene-{index}", clip.info, clip, partial(_true_labels, clip))
            with Scene(folder / f"scene-{index}") as scene:
                run_checks(scene.recording, scene.annotation)  # as approval does, which caches the camera's motion
        else:
            shutil.copytree(
                folder / f"scene-{index % len(WORKSPACE_KINDS)}", folder / f"scene-{index}", copy_function=os.link
            )
    return folder


def _true_labels(clip: SimulatedClip, blank: Annotation) -> Annotation:
    labels = {
        frame: {name: Label(position=point.position, origin="builtin") for name, point in clip.truth(frame).items()}
        for frame in blank.chosen
    }
    return approved(blank.but(labels=labels, pairs=(Pair(stickers=("A", "B"), readings_m=(clip.length_m,)),)))


def approved(annotation: Annotation) -> Annotation:
    return annotation.but(approval=Approval(digest=annotation.digest()))
