"""Scenes for the benchmarks to work on."""

import os
import shutil
import uuid
from functools import partial
from pathlib import Path

from pumpire_studio.core.annotation import Annotation, Approval, Pair
from pumpire_studio.core.labels import Label
from pumpire_studio.review.checks.assessment import run_checks
from pumpire_studio.scenes.cache import CACHE_FOLDER
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import SimulatedClip

WORKSPACE_KINDS = ("plain", "glass", "textureless")


def copies(scene: Path, workspace: Path, count: int) -> Path:
    """To spare the disk, the copies share their files."""
    for index in range(count):
        shutil.copytree(scene, workspace / f"scene-{index}", copy_function=os.link, ignore=shutil.ignore_patterns(".*"))
    return workspace


def retakes(scene: Path, workspace: Path, count: int) -> Path:
    """Its chosen frames as so many recordings, since a release leaves copies out."""
    with Scene(scene) as source:
        frames = [source.recording.original(number) for number in source.annotation.chosen]
        for index in range(count):
            info, folder = source.recording.info.but(recording_id=uuid.uuid4().hex), workspace / f"scene-{index}"
            create_scene(folder, info, frames, lambda blank: source.annotation.but(recording_id=blank.recording_id))
            shutil.copytree(scene / CACHE_FOLDER, folder / CACHE_FOLDER)
    return workspace


def clip_for(index: int) -> SimulatedClip:
    return SimulatedClip(WORKSPACE_KINDS[index % len(WORKSPACE_KINDS)], seed=index % len(WORKSPACE_KINDS), frames=64)


def make_workspace(folder: Path, scenes: int) -> Path:
    """Approved scenes with true labels, already reconstructed."""
    for index in range(scenes):
        clip = clip_for(index)
        create_scene(folder / f"scene-{index}", clip.info, clip, partial(_true_labels, clip))
        with Scene(folder / f"scene-{index}") as scene:
            run_checks(scene.recording, scene.annotation)  # as approval does
    return folder


def _true_labels(clip: SimulatedClip, blank: Annotation) -> Annotation:
    labels = {
        frame: {name: Label(position=point.position, origin="builtin") for name, point in clip.truth(frame).items()}
        for frame in blank.chosen
    }
    return approved(blank.but(labels=labels, pairs=(Pair(stickers=("A", "B"), readings_m=(clip.length_m,)),)))


def approved(annotation: Annotation) -> Annotation:
    return annotation.but(approval=Approval(digest=annotation.digest()))
