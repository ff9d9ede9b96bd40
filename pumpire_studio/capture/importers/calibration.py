"""Intrinsics and the depth unit, from the files that people keep them in. What is unclear is asked for."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.documents import read_json, validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import LENS_MODEL_SIZES, Device, RecordingInfo

Size = tuple[int, int]
"""Width and height."""

CALIBRATION_FILES = (
    *("intrinsics.json", "intrinsic.json", "camera_intrinsic.json", "camera_intrinsics.json"),
    *("cam_k.txt", "k.txt", "intrinsics.txt", "camera-intrinsics.txt"),
)
_LARGEST_FILE = 2**20
_DEPTH_SCALES = (1e-6, 0.01)
_MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "cam_k", "k")
_DISTORTION_KEYS = ("distortion", "distortion_coefficients", "distortion_coeffs", "dist_coeffs", "dist", "coeffs", "d")
_COEFFICIENT_KEYS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_FISHEYE = re.compile("fisheye|equidistant|kannala|theta", re.IGNORECASE)


class CalibrationNeeded(PumpireError):
    """The source does not settle its intrinsics, its depth unit, or both. Import it again, giving them."""

    def __init__(self, reason: str, intrinsics_for: Size | None = None, depth_scale: bool = False) -> None:
        options = ["--intrinsics FILE (JSON with fx, fy, cx and cy, or a 3×3 matrix)"] if intrinsics_for else []
        options += ["--depth-scale METRES (0.001 for millimetres, 0.0002 for TUM's data)"] if depth_scale else []
        super().__init__(f"{reason}; give {' and '.join(options)}.")
        self.reason, self.intrinsics_for, self.depth_scale = reason, intrinsics_for, depth_scale


@dataclass(frozen=True)
class Calibration:
    intrinsics: Intrinsics | None = None
    distortion: tuple[float, ...] = ()
    depth_scale: float | None = None


@dataclass(frozen=True)
class CalibrationOverride:
    """What the user says, which overrides what the source says."""

    intrinsics: Path | Intrinsics | None = None
    depth_scale: float | None = None

    def __post_init__(self) -> None:
        if self.depth_scale is not None and (fault := _depth_scale_fault(self.depth_scale)):
            raise PumpireError(f"The depth scale given is {fault}.")

    def describe(self, source: Path, size: Size, own: Calibration | list[Path], device: Device) -> RecordingInfo:
        """`own` is what the source says of its images of `size`, or the files that say it."""
        if isinstance(self.intrinsics, Path):
            known, doubts = _read_files([self.intrinsics], size)
            if doubts.intrinsics:
                raise PumpireError(f"{doubts.intrinsics}.")
        else:
            known, doubts = Calibration(self.intrinsics), _Doubts()
        if known.intrinsics:
            _check_fit(known.intrinsics, size, "The intrinsics given")
        known = replace(known, depth_scale=self.depth_scale or known.depth_scale)
        wants_lens, wants_scale = self.intrinsics is None, not (known.depth_scale or doubts.depth_scale)
        if wants_lens or wants_scale:
            found, own_doubts = (own, _Doubts()) if isinstance(own, Calibration) else _read_files(own, size)
            if wants_lens:
                known, doubts.intrinsics = replace(found, depth_scale=known.depth_scale), own_doubts.intrinsics
            if wants_scale:
                known, doubts.depth_scale = replace(known, depth_scale=found.depth_scale), own_doubts.depth_scale
        if known.intrinsics is None or known.depth_scale is None:
            reasons = [] if known.intrinsics else [doubts.intrinsics or f"{source} has no intrinsics"]
            reasons += [] if known.depth_scale else [doubts.depth_scale or f"{source} does not state its depth unit"]
            if reasons[1:] and not (doubts.intrinsics or doubts.depth_scale):
                reasons = [f"{source} states neither its intrinsics nor its depth unit"]
            raise CalibrationNeeded(", and ".join(reasons), None if known.intrinsics else size, not known.depth_scale)
        return validate(RecordingInfo, {**vars(known), "device": device}, f"The calibration of {source}")


@dataclass
class _Doubts:
    """Why a value that a file holds was not taken."""

    intrinsics: str = ""
    depth_scale: str = ""


def _read_files(paths: list[Path], size: Size) -> tuple[Calibration, _Doubts]:
    """What the files agree on."""
    lenses: dict[Path, Calibration] = {}
    scales: dict[Path, float] = {}
    doubts = _Doubts()
    for path in paths:
        try:
            entries = _read_entries(path)
            if entries.get("depth_scale") is not None:
                scales[path] = _depth_scale(entries, path)
            lenses[path] = lens_from_entries(entries, size, path)
        except PumpireError as error:
            doubts.intrinsics = str(error).removesuffix(".")
    for path, scale in scales.items():
        if fault := _depth_scale_fault(scale):
            doubts.depth_scale = f"the depth_scale in {path} is {fault}"
    if scales and not np.isclose(min(scales.values()), max(scales.values()), rtol=1e-4, atol=0):
        doubts.depth_scale = f"{' and '.join(map(str, scales))} state different depth units"
    matrices = [lens.intrinsics.matrix for lens in lenses.values() if lens.intrinsics]
    distortions = {lens.distortion for lens in lenses.values() if lens.distortion}
    if len(distortions) > 1 or any(not np.allclose(matrix, matrices[0], rtol=1e-3) for matrix in matrices):
        doubts.intrinsics = f"{' and '.join(map(str, lenses))} hold different intrinsics"
    fullest = max(lenses.values(), key=lambda lens: len(lens.distortion), default=Calibration())
    agreed_scale = None if doubts.depth_scale else next(iter(scales.values()), None)
    return replace(Calibration() if doubts.intrinsics else fullest, depth_scale=agreed_scale), doubts


def _read_entries(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _LARGEST_FILE:
        raise PumpireError(f"{path} is too large to be a file of intrinsics.")
    if path.suffix.lower() == ".json":
        content = read_json(path)
        if not isinstance(content, dict):
            return {"k": content}
        return {key.strip().lower(): value for key, value in content.items()}
    text = re.sub("#.*", "", path.read_text("utf-8-sig", errors="replace"))
    return {"k": re.findall(r"[^\s,;\[\]]+", text)}


def _depth_scale(entries: dict[str, Any], path: Path) -> float:
    scales = _numbers(entries["depth_scale"], f"The depth_scale in {path}")
    scale = scales[0] if len(scales) == 1 else 0
    # Open3D's recorder, whose file this key marks, counts units per metre.
    return float(f"{1 / scale:.6g}") if "intrinsic_matrix" in entries and scale >= 100 else scale


def _depth_scale_fault(scale: float) -> str:
    if _DEPTH_SCALES[0] <= scale <= _DEPTH_SCALES[1]:
        return ""
    hint = f" (if it counts units per metre, that is {1 / scale:g})" if scale >= 100 else ""
    return f"{scale:g}, which cannot be the metres per depth unit{hint}"


def lens_from_entries(entries: dict[str, Any], size: Size, path: Path) -> Calibration:
    if _FISHEYE.search(str([entries.get(key) for key in ("model", "distortion_model", "camera_model")])):
        raise PumpireError(f"{path} describes a fisheye lens, which is not supported.")
    pinhole = {"width": size[0], "height": size[1]}
    if key := next((key for key in _MATRIX_KEYS if key in entries), None):
        pinhole |= _from_matrix(_numbers(entries[key], f"The camera matrix in {path}"), path)
    pinhole |= {ours: entries[theirs] for ours, theirs in (("cx", "ppx"), ("cy", "ppy")) if theirs in entries}
    intrinsics = validate(Intrinsics, pinhole | entries, path)
    _check_fit(intrinsics, size, f"The intrinsics in {path}")
    off_centre = max(abs(intrinsics.cx / size[0] - 0.5), abs(intrinsics.cy / size[1] - 0.5)) > 0.1
    if off_centre and not {"width", "height"} <= entries.keys():
        raise PumpireError(
            f"The principal point in {path}, ({intrinsics.cx:g}, {intrinsics.cy:g}), suggests another resolution "
            f"than the images' {size[0]}×{size[1]} (if it is right, state width and height beside it, in JSON)."
        )
    listed = next((entries[key] for key in _DISTORTION_KEYS if entries.get(key) is not None), None)
    if listed is None:
        for key in entries.keys() - {"distortion_model", *_DISTORTION_KEYS}:
            if "distor" in key:
                raise PumpireError(f'{path} has the unknown key "{key}"; the coefficients go under "distortion".')
        listed = [entries.get(key, 0) for key in _COEFFICIENT_KEYS]
    distortion = _numbers(listed, f"The distortion in {path}")
    if any(distortion) and len(distortion) not in LENS_MODEL_SIZES:
        raise PumpireError(f"The distortion in {path} needs 4, 5, 8, 12 or 14 coefficients, in OpenCV's order.")
    return Calibration(intrinsics, tuple(distortion) if any(distortion) else ())


def _from_matrix(values: list[float], path: Path) -> dict[str, Any]:
    """The zeros of a camera matrix show whether it was written by rows or, as Open3D does, by columns."""
    if len(values) in (9, 16):
        side = int(len(values) ** 0.5)
        written = np.reshape(values, (side, side))[:3, :3]
        for matrix in (written, written.T):
            (fx, skew, cx), (zero, fy, cy), last_row = matrix.tolist()
            if (skew, zero, last_row) == (0, 0, [0, 0, 1]):
                return {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
    raise PumpireError(f"The {len(values)} numbers in {path} are not a camera matrix, fx 0 cx / 0 fy cy / 0 0 1.")


def _numbers(values: object, what: str) -> list[float]:
    try:
        numbers = np.array(values, float).ravel()
    except (TypeError, ValueError, OverflowError):
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise PumpireError(f"{what} holds something other than numbers.")
    return numbers.tolist()


def _check_fit(intrinsics: Intrinsics, size: Size, what: str) -> None:
    if (intrinsics.width, intrinsics.height) != size:
        raise PumpireError(
            f"{what} are for {intrinsics.width}×{intrinsics.height} images, but these are {size[0]}×{size[1]}."
        )
    if min(intrinsics.fx, intrinsics.fy) < max(size) / 20:
        raise PumpireError(f"{what} have a focal length of {min(intrinsics.fx, intrinsics.fy):g}, which is not pixels.")
    if not (1 < intrinsics.cx < size[0] and 1 < intrinsics.cy < size[1]):
        raise PumpireError(f"{what} have a principal point that is not in the pixels of a {size[0]}×{size[1]} image.")
