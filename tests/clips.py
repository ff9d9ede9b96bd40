"""Simulated clips as folders and as tracked scenes."""

import json
from pathlib import Path

import cv2

from pumpire_studio import approve_scene, set_scene, track_scene
from pumpire_studio.scenes.scene import create_scene
from pumpire_studio.simulation.simulator import SimulatedClip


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
