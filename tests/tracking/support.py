"""Small recordings whose truth is known: simulated rooms, and discs painted on a sliding backdrop."""

import math

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.labels import Label
from pumpire_studio.scenes.choice import choose_frames
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.tracking.scene_tracker import SceneTracker

RED, WHITE, BLACK = (200, 30, 30), (240, 240, 240), (15, 15, 15)
SIZE = (320, 240)


def backdrop(shift=(0, 0), seed=0):
    """Grey blotches, moved by whole pixels."""
    blotches = np.random.default_rng(seed).uniform(70, 170, (80, 100)).astype(np.float32)
    wall = cv2.resize(blotches, (1000, 800), interpolation=cv2.INTER_CUBIC)
    left, top = 340 - shift[0], 280 - shift[1]
    return np.repeat(wall[top : top + SIZE[1], left : left + SIZE[0], None], 3, axis=2)


def paint(image, centre, radius, ink=RED, mark=None, squash=1.0):
    rows, columns = np.indices(image.shape[:2])
    across, down = (columns - centre[0]) / squash, rows - centre[1]
    ranges = np.hypot(across, down)
    steepness = np.hypot(across / squash, down) / np.maximum(ranges, 1e-6) + 1e-6
    for colour, reach in ((ink, radius), (mark, 0.4 * radius)):
        if colour:
            cover = np.clip(0.5 + (reach - ranges) / steepness / 1.5, 0, 1)[..., None]
            image += cover * (np.array(colour) - image)
    return image


def as_a_camera_would(color, lagging=True):
    """Chroma at half the width, repeated from the even columns if it is `lagging`, and then JPEG."""
    planes = cv2.cvtColor(color, cv2.COLOR_RGB2YCrCb)
    chroma = cv2.filter2D(planes[..., 1:], -1, np.array([[0.25, 0.5, 0.25]]))
    planes[..., 1:] = chroma[:, ::2].repeat(2, axis=1) if lagging else chroma
    options = [cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    stored = cv2.imencode(".jpg", cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR), options)[1]
    return cv2.cvtColor(cv2.imdecode(stored, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def painted_scene(folder, images, depth_mm=0):
    """An open scene."""
    camera = Intrinsics(width=SIZE[0], height=SIZE[1], fx=300, fy=300, cx=159.5, cy=119.5)
    rng, depth = np.random.default_rng(1), np.full(SIZE[::-1], depth_mm, np.uint16)
    frames = (Frame((image + rng.normal(0, 1.5, image.shape)).clip(0, 255).astype(np.uint8), depth) for image in images)
    create_scene(folder, RecordingInfo(intrinsics=camera, depth_scale=0.001, device=Device(name="Paint")), frames)
    return Scene(folder)


def with_label(annotation, frame, sticker, position, origin="placed"):
    row = annotation.labels.get(frame, {}) | {sticker: Label(position=position, origin=origin)}
    return annotation.but(labels=annotation.labels | {frame: row})


def anchored(annotation, clip, frame):
    for sticker, point in clip.truth(frame).items():
        annotation = with_label(annotation, frame, sticker, point.position)
    return annotation


def truly_labelled(scene, clip):
    annotation = scene.annotation
    for frame in scene.recording.numbers:
        for sticker, point in clip.truth(frame).items():
            annotation = with_label(
                annotation, frame, sticker, point.position if point.visible > 0.9 else None, "builtin"
            )
    return annotation.but(chosen=choose_frames(annotation, scene.recording.numbers))


def track_a(scene, anchors):
    annotation = scene.annotation
    for frame, position in anchors.items():
        annotation = with_label(annotation, frame, "A", position)
    return {frame: row["A"] for frame, row in SceneTracker(scene.recording).track(annotation).items()}


def error(label, position):
    return math.dist(label.position, position) if label.position else math.inf
