"""One scored frame, read again from the release and the run: what its pictures and its point cloud are made of."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from pumpire_studio.core.camera import back_project, nearest_pixel
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.metrics import has_depth
from pumpire_studio.core.workers import workers
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scene_scoring import frame_matrices
from pumpire_studio.scoring.evaluation.scoreboard import FrameScore, Scoreboard
from pumpire_studio.scoring.evaluation.truth import read_scene_truth
from pumpire_studio.scoring.reports.cells import run_label
from pumpire_studio.scoring.reports.saving import MADE_BY
from pumpire_studio.scoring.runs.format import read_run
from pumpire_studio.scoring.runs.reading import read_map, read_scene

Aspect = Literal["errors", "depth", "above"]
"""What a picture shows of a prediction."""

_VERTEX = np.dtype([("xyz", "<f4", 3), ("rgb", "u1", 3)])


@dataclass(frozen=True)
class FrameTruth:
    """All positions are in the frame's pixels, and NaN is what is not known."""

    rgb: np.ndarray
    sensor_m: np.ndarray
    matrix: np.ndarray
    stickers: dict[str, np.ndarray]
    """The scored pair's two labels."""
    sticker_depths: np.ndarray
    landmark_pixels: np.ndarray
    """(n, 2), of those that the frame sees."""
    landmark_depths: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return np.array(list(self.stickers.values()))

    @property
    def box(self) -> np.ndarray:
        return np.array([0, 0, *self.sensor_m.shape[::-1]])


@dataclass(frozen=True)
class FramePrediction:
    label: str
    score: FrameScore
    matrix: np.ndarray
    """In the frame's pixels."""
    sticker_depths: np.ndarray
    landmark_depths: np.ndarray
    depth: np.ndarray | None
    """The map, where `why_no_map` does not say otherwise. It spans `box`."""
    box: np.ndarray
    why_no_map: str = ""


class Frame(NamedTuple):
    truth: FrameTruth
    runs: list[FramePrediction]
    sensor: FramePrediction


def read_frame(board: Scoreboard, scene: str, scores: dict[str, FrameScore]) -> Frame:
    """`scores` are of one pair in one frame, by run."""
    first = next(iter(scores.values()))
    reader, sensed = _FrameReader(board, scene, first), counterpart(board, SENSOR, scene, first)
    runs = [reader.prediction(run, score) for run, score in scores.items()]
    return Frame(reader.truth, runs, reader.prediction(SENSOR, sensed))


def counterpart(board: Scoreboard, run: str, scene: str, score: FrameScore) -> FrameScore:
    """Another run's prediction of the same pair in the same frame, and in the same group if it has groups."""
    same = [each for each in board.frames(run, scene) if (each.frame, each.pair) == (score.frame, score.pair)]
    if not same:
        raise PumpireError(f"This frame is in no video group, so {run} has no prediction for it.")
    return next((each for each in same if each.group == score.group), same[0])


class _FrameReader:
    def __init__(self, board: Scoreboard, scene: str, score: FrameScore) -> None:
        released, facts, frame = Release(board.folders.release).scene(scene), board.scenes[scene], score.frame
        record, landmarks = released.record, released.landmarks()
        if len(released) != len(facts.source_frames) or record.stickers != facts.stickers:
            raise PumpireError(f"{released.path} has changed since it was scored; score the release again.")
        names = next(pair.stickers for pair in facts.pairs if pair.name == score.pair)
        true_depths = [facts.sticker_depths_m[name][frame] if facts.sticker_depths_m else None for name in names]
        self._board, self._released, self._landmarks = board, released, landmarks
        self._columns = [facts.stickers.index(name) for name in names]
        self._seen = landmarks.seen[frame] if landmarks else np.zeros(0, bool)
        self.truth = FrameTruth(
            rgb=released.rgb(frame),
            sensor_m=released.depth(frame) * np.float32(record.depth_scale),
            matrix=record.intrinsics.matrix,
            stickers={name: np.array(record.frames[frame].points[name]) for name in names},
            sticker_depths=np.array(true_depths, float),
            landmark_pixels=landmarks.pixels[frame, self._seen] if landmarks else np.empty((0, 2)),
            landmark_depths=landmarks.depths[frame, self._seen] if landmarks else np.empty(0),
        )

    def prediction(self, run: str, score: FrameScore) -> FramePrediction:
        truth = self.truth
        blank = FramePrediction(
            label=run_label(self._board.runs[run]),
            score=score,
            matrix=truth.matrix,
            sticker_depths=np.full(2, np.nan),
            landmark_depths=np.full(len(truth.landmark_depths), np.nan),
            depth=None,
            box=truth.box,
        )
        if run == SENSOR:
            stickers, landmarks = (_known(_at(truth.sensor_m, at)) for at in (truth.labels, truth.landmark_pixels))
            return replace(blank, sticker_depths=stickers, landmark_depths=landmarks, depth=truth.sensor_m)
        if folder := self._board.folders.runs.get(run):
            return self._from_folder(folder, blank)
        return replace(blank, why_no_map="Saved results hold no depth maps.")

    def _from_folder(self, folder: Path, blank: FramePrediction) -> FramePrediction:
        run, score = read_run(folder), blank.score
        with workers() as pool:
            scene = read_scene_truth(self._released, pool)
            unit = scene.units(run.input)[score.frame if score.group is None else score.group]
            read = read_scene(folder, run, scene, pool, self._landmarks.pixels if self._landmarks else None, [unit])
        view, at_landmarks = unit.frames.index(score.frame), read.landmark_depths
        matrix = frame_matrices(read.readout, at_landmarks, folder)[view] if run.uses_own_k else blank.matrix
        stored = read_map(folder, run, scene, unit, view)
        return replace(
            blank,
            matrix=matrix if np.isfinite(matrix).all() else blank.matrix,
            sticker_depths=_known(read.readout.depths[view, self._columns]),
            landmark_depths=blank.landmark_depths if at_landmarks is None else _known(at_landmarks[view, self._seen]),
            depth=stored.depth if stored else None,
            box=read.readout.boxes[view],
            why_no_map="" if stored else "A sampled run keeps no depth maps.",
        )


def point_cloud(truth: FrameTruth, predicted: FramePrediction) -> bytes:
    """A binary PLY with colours, in metres in the camera's frame: x right, y down, z forward."""
    if predicted.depth is None:
        raise PumpireError(f"{predicted.label} has no point cloud. {predicted.why_no_map}")
    rows, columns = np.nonzero(has_depth(predicted.depth))
    start, end = predicted.box.reshape(2, 2)
    pixels = start + (np.column_stack([columns, rows]) + 0.5) * (end - start) / predicted.depth.shape[::-1] - 0.5
    inside = ((pixels >= -0.5) & (pixels + 0.5 < truth.rgb.shape[1::-1])).all(axis=1)  # the rest is padding
    vertices = np.empty(inside.sum(), _VERTEX)
    vertices["xyz"] = back_project(pixels[inside], predicted.depth[rows, columns][inside], predicted.matrix)
    vertices["rgb"] = _at(truth.rgb, pixels[inside])
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment {MADE_BY}",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {colour}" for colour in ("red", "green", "blue")),
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes()


def _at(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    columns, rows = nearest_pixel(pixels).T
    return image[rows, columns]


def _known(depths: np.ndarray) -> np.ndarray:
    return np.where(has_depth(depths), depths, np.nan)
