"""Reading one scene of a run."""

from collections.abc import Iterable
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pumpire_studio.scoring.runs.format import RunDocument, Unit
from pumpire_studio.scoring.runs.npz import is_compressed, open_npz
from pumpire_studio.scoring.runs.readout import KEYS, Readout, dense_positions, joined, read_out, whole_maps
from pumpire_studio.scoring.runs.stamps import BenchmarkScene, Provenance, Stamp, refuse_stale


class ScenePredictions(NamedTuple):
    """The views are the frames of the scene's units, end to end."""

    readout: Readout
    """At the labels."""
    landmark_depths: np.ndarray | None
    """(views, n), NaN where one is unseen or outside the map. None if a run was sampled at other landmarks."""
    scanlines: np.ndarray | None
    """(views, the frame's width): along the `scanline_rows`. None where `landmark_depths` is."""
    verified: bool


class DepthMap(NamedTuple):
    depth: np.ndarray
    """(h, w)."""
    box: np.ndarray
    matrix: np.ndarray | None
    """In the map's own pixels; None where the run goes with the dataset's K."""


def refuse_stale_scenes(folder: Path, run: RunDocument, scenes: Iterable[BenchmarkScene]) -> None:
    """Names them all at once, from each one's first file; `read_scene` checks the rest."""
    stale = {}
    for scene in scenes:
        unit = scene.units(run.input)[0]
        if (path := folder / scene.name / unit.file).exists():
            with open_npz(path, ()) as arrays:
                if staleness := Provenance(run, scene, None).staleness(Stamp.decode(arrays.comment), unit):
                    stale[scene.name] = staleness
    refuse_stale(folder, stale)


def read_scene(
    folder: Path,
    run: RunDocument,
    scene: BenchmarkScene,
    pool: Executor,
    landmarks: np.ndarray | None = None,
    units: list[Unit] | None = None,
) -> ScenePredictions:
    """`folder` is the run's, and `landmarks` are the pixels (frames, n, 2) at which the release's were seen."""
    provenance, stickers = Provenance(run, scene, landmarks), scene.positions.shape[1]
    units = units or scene.units(run.input)

    def read(unit: Unit) -> tuple[Readout, np.ndarray, bool]:
        path, frames = folder / scene.name / unit.file, list(unit.frames)
        with open_npz(path, KEYS) as arrays:
            stamp, positions = (
                _current_stamp(arrays.comment, provenance, unit, path),
                {"samples": scene.positions[frames]},
            )
            if landmarks is not None and ("samples" not in arrays or provenance.has_landmarks(stamp)):
                positions |= dense_positions(scene.camera, landmarks, frames)
            readout = read_out(arrays, positions, scene.camera, run.uses_own_k, path)
        at_labels = readout._replace(depths=readout.depths[:, :stickers])
        return at_labels, readout.depths[:, stickers:], provenance.proves(stamp)

    # Seeking in an uncompressed file is nearly all Python, where threads would only contend.
    files = pool.map(read, units) if is_compressed(folder / scene.name / units[0].file) else map(read, units)
    readouts, dense, proven = zip(*files, strict=True)
    landmark_depths = scanlines = None
    if all(depths.size for depths in dense):
        with np.errstate(over="ignore"):
            landmark_depths, scanlines = np.hsplit(np.concatenate(dense, dtype=np.float32), [-scene.camera.width])
    return ScenePredictions(joined(list(readouts)), landmark_depths, scanlines, all(proven))


def read_map(folder: Path, run: RunDocument, scene: BenchmarkScene, unit: Unit, view: int = 0) -> DepthMap | None:
    """The prediction for the unit's `view`-th frame. A sampled run has none."""
    path, labels = folder / scene.name / unit.file, {"samples": scene.positions[list(unit.frames)]}
    with open_npz(path, KEYS) as arrays:
        _current_stamp(arrays.comment, Provenance(run, scene, None), unit, path)
        if "samples" in arrays:
            return None
        key, maps = "depth" if "depth" in arrays else "points", whole_maps(arrays, len(unit.frames), path).copy()
        readout = read_out({**arrays, key: maps}, labels, scene.camera, run.uses_own_k, path)
    depth = maps[view] if key == "depth" else maps[view, ..., 2]
    return DepthMap(depth.astype(np.float32), readout.boxes[view], readout.matrices[view] if run.uses_own_k else None)


def _current_stamp(comment: bytes, provenance: Provenance, unit: Unit, path: Path) -> Stamp | None:
    stamp = Stamp.decode(comment)
    if staleness := provenance.staleness(stamp, unit):
        refuse_stale(path.parent.parent, {path.parent.name: staleness})
    return stamp
