"""Results that are kept with a scene. One is reused only for the very frames and camera that it was made from."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import cached_property
from threading import Lock
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
from threadpoolctl import threadpool_limits

from pumpire_studio.core.files import staged_file
from pumpire_studio.core.progress import Progress
from pumpire_studio.scenes.cache import CACHE_FOLDER
from pumpire_studio.scenes.recording import Recording

STAGE = "Reconstructing the scene"
_open: WeakKeyDictionary[Recording, dict[str, Any]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Kept:
    """Arrays about the frames `numbers`, which may include some that have since been dropped."""

    NAME: ClassVar[str]
    VERSION: ClassVar[int]
    """Raise it when the method changes, so that scenes are measured again."""

    numbers: np.ndarray

    @cached_property
    def places(self) -> dict[int, int]:
        """Each frame's index in `numbers`."""
        return {number: place for place, number in enumerate(self.numbers.tolist())}

    @classmethod
    def of(cls, recording: Recording, measure: Callable[[Recording, Progress], Self], progress: Progress) -> Self:
        """Measured once, however many threads ask."""
        known = _open.setdefault(recording, {})
        with _waiting_for(known.setdefault(f"{cls.NAME} lock", Lock()), progress):
            if cls.NAME not in known:
                checksums = recording.checksums(progress)
                # These matrices are small, and further threads would only spin on the cores that read frames.
                with threadpool_limits(1, "blas"):
                    kept = cls._read(recording, checksums) or measure(recording, progress)._written(recording)
                known[cls.NAME] = kept
        return known[cls.NAME]

    @classmethod
    def _read(cls, recording: Recording, checksums: dict[int, int]) -> Self | None:
        try:
            with (recording.path.parent / CACHE_FOLDER / f"{cls.NAME}.npz").open("rb") as file, np.load(file) as arrays:
                made_from = dict(zip(arrays["numbers"].tolist(), arrays["checksums"].tolist(), strict=True))
                if arrays["key"] != cls._key(recording) or not checksums.items() <= made_from.items():
                    return None
                return cls(**{field.name: arrays[field.name] for field in fields(cls)})
        except Exception:  # zipfile and numpy have many ways to report damage, and each means measuring again
            return None

    def _written(self, recording: Recording) -> Self:
        folder, arrays = recording.path.parent / CACHE_FOLDER, {f.name: getattr(self, f.name) for f in fields(self)}
        checksums = np.array(list(recording.checksums().values()), np.uint64)
        with suppress(OSError):  # a read-only scene is measured each time that it is opened
            folder.mkdir(exist_ok=True)
            with staged_file(folder / f"{self.NAME}.npz") as aside, aside.open("wb") as file:
                np.savez(file, key=self._key(recording), checksums=checksums, **arrays)
        return self

    @classmethod
    def _key(cls, recording: Recording) -> str:
        camera = recording.intrinsics.model_dump_json(), recording.info.distortion
        return hashlib.sha256(f"{cls.VERSION} {camera}".encode()).hexdigest()


@contextmanager
def _waiting_for(lock: Lock, progress: Progress) -> Iterator[None]:
    while not lock.acquire(timeout=0.05):
        progress(STAGE, 0, 0)  # so that the wait can be cancelled
    try:
        yield
    finally:
        lock.release()
