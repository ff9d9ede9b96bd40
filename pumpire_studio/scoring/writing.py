"""Writing a run, a file at a time, so that it can be resumed after a crash and shared between processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import SoftFileLock, Timeout

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import PARTIAL_PREFIX, staged_file, write_atomically
from pumpire_studio.core.progress import Progress
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.release.reader import Release, ReleasedScene
from pumpire_studio.scoring.evaluation.truth import SceneTruth, read_truth
from pumpire_studio.scoring.models.model import as_arrays
from pumpire_studio.scoring.runs import sanity
from pumpire_studio.scoring.runs.format import RUN_FILE, RunDocument, Unit, read_run
from pumpire_studio.scoring.runs.npz import open_npz, write_npz
from pumpire_studio.scoring.runs.readout import KEYS, Readout, dense_positions, read_out
from pumpire_studio.scoring.runs.resuming import another_model, grid, reproduces, resumed
from pumpire_studio.scoring.runs.stamps import Provenance, Stamp, refuse_stale

_LONGEST_CLAIM_S = 20

Source = Callable[[ReleasedScene, Unit], Any]
"""Gives a model's output for one frame or group."""


@dataclass(frozen=True)
class Written:
    path: Path
    made: int
    kept: int
    """How many of this shard's files an earlier call had made."""

    def __str__(self) -> str:
        kept = f", and kept {self.kept:,} from before" if self.kept else ""
        return f"Wrote {counted_noun(self.made, 'prediction')} to {self.path}{kept}."


class _Job(NamedTuple):
    scene: SceneTruth
    unit: Unit

    def __str__(self) -> str:
        return f"{self.scene.name}/{self.unit.file.removesuffix('.npz')}"


