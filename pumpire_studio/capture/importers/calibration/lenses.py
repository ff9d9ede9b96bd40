"""One camera's lens, from all that the files say of it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from pumpire_studio.capture.importers.calibration.entries import Entry
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.documents import validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import LENS_MODEL_SIZES

Size = tuple[int, int]
"""Width and height."""
Camera = Literal["color", "depth"]
_Place = tuple[Path, tuple[str, ...]]

_PINHOLE = ("fx", "fy", "cx", "cy")
_COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_SDK_BROWN_CONRADY_MODELS = ([1], [2], [4])
_UNSUPPORTED_MODEL = re.compile("fisheye|equidistant|kannala|theta|omni|sphere|eucm", re.IGNORECASE)
_LOOKS_LIKE_A_LENS = re.compile(
    r"dist(?!ance)|coef|radial|tangential|skew|focal|principal|^([kps]\d|kc|xi|newk)$"
    r"|^(?!.*(projection|rectif|rotation|transform|extrinsic|pose|world)).*(matrix|mtx)"
)


class OtherResolution(PumpireError):
    """The lens was calibrated for images of another size."""


@dataclass(frozen=True)
class Lens:
    intrinsics: Intrinsics
    distortion: tuple[float, ...] = ()
    """In OpenCV's order."""


def lens_of(entries: list[Entry], camera: Camera, size: Size) -> Lens | None:
    """What does not name its camera is the colour camera's. Of a lens at several resolutions, that for `size`."""
    places = _by_place(entry for entry in entries if (entry.subject or "color") == camera)
    sizes = _size_entries(entries, camera)
    cameras = {place: first for place, held in places.items() if (first := _pinhole_entry(held))}
    naming = {first.file for first in cameras.values() if first.subject}
    found: dict[_Place, Intrinsics] = {}
    misfits: dict[Path, OtherResolution] = {}
    for place, first in cameras.items():
        if first.subject or first.file not in naming:  # beside "color", a "left" is another camera
            try:
                found[place] = _intrinsics(places[place], _stated_size(sizes, place, size), size)
            except OtherResolution as misfit:
                misfits[first.file] = misfit
    for file in misfits.keys() - {file for file, _ in found}:
        raise misfits[file]
    if not found:
        return None
    (reference, intrinsics), *others = found.items()
    for place, other in others:
        if not np.allclose(other.matrix, intrinsics.matrix, rtol=1e-3):
            raise PumpireError(f"{cameras[reference]} and {cameras[place]} hold different intrinsics.")
    relevant = [held for place, held in places.items() if place in found or place not in cameras]
    for held in relevant:
        _refuse_what_would_be_ignored(held)
    return Lens(intrinsics, _distortion(relevant))


def stated_sizes(entries: list[Entry], camera: Camera) -> list[Size]:
    sizes = _size_entries(entries, camera)
    return [size for place in sizes if (size := _stated_size(sizes, place, (0, 0)))]


def _by_place(entries: Iterable[Entry]) -> dict[_Place, list[Entry]]:
    places = defaultdict(list)
    for entry in entries:
        places[entry.file, entry.scope].append(entry)
    return places


def _size_entries(entries: list[Entry], camera: Camera) -> dict[_Place, list[Entry]]:
    sides = (entry for entry in entries if entry.name in ("width", "height", "size"))
    return _by_place(entry for entry in sides if entry.subject in (camera, None))


def _pinhole_entry(entries: list[Entry]) -> Entry | None:
    return next((entry for entry in entries if entry.name in _PINHOLE or _is_matrix(entry)), None)


def _is_matrix(entry: Entry) -> bool:
    """A key such as `camera` may as well hold a name or a path."""
    return entry.name == "matrix" and isinstance(entry.value, list | tuple | np.ndarray)


def _stated_size(sizes: dict[_Place, list[Entry]], place: _Place, actual: Size) -> Size | None:
    """Beside the lens, or else further out."""
    file, scope = place
    for depth in range(len(scope), -1, -1):
        entries = sorted(sizes.get((file, scope[:depth]), []), key=lambda entry: entry.subject is not None)
        stated = {entry.name: entry for entry in entries}
        if "width" in stated and "height" in stated:
            return round(stated["width"].numbers(1)[0]), round(stated["height"].numbers(1)[0])
        if "size" in stated and len(sides := stated["size"].numeric or []) == 2:
            return actual if sorted(sides) == sorted(actual) else (round(sides[0]), round(sides[1]))
    return None


