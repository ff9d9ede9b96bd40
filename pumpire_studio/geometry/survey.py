"""What a scene's geometry says about its labels and its depth. It only warns: nothing here moves a label."""

from dataclasses import dataclass, field

import numpy as np

from pumpire_studio.core.annotation import Annotation, Pair
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.geometry.motion import camera_motion
from pumpire_studio.geometry.projection import Lens, Poses, unit
from pumpire_studio.geometry.reconstruction import Reconstruction, reconstruct
from pumpire_studio.geometry.sensor_fit import SensorFit, sensor_fit
from pumpire_studio.geometry.stickers import Sticker, place_sticker, trusted_labels
from pumpire_studio.scenes.recording import Recording

_LOOSEST_LENGTH = 0.02
_LEAST_POSED = 0.6


@dataclass(frozen=True)
class Survey:
    swapped: list[int] = field(default_factory=list)
    """Chosen frames where two stickers have changed places."""
    stickers: dict[str, Sticker] = field(default_factory=dict)
    """Those that the reconstruction could place."""
    unplaced: list[int] = field(default_factory=list)
    """Chosen frames that it could not."""
    strain: float = 0.0
    sensor: SensorFit | None = None
    """None before there are labels to survey."""
    range_ratio: float | None = None
    """The camera's farthest distance from the stickers over its nearest."""
    view_angle_deg: float | None = None
    """The widest angle between two of the directions from which they were seen."""

    @property
    def metres_per_unit(self) -> float | None:
        """By the sensor."""
        return float(self.sensor.metres_per_unit) if self.sensor and self.sensor.metres_per_unit > 0 else None

    def triangulated_m(self, pair: Pair) -> float | None:
        """The pair's length by the images, at the sensor's scale; None where the geometry is too weak."""
        length, looseness = chord_of(self.stickers, pair, self.strain)
        return length * self.metres_per_unit if self.metres_per_unit and looseness < _LOOSEST_LENGTH else None


def survey(recording: Recording, annotation: Annotation, progress: Progress = silent) -> Survey:
    """Waits for the scene's reconstruction, the first time that there are labels."""
    frames = list(annotation.chosen)
    tracks, swapped = trusted_labels(annotation, frames)
    if sum(np.isfinite(track[:, 0]).sum() for track in tracks.values()) <= len(tracks):
        return Survey()
    scene = reconstruct(recording, progress)
    return Survey(
        swapped,
        place_stickers(recording, scene, annotation, frames),
        [frame for frame in frames if not (scene.is_sound and frame in scene.posed)],
        float(scene.strain),
        sensor_fit(recording, progress),
        *_variety(recording, frames, tracks, progress),
    )


def place_stickers(
    recording: Recording, scene: Reconstruction, annotation: Annotation, frames: list[int]
) -> dict[str, Sticker]:
    if not scene.is_sound or not (posed := [frame for frame in frames if frame in scene.posed]):
        return {}
    bundle = scene.bundle(recording.intrinsics, posed)
    tracks = trusted_labels(annotation, posed)[0].items()
    return {name: found for name, track in tracks if (found := place_sticker(bundle.lens, bundle.poses, posed, track))}


def chord_of(stickers: dict[str, Sticker], pair: Pair, strain: float) -> tuple[float, float]:
    """Its length in the world's unit, and the relative standard deviation of that: infinite if there is none."""
    ends = [stickers[name] for name in pair.stickers if name in stickers and not stickers[name].is_restless]
    if len(ends) < 2 or not (length := float(np.linalg.norm(chord := ends[0].place - ends[1].place))):
        return 0, np.inf
    return length, float(
        np.hypot(np.sqrt(chord @ (ends[0].covariance + ends[1].covariance) @ chord) / length**2, strain)
    )


def _variety(
    recording: Recording, frames: list[int], tracks: dict[str, np.ndarray], progress: Progress
) -> tuple[float | None, float | None]:
    """From the rough poses, which even a camera at rest has."""
    motion = camera_motion(recording, progress)
    places = np.array([motion.places[frame] for frame in frames])
    stretches = motion.stretches[places]
    posed = stretches == max(np.median(stretches), 0)
    if posed.mean() < _LEAST_POSED:
        return None, None
    lens, poses = Lens(recording.intrinsics), Poses.of_matrices(motion.poses[places[posed]])
    stickers = [place_sticker(lens, poses, places[posed].tolist(), track[posed]) for track in tracks.values()]
    if not (points := [sticker.place for sticker in stickers if sticker]):
        return None, None
    views = poses.centres - np.mean(points, axis=0)
    ranges, cosines = np.linalg.norm(views, axis=1), unit(views) @ unit(views).T
    return float(ranges.max() / ranges.min()), float(np.degrees(np.arccos(np.clip(cosines.min(), -1, 1))))
