"""Making a run from the files that a model's own script wrote."""

import glob
import math
import os
import re
import string
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pumpire_studio.core.documents import validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import staged_folder
from pumpire_studio.core.limits import MAX_IMAGE_SIDE
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.release import png
from pumpire_studio.release.reader import ReleasedScene
from pumpire_studio.scoring.cameras import Box, k_from_focal, k_from_fov
from pumpire_studio.scoring.runs.format import CONVERTED, Input, RunDocument, Task, Unit
from pumpire_studio.scoring.runs.npz import open_npz
from pumpire_studio.scoring.writing import RunWriter, Written, open_for_writing

_MOST_VALUES = 3 * MAX_IMAGE_SIDE**2

Loader = Callable[[str, int], Any]
"""Called with a scene's id and a frame's position, or for video a group's. Returns what a model's function would."""


@dataclass(frozen=True)
class _FileLoader:
    pattern: str
    read: Callable[[str], dict[str, Any]]

    def __call__(self, scene: str, number: int) -> dict[str, Any]:
        return self.read(self.pattern.format(scene=scene, frame=number, group=number))


def convert(
    release: Path | str,
    run: Path | str,
    load: Loader,
    *,
    name: str,
    input: Input = "image",
    task: Task = "estimation",
    intrinsics: Literal["predicted", "dataset"] = "predicted",
    sampled: bool = False,
    skip_sanity_checks: bool = False,
    progress: Progress = silent,
) -> Written:
    """Write a new run, whole or not at all, from what `load` returns for each frame or group."""
    settings = {"name": name, "input": input, "task": task, "intrinsics": intrinsics, "sampled": sampled}
    settings |= {"model": CONVERTED, "skip_sanity_checks": skip_sanity_checks}
    document, opened = validate(RunDocument, settings, "The run"), open_for_writing(release, run)
    if isinstance(load, _FileLoader):
        records = {scene: opened.scene(scene).record for scene in opened.manifest.scenes}
        is_video = document.input == "video"
        counts = {scene: len(record.groups if is_video else record.frames) for scene, record in records.items()}
        _refuse_other_files(load.pattern, "group" if is_video else "frame", counts)

    def source(scene: ReleasedScene, unit: Unit) -> Any:
        return load(scene.name, unit.number)

    with staged_folder(Path(run)) as staging:
        written = RunWriter(opened, staging, document, source).write((0, 1), progress)
    return replace(written, path=Path(run))


def _refuse_other_files(pattern: str, unit: str, counts: dict[str, int]) -> None:
    """Files are matched to frames by their numbers alone, so a scene's must be exactly its own `counts`."""
    parts = list(string.Formatter().parse(pattern))
    if unit not in (field for _, field, _, _ in parts):
        fitting = "video" if unit == "frame" else "image"
        raise PumpireError(f"The pattern {pattern!r} has no {{{unit}}}; is the input {fitting}?")
    wanted = {
        scene: [Path(pattern.format(scene=scene, frame=number, group=number)) for number in range(count)]
        for scene, count in counts.items()
    }
    everything = {path for paths in wanted.values() for path in paths}
    if len(everything) < sum(counts.values()):
        raise PumpireError(f"The pattern {pattern!r} gives two {unit}s the same file.")
    for scene, paths in wanted.items():
        # NUL, which no path holds, stands for the number.
        shape = "".join(text + {None: "", "scene": scene}.get(field, "\0") for text, field, _, _ in parts)
        pieces = str(Path(shape)).split("\0")
        numbered = re.compile(r" *\d+".join(map(re.escape, pieces)))
        found = glob.glob("*".join(map(glob.escape, pieces)))  # noqa: PTH207  (the pattern may be absolute)
        surplus = sorted({Path(path) for path in found if numbered.fullmatch(path)} - everything)
        missing = [path for path in paths if not path.exists()]
        if surplus or missing:
            faults = [f"{path} is missing" for path in missing[:1]] + [f"{path} is left over" for path in surplus[:1]]
            raise PumpireError(
                f"Scene {scene} has {len(paths)} {unit}s, numbered from 0, but there are "
                f"{len(paths) - len(missing) + len(surplus)} files ({' and '.join(faults)}); run the model on the "
                "release's own images, and number its files as those are."
            )


