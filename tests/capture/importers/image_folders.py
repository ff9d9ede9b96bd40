"""Small folders of images, in which each frame's colour and depth both spell one number."""

import json

import cv2
import numpy as np

from pumpire_studio.scenes.scene import Scene
from tests.support import CAMERA

CAMERA_JSON = CAMERA.model_dump() | {"depth_scale": 0.001}


def colour_image(number):
    """BGR, with the number in the red channel."""
    return np.full((48, 64, 3), (0, 0, 10 * number), np.uint8)


def depth_image(number):
    return np.full((48, 64), 1000 + number, np.uint16)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, image)
    else:
        path.write_bytes(image.tobytes() if path.suffix == ".raw" else cv2.imencode(path.suffix, image)[1])


def frames_of(folder):
    with Scene(folder) as scene:
        return [scene.recording.original(number) for number in scene.recording.numbers]


def image_folder(folder, numbers=(1, 2, 3), color="color/{n:06}.png", depth="depth/{n:06}.png", camera=CAMERA_JSON):
    for n in numbers:
        seconds = 1_700_000_000 + n / 30
        fields = {"s": seconds, "late": seconds + 0.014, "ms": seconds * 1e3, "ns": int(seconds * 1e9)}
        save(folder / color.format(n=n, **fields), colour_image(n))
        save(folder / depth.format(n=n, reversed=99 - n, **fields), depth_image(n))
    if camera:
        (folder / "intrinsics.json").write_text(json.dumps(camera))
    return folder
