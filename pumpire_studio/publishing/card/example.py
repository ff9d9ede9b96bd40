"""The card's picture. It is made from the released images, and so has their masks."""

import cv2
import numpy as np

from pumpire_studio.release.reader import Release, ReleasedScene

EXAMPLE_FILE = "example.jpg"
_PANEL_WIDTH = 640
_SUBPIXEL_BITS = 4


def example_image(release: Release) -> bytes:
    """A scene's middle frame with its taped pairs, beside its depth."""
    scene = _example_scene(release)
    index, camera = len(scene) // 2, scene.record.intrinsics
    size = _PANEL_WIDTH, int(np.clip(_PANEL_WIDTH * camera.height / camera.width, 1, 2 * _PANEL_WIDTH))
    colour = cv2.resize(cv2.cvtColor(scene.rgb(index), cv2.COLOR_RGB2BGR), size, interpolation=cv2.INTER_AREA)
    depth = _coloured(cv2.resize(scene.depth(index), size, interpolation=cv2.INTER_NEAREST))
    for pair in scene.record.pairs:
        ends = np.array([scene.record.frames[index].points[name] for name in pair.stickers])
        _draw_pair(colour, (ends + 0.5) * size / (camera.width, camera.height) - 0.5, f"{pair.length_m:.3f} m")
    return cv2.imencode(".jpg", np.hstack([colour, depth]))[1].tobytes()


def _example_scene(release: Release) -> ReleasedScene:
    """If it can be helped, nobody's face is put on the front page."""
    scenes = map(release.scene, release.manifest.scenes)
    faceless = (s for s in scenes if not s.record.masking.dismissed_faces and "faces" not in s.record.overridden_checks)
    return next(faceless, None) or release.scene(release.manifest.scenes[0])


def _coloured(depth: np.ndarray) -> np.ndarray:
    near, far = np.percentile(depth[depth > 0], (2, 98)) if depth.any() else (0, 0)
    levels = 255 * np.clip((far - depth.astype(float)) / max(far - near, 1), 0, 1)
    return cv2.applyColorMap(levels.astype(np.uint8), cv2.COLORMAP_VIRIDIS) * (depth > 0)[..., None]


def _draw_pair(image: np.ndarray, ends: np.ndarray, text: str) -> None:
    first, second = np.round(ends * 2**_SUBPIXEL_BITS).astype(int).tolist()
    for ink, weight in (((0, 0, 0), 3), ((255, 255, 255), 1)):
        cv2.line(image, first, second, ink, weight, cv2.LINE_AA, _SUBPIXEL_BITS)
        for end in (first, second):
            cv2.circle(image, end, 9 << _SUBPIXEL_BITS, ink, weight, cv2.LINE_AA, _SUBPIXEL_BITS)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
    corner = ends[ends[:, 1].argmax()] + np.array([-width / 2, height + 16])
    left, bottom = (
        np.clip(corner, (4, height + 4), (image.shape[1] - width - 4, image.shape[0] - 5)).astype(int).tolist()
    )
    cv2.rectangle(image, (left - 4, bottom - height - 3), (left + width + 4, bottom + 5), (0, 0, 0), cv2.FILLED)
    cv2.putText(image, text, (left, bottom), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 1, cv2.LINE_AA)
