"""What the camera's motion says about a scene's labels. It only warns: nothing here moves a label."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from pumpire_studio.core.annotation import Annotation, Pair
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.geometry.motion import CameraMotion, camera_motion
from pumpire_studio.geometry.triangulation import Rays, chord_length, stray_rays
from pumpire_studio.scenes.recording import Recording

_FEWEST_FRAMES = 5
_SMALLEST_JUMP_PX = 5.0
_PLENTY_OF_CORNERS = 20


@dataclass(frozen=True)
class Survey:
    lengths_m: dict[frozenset[str], float] = field(default_factory=dict)
    strays: list[tuple[int, str]] = field(default_factory=list)
    """Chosen frames and stickers whose label clearly disagrees with the camera's motion."""
    swapped: list[int] = field(default_factory=list)
    """Chosen frames where two stickers have changed places."""
    range_ratio: float | None = None
    """The camera's farthest distance from the stickers over its nearest."""
    view_angle_deg: float | None = None
    """The widest angle between two of the directions from which they were seen."""

    def triangulated_m(self, pair: Pair) -> float | None:
        """The pair's length from its labels and the camera's motion; None where the geometry is too weak."""
        return self.lengths_m.get(frozenset(pair.stickers))


def survey(recording: Recording, annotation: Annotation, progress: Progress = silent) -> Survey:
    """Slow only the first time for a recording that has not been tracked, when the camera's motion is measured."""
    frames = np.array(annotation.chosen, int)
    pixels = {sticker: _trusted_pixels(annotation, sticker) for sticker in annotation.stickers}
    pixels = {name: track for name, track in pixels.items() if np.isfinite(track[:, 0]).sum() >= _FEWEST_FRAMES}
    if not pixels:
        return Survey()

    swapped = np.zeros(len(frames), bool)
    for first, second in combinations(pixels.values(), 2):
        exchanged = _exchanged(first, second)
        first[exchanged], second[exchanged] = second[exchanged], first[exchanged]
        swapped |= exchanged

    motion = camera_motion(recording, progress)
    rays = {name: Rays.through(track, frames, recording.intrinsics, motion) for name, track in pixels.items()}
    # Among bare walls, odometry itself may jump.
    jump_px = _SMALLEST_JUMP_PX * (1 if np.percentile(motion.corners, 25) >= _PLENTY_OF_CORNERS else 6)
    strays = dict(zip(rays, stray_rays(list(rays.values()), frames, jump_px / recording.intrinsics.fx), strict=True))
    rays = {name: rays[name].without(stray) for name, stray in strays.items()}
    lengths = {
        frozenset(pair.stickers): length
        for pair in annotation.pairs
        if rays.keys() >= set(pair.stickers) and (length := chord_length(*(rays[name] for name in pair.stickers)))
    }
    return Survey(
        lengths,
        sorted((frame, name) for name, stray in strays.items() for frame in frames[stray].tolist()),
        frames[swapped].tolist(),
        *_variety(list(rays.values()), motion),
    )


def _trusted_pixels(annotation: Annotation, sticker: str) -> np.ndarray:
    """(chosen frames, 2); NaN where the label is hidden, missing or already in doubt."""
    pixels = np.full((len(annotation.chosen), 2), np.nan)
    for index, frame in enumerate(annotation.chosen):
        if annotation.state(frame, sticker) in ("confident", "manual"):
            pixels[index] = annotation.position(frame, sticker)
    return pixels


def _exchanged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Marks the lesser side of each sudden half turn of the line between two stickers. No camera turns so fast."""
    both = np.flatnonzero(np.isfinite(first[:, 0] + second[:, 0]))
    exchanged = np.zeros(len(first), bool)
    if len(both) >= _FEWEST_FRAMES:
        lines = (second - first)[both]
        as_labelled, as_reversed = (np.linalg.norm(lines[1:] + sign * lines[:-1], axis=1) for sign in (-1, 1))
        usual_change = np.median(np.minimum(as_labelled, as_reversed))
        turns = (as_reversed < 0.4 * as_labelled) & (as_labelled > 6 * usual_change)
        flipped = np.concatenate([[0], np.cumsum(turns)]) % 2 == 1
        exchanged[both] = flipped if flipped.mean() <= 0.5 else ~flipped
    return exchanged


def _variety(stickers: list[Rays], motion: CameraMotion) -> tuple[float | None, float | None]:
    if not len(motion.metric) or motion.metric.mean() < 0.8:
        return None, None
    depth = float(np.median(motion.scene_depths))
    points = [rays.meeting_point(fallback_range=depth) for rays in stickers if rays.seen.any()]
    if not points:
        return None, None
    views = stickers[0].origins - np.mean(points, axis=0)
    ranges = np.linalg.norm(views, axis=1)
    views /= ranges[:, None]
    return float(ranges.max() / ranges.min()), float(np.degrees(np.arccos(np.clip((views @ views.T).min(), -1, 1))))
