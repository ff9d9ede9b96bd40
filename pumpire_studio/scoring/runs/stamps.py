"""Each prediction's record of what it was made from, which goes with its file wherever that is copied.

The stamp is the archive's comment, so a file that is saved again with other arrays loses it.
"""

from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import xxhash

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.runs.format import CONVERTED, Digests, Input, RunDocument, Unit

_MARK = "pumpire"


class BenchmarkScene(Protocol):
    """What reading and writing a run need of a released scene."""

    @property
    def name(self) -> str: ...
    @property
    def camera(self) -> Intrinsics: ...
    @property
    def depth_scale(self) -> float: ...
    @property
    def positions(self) -> np.ndarray: ...
    @property
    def digests(self) -> Digests: ...
    def units(self, input: Input) -> list[Unit]: ...


class Stamp(NamedTuple):
    """Short digests. A part that cannot change the file is the digest of None."""

    images: str
    frames: str
    camera: str
    labels: str
    model: str
    landmarks: str

    def encode(self) -> bytes:
        return " ".join((_MARK, *self)).encode()

    @classmethod
    def decode(cls, comment: bytes) -> Stamp | None:
        mark, *parts = comment.decode(errors="replace").split(" ")
        return cls(*parts) if mark == _MARK and len(parts) == len(cls._fields) else None


class Provenance:
    """What the files of one scene of a run should have been made from."""

    def __init__(self, run: RunDocument, scene: BenchmarkScene, landmarks: np.ndarray | None) -> None:
        self._run, self._scene = run, scene
        # A prior's pixels are drawn from the scene's name.
        prior = run.prior and (run.prior.pixels, run.prior.views, run.prior.seed, scene.name)
        sampled_at = np.asarray(landmarks, np.float32).tobytes() if run.sampled and landmarks is not None else None
        self._common = Stamp(
            images=_digest(scene.digests.images),
            frames="",
            camera=_digest((scene.camera.matrix.tolist(), scene.depth_scale) if run.task == "completion" else None),
            labels=_digest(scene.digests.labels if run.sampled else None),
            model=_digest((run.model, run.fingerprint, run.input, run.task, prior)),
            landmarks=_digest(sampled_at),
        )

    def stamp(self, unit: Unit) -> Stamp:
        return self._common._replace(frames=_digest(unit.frames))

    def staleness(self, found: Stamp | None, unit: Unit) -> str | None:
        """How a file differs from what this release needs, if that can be told. Landmarks are no part of it."""
        run, now = self._run, self._scene.digests
        if found and run.model:
            wanted = self.stamp(unit)
            differs = {
                "frames": found.images != wanted.images,
                "video groups" if run.input == "video" else "frame numbers": found.frames != wanted.frames,
                "intrinsics or another depth unit": found.camera != wanted.camera,
                "labels": found.labels != wanted.labels,
            }
            if found.model != wanted.model and not any(differs.values()):
                return "by another model, or with other settings or priors, than its run.json names,"
        elif then := (run.digests or {}).get(self._scene.name):
            differs = {
                "frames": then.images != now.images,
                "video groups": then.groups != now.groups,
                "labels": then.labels not in (None, now.labels),
            }
        else:
            return None
        return next((f"for other {part} than this release has" for part in differs if differs[part]), None)

    def proves(self, found: Stamp | None) -> bool:
        """Whether a file that is not stale is known to come from this scene. Nothing vouches for converted files."""
        run = self._run
        if found:
            return run.fingerprint is not None
        # Format 1's digests leave out the depth unit and the intrinsics, which a completion model is given.
        return run.task == "estimation" and run.model != CONVERTED and self._scene.name in (run.digests or {})

    def has_landmarks(self, found: Stamp | None) -> bool:
        """Whether a sampled file holds the depths at these landmarks."""
        return found is not None and found.landmarks == self._common.landmarks


def refuse_stale(folder: Path, by_scene: dict[str, str]) -> None:
    """`by_scene` holds each stale scene's `Provenance.staleness`."""
    if by_scene:
        first = next(iter(by_scene.values()))
        scenes = ", ".join(name for name, staleness in by_scene.items() if staleness == first)
        raise PumpireError(
            f"{folder} was made {first} in {scenes}; delete those scenes' folders from the run and predict again."
        )


def _digest(content: object) -> str:
    return xxhash.xxh3_64_hexdigest(content if isinstance(content, bytes) else repr(content).encode())
