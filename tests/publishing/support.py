"""Small releases: exported by us, or written by hand as anyone converting a dataset would."""

import json

import cv2
import numpy as np

from pumpire_studio.core.annotation import Approval
from pumpire_studio.core.camera import back_project
from pumpire_studio.release.landmarks import Landmarks
from pumpire_studio.scenes.scene import Scene
from tests.support import CAMERA, A, B

HARD_DEPTHS_MM = (1000, 1500, 700) * 4


def edit_scene(folder, approve=True, **changes):
    with Scene(folder) as scene:
        scene.update(lambda old: old.but(**changes))
        if approve:
            scene.update(lambda old: old.but(approval=Approval(digest=old.digest())))


def relabel(folder, frame, sticker, label, approve=True):
    with Scene(folder) as scene:
        labels = scene.annotation.labels
    edit_scene(folder, approve, labels=labels | {frame: labels[frame] | {sticker: label}})


def edit_json(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def card_of(exported):
    return (exported.path / "README.md").read_text("utf-8")


def write_png(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", image)[1].tobytes())


def foreign_release(folder, depths_mm=(1000,) * 4, names=("desk",), **changes):
    """Only the keys that the format requires."""
    size = (CAMERA.height, CAMERA.width)
    scene = {
        "intrinsics": CAMERA.model_dump(),
        "depth_scale": 0.001,
        "split": "normal",
        "pairs": [{"stickers": ["A", "B"], "length_m": 0.5}],
        "frames": [{"points": {"A": A, "B": B}} for _ in depths_mm],
        "groups": [list(range(len(depths_mm)))[::-1]],
    }
    for name in names:
        for index, depth in enumerate(depths_mm):
            write_png(folder / "scenes" / name / f"rgb/{index:06d}.png", np.full((*size, 3), index, np.uint8))
            write_png(folder / "scenes" / name / f"depth/{index:06d}.png", np.full(size, depth, np.uint16))
        (folder / "scenes" / name / "scene.json").write_text(json.dumps(scene | changes))
    manifest = {"format": "pumpire-release", "format_version": 1, "name": "Theirs", "scenes": names}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def wall_landmarks(frames):
    """Six points on the wall of `wall_scene`, 1 m from a camera at rest. Frame 0 does not see the last."""
    pixels = np.array([(u, v) for v in (8.0, 40.0) for u in (10.0, 30.0, 50.0)])
    seen = np.ones((frames, len(pixels)))
    seen[0, -1] = np.nan
    return Landmarks(
        points=back_project(pixels, np.ones(len(pixels)), CAMERA.matrix),
        sigma_m=np.full(len(pixels), 0.0005),
        pixels=seen[..., None] * pixels,
        depths=seen,
        chords=np.array([(0, 1), (0, 2), (1, 4), (3, 5)]),
        poses=np.tile(np.eye(4), (frames, 1, 1)),
        sensor_depth=np.where(np.isfinite(seen), 1000, 0),
    )