class RunWriter:
    def __init__(self, release: Release, folder: Path, run: RunDocument, source: Source, pinned: bool = False) -> None:
        """`pinned` says that the run's fingerprint covers all that the model is made of, its weights included."""
        self._release, self._folder, self._source, self._pinned = release, folder, source, pinned
        self._run = resumed(folder, run)
        self._open = lru_cache(maxsize=1)(self._open_scene)

    def write(self, shard: tuple[int, int], progress: Progress) -> Written:
        index, count = shard
        scenes = read_truth(self._release, progress).scenes
        everything = [_Job(scene, unit) for scene in scenes for unit in scene.units(self._run.input)]
        jobs = everything[index * len(everything) // count : (index + 1) * len(everything) // count]
        missing, unstamped = self._survey(jobs, progress)
        witness = self._witness(everything)
        for job in [*([witness] if witness and not self._pinned else []), *unstamped]:
            progress(f"Checking that {self._run.name} is the run's model", 0, 0)
            self._refuse_other_model(job)
        for made, job in enumerate(missing):
            progress(f"{self._run.name}: {job.scene.name}", len(jobs) - len(missing) + made, len(jobs))
            arrays = self._predict(job, first=not made)
            if made:
                self._store(job, arrays)
            else:  # not before, so that a call which fails at once can be repeated with other settings
                self._claim(job, arrays, [] if witness else everything)
        if count == 1:  # no other shard can be writing, so these were left by a killed process
            for leftover in self._folder.glob(f"*/{PARTIAL_PREFIX}*"):
                leftover.unlink(missing_ok=True)
        progress(self._run.name, len(jobs), len(jobs))
        return Written(self._folder, len(missing), len(jobs) - len(missing))

    def _open_scene(self, name: str) -> tuple[ReleasedScene, np.ndarray | None]:
        scene = self._release.scene(name)
        landmarks = scene.landmarks() if self._run.sampled else None
        return scene, None if landmarks is None else landmarks.pixels

    def _provenance(self, scene: SceneTruth) -> Provenance:
        return Provenance(self._run, scene, self._open(scene.name)[1])

    def _path(self, job: _Job) -> Path:
        return self._folder / job.scene.name / job.unit.file

    def _stored(self, jobs: list[_Job]) -> Iterator[tuple[_Job, Stamp | None]]:
        """Those that have a file. One that a full disk or a copy cut short holds nothing to keep."""
        for job in jobs:
            with suppress(FileNotFoundError, PumpireError):
                with open_npz(self._path(job), KEYS) as arrays:
                    stamp = Stamp.decode(arrays.comment)
                yield job, stamp

    def _survey(self, jobs: list[_Job], progress: Progress) -> tuple[list[_Job], list[_Job]]:
        """The jobs that are still to do, and one for each scene with files that do not say what made them."""
        kept: set[str] = set()
        stale, unstamped = {}, {}
        for job, stamp in self._stored(jobs):
            progress("Checking earlier predictions", len(kept), len(jobs))
            provenance = self._provenance(job.scene)
            if staleness := provenance.staleness(stamp, job.unit):
                stale[job.scene.name] = staleness
            if not stamp:
                unstamped[job.scene.name] = job
            if self._open(job.scene.name)[1] is None or provenance.has_landmarks(stamp):
                kept.add(str(job))
        refuse_stale(self._folder, stale)
        return [job for job in jobs if str(job) not in kept], list(unstamped.values())

    def _witness(self, jobs: list[_Job]) -> _Job | None:
        """A stored prediction for this release, from any shard."""
        stored = self._stored(jobs)
        return next((job for job, stamp in stored if not self._provenance(job.scene).staleness(stamp, job.unit)), None)

    def _refuse_other_model(self, job: _Job) -> None:
        """No digest of code sees the weights that it loads or the state that it holds, so ask the model again."""
        (scene, unit), needs_k = job, self._run.uses_own_k
        with open_npz(self._path(job), KEYS) as arrays:
            positions = {"samples": scene.positions[list(unit.frames)]}
            if "samples" not in arrays or "grid_samples" in arrays:
                positions["grid_samples"] = grid(scene.camera, len(unit.frames))
            stored = read_out(arrays, positions, scene.camera, needs_k, self._path(job))
        if not reproduces(stored, lambda: self._call(job, positions)[1]):
            raise another_model(self._folder, self._run, f"it now predicts {job} differently")

    def _call(self, job: _Job, positions: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], Readout]:
        source = self._describe(job)
        arrays = as_arrays(self._source(self._open(job.scene.name)[0], job.unit), source)
        return arrays, read_out(arrays, positions, job.scene.camera, self._run.uses_own_k, source)

    def _describe(self, job: _Job) -> str:
        return f"{self._run.name}'s output for {job}"

    def _predict(self, job: _Job, first: bool) -> dict[str, np.ndarray]:
        """The arrays to store. The first output gets scoring's checks, before hours are spent on the rest."""
        run, scene, frames, source = self._run, job.scene, list(job.unit.frames), self._describe(job)
        positions = {"samples": scene.positions[frames]}
        if run.sampled:
            positions["grid_samples"] = grid(scene.camera, len(frames))
        if (landmarks := self._open(scene.name)[1]) is not None:
            positions |= dense_positions(scene.camera, landmarks, frames)
        arrays, readout = self._call(job, positions)
        ends = np.cumsum([pixels.shape[1] for pixels in positions.values()])
        samples = dict(zip(positions, np.hsplit(readout.depths.astype(np.float32), ends[:-1]), strict=True))
        readout = readout._replace(depths=samples["samples"])
        if run.uses_own_k:
            sanity.usable_matrices(readout, source)
        if first and not run.skip_sanity_checks:
            sanity.check_units({scene.name: sanity.depth_ratio(readout.depths, scene.sensor_m[frames])}, source)
            if run.uses_own_k:
                sanity.check_camera(readout, scene.camera, source)
        if not run.sampled:
            return arrays
        samples |= {"size": readout.sizes[0, ::-1], "box": readout.boxes}
        return samples | {"K": readout.matrices} if run.uses_own_k else samples

    def _claim(self, job: _Job, arrays: dict[str, np.ndarray], rivals: list[_Job]) -> None:
        """Store the first file, unless another model has taken the folder, or one of `rivals`, in the meantime."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with _alone_in(self._folder):
            run = resumed(self._folder, self._run)
            # Windows cannot replace a file that another shard is reading.
            if not (self._folder / RUN_FILE).exists() or read_run(self._folder) != run:
                content = f"{run.model_dump_json(indent=1, exclude_none=True)}\n"
                write_atomically(self._folder / RUN_FILE, content.encode())
            if self._pinned or not (witness := self._witness(rivals)):
                self._store(job, arrays)
                return
        self._refuse_other_model(witness)
        self._store(job, arrays)

    def _store(self, job: _Job, arrays: dict[str, np.ndarray]) -> None:
        self._path(job).parent.mkdir(exist_ok=True)
        with staged_file(self._path(job)) as aside, aside.open("w+b") as file:
            write_npz(file, arrays, self._provenance(job.scene).stamp(job.unit).encode())


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """A soft lock, since clusters' file systems often have no other."""
    lock = SoftFileLock(folder / ".lock")
    with suppress(Timeout):  # its holder was killed
        lock.acquire(_LONGEST_CLAIM_S)
    try:
        yield
    finally:
        lock.release()


def open_for_writing(release: Path | str, folder: Path | str) -> Release:
    opened = Release(release)
    if Path(folder).resolve().is_relative_to(opened.folder):
        raise PumpireError(f"A run cannot lie inside {release}, which must stay as it is; choose a folder beside it.")
    return opened
