"""Turning recordings that people already have into scenes."""

from pathlib import Path

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.documents import read_json, validate
from pumpire_studio.core.names import natural_order
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import create_scene


def import_scene(
    source: Path | str,
    scene_folder: Path | str,
    intrinsics: Path | str | None = None,
    depth_scale: float | None = None,
    progress: Progress = silent,
) -> None:
    """Store the plain folder `source` as a new scene."""
    source = Path(source)
    path = Path(intrinsics or source / "intrinsics.json")
    camera = read_json(path)
    info = RecordingInfo(
        intrinsics=validate(Intrinsics, camera, path),
        distortion=camera.get("distortion", ()),
        depth_scale=depth_scale or camera["depth_scale"],
        device=Device(name="Imported folder"),
    )
    colors = sorted((source / "color").iterdir(), key=lambda file: natural_order(file.name))

    def read(color: Path) -> Frame:
        depth = source / "depth" / f"{color.stem}.png"
        return Frame(
            cv2.imdecode(np.fromfile(color, np.uint8), cv2.IMREAD_COLOR_RGB),
            cv2.imdecode(np.fromfile(depth, np.uint8), cv2.IMREAD_UNCHANGED),
        )

    create_scene(Path(scene_folder), info, map(read, counted(colors, "Importing frames", progress)))
