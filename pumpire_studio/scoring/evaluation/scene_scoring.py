"""Scoring the sensor and each run in one scene: against the tape, on derived chords, and for the diagnosis."""

from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from pumpire_studio.core.camera import nearest_pixel
from pumpire_studio.core.metrics import Distances, Metrics, chord_metrics, has_depth, measure_pairs, scene_metrics
from pumpire_studio.release.landmarks import Landmarks
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.diagnosis.measuring import AtLandmarks, diagnose_tape, with_landmarks
from pumpire_studio.scoring.diagnosis.records import column
from pumpire_studio.scoring.diagnosis.sightings import Sightings, sticker_depths
from pumpire_studio.scoring.evaluation.results import SceneFacts, SceneResult
from pumpire_studio.scoring.evaluation.truth import SceneTruth
from pumpire_studio.scoring.runs import sanity
from pumpire_studio.scoring.runs.format import Input, RunDocument
from pumpire_studio.scoring.runs.reading import ScenePredictions, read_scene
from pumpire_studio.scoring.runs.readout import Readout, to_prediction_pixels

_FARTHEST_DEPTH_M = 1e30  # squares of anything beyond would overflow


class SceneScorer:
    def __init__(self, release: Release, scene: SceneTruth, pool: Executor) -> None:
        self._scene, self._pool = scene, pool
        self._released = release.scene(scene.name) if scene.landmarks_checksum else None
        self._landmarks = self._released.landmarks() if self._released else None
        self._sticker_depths = np.full(scene.sensor_m.shape, np.nan)
        if self._landmarks:
            self._sticker_depths = sticker_depths(self._landmarks, scene.positions, scene.camera.matrix)
        self._sightings: dict[Input, Sightings] = {}

    def facts(self) -> SceneFacts:
        scene, landmarks = self._scene, self._landmarks
        if landmarks is None:
            return scene.facts
        depths = map(column, self._sticker_depths.T)
        return scene.facts.but(
            derived_chords=len(self._seen_by(landmarks, "image").counts),
            sticker_depths_m=dict(zip(scene.facts.stickers, depths, strict=True)),
        )

    def read(self, folder: Path, run: RunDocument) -> ScenePredictions:
        return read_scene(folder, run, self._scene, self._pool, self._landmarks.pixels if self._landmarks else None)

    def score_sensor(self) -> SceneResult:
        return self._score("image", self._scene.sensor_m, None, self._sensor_at_landmarks(), None)

    def score_run(self, folder: Path, run: RunDocument, predictions: ScenePredictions) -> SceneResult:
        readout, matrices, source = predictions.readout, None, folder / self._scene.name
        if run.uses_own_k:
            matrices = frame_matrices(readout, predictions.landmark_depths, source)
            if not run.skip_sanity_checks:
                sanity.check_camera(readout, self._scene.camera, source)
        depths = np.where(readout.depths > _FARTHEST_DEPTH_M, np.inf, readout.depths)
        return self._score(run.input, depths, matrices, predictions.landmark_depths, predictions.scanlines)

    def _score(
        self,
        input: Input,
        depths: np.ndarray,
        own_matrices: np.ndarray | None,
        landmark_depths: np.ndarray | None,
        scanlines: np.ndarray | None,
    ) -> SceneResult:
        scene, facts, true_k = self._scene, self._scene.facts, self._scene.camera.matrix
        positions = scene.positions[self._frames(input)]
        matrices, focal_ratios = np.broadcast_to(true_k, (len(depths), 3, 3)), None
        pairs = with_dataset_k = measure_pairs(positions, depths, true_k, scene.pair_columns)
        if own_matrices is not None:
            focal_ratios = np.sqrt(own_matrices[:, 0, 0] / true_k[0, 0] * own_matrices[:, 1, 1] / true_k[1, 1])
            matrices = np.where(np.isnan(own_matrices), true_k, own_matrices)
            pairs = measure_pairs(positions, depths, matrices, scene.pair_columns)
        result = taped_result(facts, pairs, by_frame=input == "image")
        taped = Distances(np.array([pair.metres for pair in pairs]), np.array([pair.covered for pair in pairs]))
        at_stickers = dict(zip(facts.stickers, np.where(has_depth(depths), depths, np.nan).T, strict=True))
        diagnosis = diagnose_tape(taped, facts.lengths_m, at_stickers, focal_ratios)
        if own_matrices is not None:
            result = result.but(with_dataset_k=_metrics(facts, with_dataset_k))
            diagnosis = diagnosis.but(dataset_k_distances_m=_stored(with_dataset_k))
        if self._landmarks and landmark_depths is not None:
            sightings = self._seen_by(self._landmarks, input)
            sighted = sightings.pick(landmark_depths)
            sticker_ratios = np.where(has_depth(depths), depths, 0) / self._sticker_depths[self._frames(input)]
            predicted = AtLandmarks(
                sightings, sighted, sightings.distances(sighted, matrices), scanlines, sticker_ratios
            )
            diagnosis = with_landmarks(diagnosis, taped, facts.lengths_m, predicted)
            if sightings.counts.size:
                result = result.but(derived=chord_metrics(predicted.distances, sightings.lengths_m, sightings.counts))
        return result.but(diagnosis=diagnosis)

    def _frames(self, input: Input) -> list[int]:
        if input == "image":
            return list(range(len(self._scene.positions)))
        return [frame for unit in self._scene.units(input) for frame in unit.frames]

    def _seen_by(self, landmarks: Landmarks, input: Input) -> Sightings:
        if input not in self._sightings:
            self._sightings[input] = Sightings.of(landmarks, self._frames(input))
        return self._sightings[input]

    def _sensor_at_landmarks(self) -> np.ndarray | None:
        released, landmarks = self._released, self._landmarks
        if released is None or landmarks is None:
            return None
        if self._scene.as_exported and landmarks.sensor_depth is not None:
            return landmarks.sensor_depth * self._scene.depth_scale

        def read(frame: int) -> np.ndarray:
            columns, rows = nearest_pixel(np.nan_to_num(landmarks.pixels[frame])).T
            return released.depth(frame)[rows, columns]

        return np.array(list(self._pool.map(read, range(len(released))))) * self._scene.depth_scale