def _intrinsics(entries: list[Entry], stated_size: Size | None, size: Size) -> Intrinsics:
    what = f"The intrinsics in {entries[0].file}"
    if stated_size and stated_size != size:
        raise OtherResolution("{} are for {}×{} images, but these are {}×{}.".format(what, *stated_size, *size))
    values: dict[str, float] = {}
    givers: dict[str, Entry] = {}
    for entry in entries:
        single = {entry.name: entry.numbers(1)[0]} if entry.name in _PINHOLE else {}
        for name, value in (_from_matrix(entry) if _is_matrix(entry) else single).items():
            giver = givers.setdefault(name, entry)
            if not np.isclose(values.setdefault(name, value), value, rtol=1e-3):
                raise PumpireError(f"{giver} and {entry} hold different intrinsics.")
    lens = validate(Intrinsics, {"width": size[0], "height": size[1], **values}, entries[0].file)
    if min(lens.fx, lens.fy) < max(size) / 20:
        raise PumpireError(f"{what} have a focal length of {min(lens.fx, lens.fy):g}, which is not pixels.")
    if not (1 < lens.cx < size[0] and 1 < lens.cy < size[1]):
        raise PumpireError(f"{what} have a principal point that is not in the pixels of a {size[0]}×{size[1]} image.")
    if not stated_size and max(abs(lens.cx / size[0] - 0.5), abs(lens.cy / size[1] - 0.5)) > 0.1:
        raise OtherResolution(
            f"The principal point in {entries[0].file}, ({lens.cx:g}, {lens.cy:g}), suggests another resolution "
            f"than the images' {size[0]}×{size[1]} (if it is right, state width and height beside it)."
        )
    return lens


def _from_matrix(entry: Entry) -> dict[str, float]:
    """The zeros of a camera matrix show whether it was written by rows or, as Open3D does, by columns."""
    values = entry.numbers()
    if len(values) in (9, 16):
        side = int(len(values) ** 0.5)
        written = np.reshape(values, (side, side))[:3, :3]
        for matrix in (written, written.T):
            (fx, skew, cx), (zero, fy, cy), last_row = matrix.tolist()
            if (skew, zero, last_row) == (0, 0, [0, 0, 1]):
                return {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
    raise PumpireError(f"The {len(values)} numbers of {entry} are not a camera matrix, fx 0 cx / 0 fy cy / 0 0 1.")


def _refuse_what_would_be_ignored(entries: list[Entry]) -> None:
    for entry in entries:
        if re.search("model|type|distor", entry.name) and _UNSUPPORTED_MODEL.search(str(entry.value)):
            raise PumpireError(f"{entry} describes a fisheye lens ({entry.value}), which is not supported.")
        if "fisheye" in entry.name and str(entry.value).lower() in ("1", "true"):
            raise PumpireError(f"{entry} describes a fisheye lens, which is not supported.")
        is_known_model = entry.name == "distortionmodel" and entry.numeric in _SDK_BROWN_CONRADY_MODELS
        known = is_known_model or entry.name in ("matrix", "distortion", *_COEFFICIENTS)
        says_something = any(entry.numeric) if entry.numeric is not None else re.search("[1-9]", str(entry.value))
        if not known and says_something and _LOOKS_LIKE_A_LENS.search("".join((*entry.scope[-1:], entry.name)).lower()):
            raise PumpireError(
                f"{entry} is an unknown key that looks like calibration; those that are read are fx, fy, cx, cy, "
                "camera_matrix and distortion."
            )


def _distortion(places: Iterable[list[Entry]]) -> tuple[float, ...]:
    stated: list[tuple[Entry, list[float]]] = []
    for entries in places:
        # The SDK gives the model's name under this key.
        lists = (entry for entry in entries if entry.name == "distortion" and re.search(r"\d", str(entry.value)))
        stated += [(entry, entry.numbers()) for entry in lists]
        if single := {entry.name: entry for entry in entries if entry.name in _COEFFICIENTS}:
            coefficients = [single[name].numbers(1)[0] if name in single else 0.0 for name in _COEFFICIENTS]
            stated.append((next(iter(single.values())), coefficients if any(coefficients[5:]) else coefficients[:5]))
    stated = [(entry, coefficients) for entry, coefficients in stated if any(coefficients)]
    for entry, coefficients in stated:
        if len(coefficients) not in LENS_MODEL_SIZES:
            raise PumpireError(f"{entry} needs 4, 5, 8, 12 or 14 coefficients, in OpenCV's order.")
        one, other = np.trim_zeros(coefficients, "b"), np.trim_zeros(stated[0][1], "b")
        if len(one) != len(other) or not np.allclose(one, other, rtol=1e-3):
            raise PumpireError(f"{stated[0][0]} and {entry} hold different intrinsics: their distortions differ.")
    return tuple(stated[0][1]) if stated else ()
