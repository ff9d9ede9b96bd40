"""Takes in which a portrait walks past a wall, while the camera shakes."""

import cv2
import numpy as np
from skimage import data

from pumpire_studio.core.annotation import Approval, Pair
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.labels import Label
from pumpire_studio.privacy.boxes import clipped, covered_share
from pumpire_studio.privacy.concerns import privacy_concerns
from pumpire_studio.privacy.masking import masks_in
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import Scene, create_scene

SIZE = WIDTH, HEIGHT = 320, 240
CAMERA = Intrinsics(width=WIDTH, height=HEIGHT, fx=400, fy=400, cx=159.5, cy=119.5)
STICKERS = {"A": (60.0, 20.0), "B": (260.0, 20.0)}  # 0.5 m apart at a depth of 1 m
_PORTRAIT = data.astronaut()[20:230, 140:310]
_FACE_CENTRE, _FACE_PX = np.array([85, 100]), 90


def wall(index):
    texture = cv2.resize(np.random.default_rng(1).integers(60, 200, (30, 40, 3), np.uint8), (400, 300), None, 0, 0, 2)
    left, top = round(40 + 12 * np.sin(index / 3)), round(30 + 8 * np.cos(index / 4))
    return texture[top : top + HEIGHT, left : left + WIDTH].copy()


def with_portrait(image, x, y, face_px):
    """Pastes it in place, and returns the box of as much of its face as the image holds."""
    scale, size = face_px / _FACE_PX, image.shape[1::-1]
    portrait = cv2.GaussianBlur(_PORTRAIT, (0, 0), 0.45 / scale)
    placing = np.column_stack([scale * np.eye(2), (x, y) - scale * _FACE_CENTRE])
    cv2.warpAffine(portrait, placing, size, image, borderMode=cv2.BORDER_TRANSPARENT)
    return clipped((x - 0.45 * face_px, y - 0.5 * face_px, x + 0.45 * face_px, y + 0.55 * face_px), size)


def walk(frames=24, face_px=36, y=150):
    """In at the left and out at the right."""
    return [(x, y + 5 * np.sin(x / 30), face_px) for x in np.linspace(-50, WIDTH + 50, frames)]


def portrait_scene(folder, path, approved=True, in_front=None):
    """A labelled scene. Returns the face's box in each frame, or None. `in_front(image, index)` paints over it."""
    images = [wall(index) for index in range(len(path))]
    faces = [with_portrait(image, *place) for image, place in zip(images, path, strict=True)]
    for index, image in enumerate(images if in_front else ()):
        in_front(image, index)
    frames = (Frame(image, np.full((HEIGHT, WIDTH), 1000, np.uint16)) for image in images)
    create_scene(folder, RecordingInfo(intrinsics=CAMERA, depth_scale=0.001, device=Device(name="Test camera")), frames)
    labels = {name: Label(position=point, origin="builtin") for name, point in STICKERS.items()}
    pairs = (Pair(stickers=("A", "B"), readings_m=(0.5,)),)
    with Scene(folder) as scene:
        scene.update(lambda old: old.but(labels=dict.fromkeys(range(len(path)), labels), pairs=pairs))
        if approved:
            scene.update(lambda old: old.but(approval=Approval(digest=old.digest())))
    return faces


def leaks(annotation, faces):
    return [frame for frame, face in enumerate(faces) if face and covered_share(face, masks_in(annotation, frame)) < 1]


def warnings(folder):
    with Scene(folder) as scene:
        concerns = privacy_concerns(scene.recording, scene.annotation)
    return {concern.code: concern.frames for concern in concerns if concern.level == "warning"}
