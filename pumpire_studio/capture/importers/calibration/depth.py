"""What the files say of depth: its unit, whether it is aligned, and where its camera stands beside the colour's."""

import re
from collections import defaultdict

import numpy as np

from pumpire_studio.capture.importers.calibration.entries import Entry, words_of
from pumpire_studio.core.errors import PumpireError

METRES = 1.0
"""The one unit that only floating-point depth can have."""
_DEPTH_SCALES = (1e-6, 0.01)
_METRES_PER_UNIT = ("scale", "scalem", "unit", "units", "unitm")
_UNITS_PER_METRE = ("factor", "mapfactor", "shift", "pngscale")
_UNIT_NAMES = {"mm": 0.001, "millimeters": 0.001, "millimetres": 0.001, "m": METRES, "meters": METRES, "metres": METRES}
_WIDEST_BASELINE_M = 0.5


def depth_scale_fault(scale: float, floats: bool) -> str:
    if _DEPTH_SCALES[0] <= scale <= _DEPTH_SCALES[1] or (floats and scale == METRES):
        return ""
    hint = f" (if it counts units per metre, that is {1 / scale:g})" if scale >= 100 else ""
    return f"{scale:g}, which cannot be the metres per depth unit{hint}"


def depth_scale_of(entries: list[Entry], floats: bool) -> float | None:
    """Metres per unit."""
    dialects = {(entry.file, entry.keys[-1].lower()) for entry in entries if entry.keys}
    stated: dict[float, Entry] = {}
    for entry in entries:
        if entry.subject != "depth" or not re.search("scale|unit|factor|^shift", entry.name):
            continue
        if entry.name not in _METRES_PER_UNIT + _UNITS_PER_METRE:
            if entry.numeric is None:  # a remark
                continue
            raise PumpireError(f"{entry} is an unknown key that looks like a depth unit; depth_scale is read.")
        scale = _UNIT_NAMES.get(str(entry.value).lower()) or entry.numbers(1)[0]
        by_open3d, by_bop = ((entry.file, mark) in dialects for mark in ("intrinsic_matrix", "cam_k"))
        if scale >= 100 and (by_open3d or entry.name in _UNITS_PER_METRE):
            scale = 1 / scale
        elif by_bop and _DEPTH_SCALES[1] < scale < 100:  # it counts in millimetres
            scale /= 1000
        if fault := depth_scale_fault(scale := float(f"{scale:.6g}"), floats):
            raise PumpireError(f"{entry} is {fault}.")
        stated.setdefault(scale, entry)
    if stated and not np.isclose(min(stated), max(stated), rtol=1e-4, atol=0):
        raise PumpireError(f"{stated[min(stated)]} and {stated[max(stated)]} state different depth units.")
    return next(iter(stated), None)


def said_to_be_aligned(entries: list[Entry]) -> bool | None:
    flags = (entry for entry in entries if entry.name in ("align", "aligned", "isaligned", "registered"))
    said = {str(entry.value).lower() for entry in flags if entry.subject != "color to depth"}
    if said and said <= {"true", "color", "colour", "rgb"}:
        return True
    return False if said == {"false"} else None


def depth_to_color_of(entries: list[Entry]) -> np.ndarray | None:
    """(4, 4), taking points from the depth camera's frame to the colour camera's, in metres."""
    parts: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.subject in ("depth to color", "color to depth") and entry.numeric and len(entry.numeric) > 1:
            parts[entry.file, entry.scope, entry.subject].append(entry)
    poses = [(held[0], _pose(held)) for held in parts.values()]
    for entry, pose in poses:
        if not np.allclose(pose, poses[0][1], atol=1e-4):
            raise PumpireError(f"{poses[0][0]} and {entry} give different poses of the depth camera.")
    return poses[0][1] if poses else None


def _pose(entries: list[Entry]) -> np.ndarray:
    pose = np.eye(4)
    by_count = {len(entry.numbers()): entry for entry in entries}
    if whole := by_count.get(16) or by_count.get(12):
        rows = np.reshape(whole.numbers(), (-1, 4))
        pose[: len(rows)] = rows
    elif 9 in by_count and 3 in by_count:
        rotation = by_count[9]
        as_the_sdk_lists_it = np.ndim(rotation.value) == 1 and "rotation" in words_of(rotation.keys[-1])
        pose[:3, :3] = np.reshape(rotation.numbers(), (3, 3), order="F" if as_the_sdk_lists_it else "C")
        pose[:3, 3] = by_count[3].numbers()
    else:
        raise PumpireError(f"{entries[0]} needs a 3×3 rotation and a translation, or a 4×4 matrix.")
    turn = pose[:3, :3]
    if not np.allclose(turn @ turn.T, np.eye(3), atol=1e-3) or np.linalg.det(turn) < 0 or any(pose[3] != (0, 0, 0, 1)):
        raise PumpireError(f"{entries[0]} is not a rigid motion, written by rows.")
    if (baseline := np.linalg.norm(pose[:3, 3])) > _WIDEST_BASELINE_M:
        raise PumpireError(f"{entries[0]} puts the two cameras {baseline:.3g} apart; its translation must be metres.")
    return pose if entries[0].subject == "depth to color" else np.linalg.inv(pose)