def frame_matrices(readout: Readout, landmark_depths: np.ndarray | None, source: object) -> np.ndarray:
    """Each view's predicted K, in the frame's pixels rather than its map's. NaN for a view that has no depth."""
    if landmark_depths is not None:
        readout = readout._replace(depths=np.hstack([readout.depths, landmark_depths]))
    matrices = sanity.usable_matrices(readout, source)
    origins, steps = to_prediction_pixels(np.array([[[0.0, 0], [1, 1]]]), readout.sizes, readout.boxes).swapaxes(0, 1)
    matrices[:, :2, 2] -= origins
    matrices[:, :2] /= (steps - origins)[..., None]
    matrices[~np.any(has_depth(readout.depths), axis=1)] = np.nan
    return matrices


def taped_result(facts: SceneFacts, pairs: list[Distances], *, by_frame: bool) -> SceneResult:
    grouped = [frame for group in facts.groups for frame in group]
    aligned = [Distances(pair.metres[grouped], pair.covered[grouped]) for pair in pairs] if by_frame else pairs
    return SceneResult(
        metrics=_metrics(facts, pairs),
        aligned=_metrics(facts, aligned) if grouped else None,
        distances_m=_stored(pairs),
        missing=tuple(np.flatnonzero(~pair.covered).tolist() for pair in pairs),
    )


def _metrics(facts: SceneFacts, pairs: list[Distances]) -> Metrics:
    return scene_metrics(pairs, [pair.length_m for pair in facts.pairs])


def _stored(pairs: list[Distances]) -> tuple[tuple[float, ...], ...]:
    return tuple(tuple(pair.metres.round(6).tolist()) for pair in pairs)
