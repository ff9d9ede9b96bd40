"""All that scoring needs to know of a release: its labels, its sensor's depth at them, and its digests."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import Progress, counted
from pumpire_studio.core.workers import workers
from pumpire_studio.release.checksums import combined, file_sha256
from pumpire_studio.release.format import SceneRecord
from pumpire_studio.release.landmarks import landmarks_path
from pumpire_studio.release.reader import Release, ReleasedScene
from pumpire_studio.scoring.evaluation.results import PairFacts, ReleaseFacts, SceneFacts
from pumpire_studio.scoring.runs.format import Digests, Input, Unit, unit_file


@dataclass(frozen=True)
class SceneTruth:
    name: str
    facts: SceneFacts
    camera: Intrinsics
    positions: np.ndarray
    """(frames, stickers, 2)."""
    pair_columns: list[list[int]]
    depth_scale: float
    sensor_m: np.ndarray
    """(frames, stickers); 0 is no reading."""
    digests: Digests
    landmarks_checksum: str | None
    """Of the file. The landmarks themselves are too large to hold for a whole release."""
    as_exported: bool
    """Whether what its files say of its images can be trusted."""
    altered: bool
    """It has checksums, and no longer matches them."""

    def units(self, input: Input) -> list[Unit]:
        if input == "image":
            return [Unit(index, unit_file(input, index), (index,)) for index in range(len(self.positions))]
        if not self.facts.groups:
            raise PumpireError(f"Scene {self.name} has no video groups, so no video model can be evaluated on it.")
        return [Unit(index, unit_file(input, index), group) for index, group in enumerate(self.facts.groups)]


@dataclass(frozen=True)
class Truth:
    facts: ReleaseFacts
    scenes: list[SceneTruth]


def read_truth(release: Release, progress: Progress) -> Truth:
    with workers() as pool:
        names = counted(release.manifest.scenes, "Reading the release", progress)
        scenes = [read_scene_truth(release.scene(name), pool) for name in names]
    # Over all that can move a score and nothing else, so that a copy with another title or card is the same release.
    checksum = combined(
        sorted(
            f"{scene.name} {scene.digests.model_dump_json()} {scene.facts.split} {scene.camera.model_dump_json()} "
            f"{scene.pair_columns} {[pair.length_m for pair in scene.facts.pairs]} {combined(scene.sensor_m.tolist())}"
            for scene in scenes
        )
    )
    landmarks = sorted(f"{scene.name} {scene.landmarks_checksum}" for scene in scenes if scene.landmarks_checksum)
    return Truth(release_facts(release, checksum, combined(landmarks) if landmarks else None), scenes)


def release_facts(release: Release, checksum: str, landmarks_checksum: str | None = None) -> ReleaseFacts:
    about = release.manifest.model_dump(include={"name", "version", "draft", "simulated"})
    return ReleaseFacts(**about, checksum=checksum, landmarks_checksum=landmarks_checksum)


def scene_facts(record: SceneRecord) -> SceneFacts:
    return SceneFacts(
        split=record.split,
        environment=record.environment,
        surfaces=record.surfaces,
        pairs=tuple(PairFacts(stickers=pair.stickers, length_m=pair.length_m) for pair in record.pairs),
        source_frames=tuple(frame.source_frame for frame in record.frames),
        groups=record.groups,
    )


def read_scene_truth(scene: ReleasedScene, pool: Executor) -> SceneTruth:
    record, release, paths = scene.record, scene.release, scene.image_paths
    if faults := scene.geometry_faults():
        raise PumpireError(faults[0])
    positions, units = record.positions(), record.stored_sensor_units()
    listed = [scene.checksums.get(path) for path in paths]
    if scene.untouched and units is not None:
        checksums = listed
    else:
        checksums = list(pool.map(file_sha256, map(release.locate, paths)))
        units = np.array(list(pool.map(scene.depth_at, range(len(scene)), positions)))
    landmarks_checksum = file_sha256(file) if (file := scene.landmarks_file) else None
    same_landmarks = landmarks_checksum == scene.checksums.get(landmarks_path(scene.name))
    same_images = scene.untouched or (not record.image_seal and checksums == listed)
    return SceneTruth(
        name=scene.name,
        facts=scene_facts(record),
        camera=record.intrinsics,
        positions=positions,
        pair_columns=record.pair_columns,
        depth_scale=record.depth_scale,
        sensor_m=units * record.depth_scale,
        digests=Digests(
            images=combined(checksums), groups=combined(record.groups), labels=combined(positions.tolist())
        ),
        landmarks_checksum=landmarks_checksum,
        as_exported=scene.untouched and same_landmarks,
        altered=bool(release.listing) and not (same_images and same_landmarks),
    )