def read_depth(
    path: Path | str, *, scale: float | None = None, key: str = "depth", inverse: bool = False
) -> np.ndarray:
    """Metres from a .npy, an .npz's array `key`, or a 16-bit PNG. Whole numbers need `scale`, in metres per unit.

    `inverse` is for files that hold 1 / depth.
    """
    path = Path(path)
    reader = {".npy": _read_npy, ".npz": lambda path: _read_npz(path, key), ".png": _read_png}.get(path.suffix.lower())
    if reader is None:
        raise PumpireError(f"{path} is not a .npy, .npz or .png file; pickles are never read.")
    values = reader(path)
    if scale is None and values.dtype.kind != "f":
        raise PumpireError(f"{path} holds whole numbers, so state its scale in metres per unit: 0.001 for millimetres.")
    if scale is not None and not 0 < scale <= 1:
        raise PumpireError(
            f"A scale of {scale:g} is not metres per unit; for {scale:g} units a metre, give its inverse."
        )
    scaled = values.astype(np.float32) * np.float32(scale or 1)
    return np.divide(1, scaled, out=np.zeros_like(scaled), where=scaled > 0) if inverse else scaled


def file_loader(
    pattern: str,
    *,
    scale: float | None = None,
    key: str = "depth",
    inverse: bool = False,
    focal_px: float | None = None,
    fov_degrees: float | None = None,
    box: Box | None = None,
) -> Loader:
    """For files named like `out/{scene}/{frame:06d}.png`, or with `{group:02d}` for video, that share one camera.

    `focal_px` is in the depth map's own pixels.
    """
    pattern = os.path.expanduser(pattern)  # noqa: PTH111  (the quotes that a pattern needs keep the shell from it)
    try:
        fields = {field for _, field, _, _ in string.Formatter().parse(pattern) if field is not None}
        if not fields <= {"scene", "frame", "group"} or not {"scene"} < fields:
            raise ValueError
        pattern.format(scene="", frame=0, group=0)
    except ValueError, LookupError:
        raise PumpireError(f"The pattern {pattern!r} is not like 'out/{{scene}}/{{frame:06d}}.png'.") from None
    if focal_px is not None and fov_degrees is not None:
        raise PumpireError("Give a focal length or a field of view, not both.")

    def read(path: str) -> dict[str, Any]:
        depth = np.atleast_2d(read_depth(path, scale=scale, key=key, inverse=inverse).squeeze())
        height, width = depth.shape[-2:]
        if focal_px is not None:
            return {"depth": depth, "box": box, "K": k_from_focal(focal_px, width, height)}
        return {
            "depth": depth,
            "box": box,
            "K": None if fov_degrees is None else k_from_fov(fov_degrees, width, height),
        }

    return _FileLoader(pattern, read)


def _read_npy(path: Path) -> np.ndarray:
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise PumpireError(f"{path} is not a whole, plain array ({error}); pickles are never read.") from None
    _check_array(mapped.shape, mapped.dtype, path)
    return np.array(mapped)


def _read_npz(path: Path, key: str) -> np.ndarray:
    with open_npz(path, (key,)) as arrays:
        if (array := arrays.get(key)) is None:
            raise PumpireError(f"{path} has no array {key!r}; it holds {', '.join(arrays) or 'nothing'}.")
        _check_array(array.shape, array.dtype, path)
        return array.copy()


def _read_png(path: Path) -> np.ndarray:
    content = path.read_bytes()
    header = png.read_header(content, path)
    if not header.is_depth:
        raise PumpireError(f"{path} is an 8-bit or colour picture of depth, which has no metres in it.")
    _check_array((header.height, header.width), np.dtype(np.uint16), path)
    return png.decode(content, path)


def _check_array(shape: tuple[int, ...], dtype: np.dtype, path: Path) -> None:
    if dtype.kind not in "fiu":
        raise PumpireError(f"{path} does not hold plain numbers; pickles are never read.")
    if max(shape, default=0) > MAX_IMAGE_SIDE or math.prod(shape) > _MOST_VALUES:
        raise PumpireError(f"{path} holds an array of shape {shape}, and a side may be at most {MAX_IMAGE_SIDE}.")
