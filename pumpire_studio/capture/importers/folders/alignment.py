"""Whether a folder's depth is aligned to its colour already."""

from pathlib import Path

import numpy as np

from pumpire_studio.capture.importers.calibration.lenses import Lens, OtherResolution, Size
from pumpire_studio.capture.importers.calibration.settling import Calibration, CalibrationNeeded
from pumpire_studio.capture.importers.folders.image_files import name_words
from pumpire_studio.capture.importers.registration import DepthCamera
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError

# A RealSense's own depth has colour's shape at these sizes, and yet sees much wider.
_REALSENSE_DEPTH_SIZES = ((1280, 720), (640, 360), (480, 270))


def depth_camera(calibration: Calibration, color: Intrinsics, depth_file: Path, size: Size) -> DepthCamera | None:
    """The camera in whose view depth images of `size` are, or None if it is the colour camera."""
    sizes = "{} is {}×{} and its colour image {}×{}".format(depth_file, *size, color.width, color.height)
    is_aligned = calibration.answers.aligned
    if is_aligned is None:
        is_aligned = _is_aligned(calibration, color, depth_file, size, sizes)
    if is_aligned:
        if not _same_shape(size, color):
            raise PumpireError(f"{sizes}, which is another shape, so depth is not aligned to colour.")
        return None
    lens, pose = calibration.depth_lens(size), calibration.depth_to_color()
    if lens is None or pose is None:
        lacking = [name for name, part in (("depth_intrinsics", lens), ("depth_to_color", pose)) if part is None]
        reason = f"{sizes}; depth is not aligned to colour, and aligning it needs {' and '.join(lacking)}"
        raise CalibrationNeeded({"depth_camera": reason})
    return DepthCamera(lens, pose)


def _is_aligned(calibration: Calibration, color: Intrinsics, depth_file: Path, size: Size, sizes: str) -> bool:
    if {"aligned", "unaligned"} & (words := set(name_words(depth_file.parent))):
        return words.isdisjoint(("unaligned", "not", "non", "un"))
    if (said := calibration.said_to_be_aligned()) is not None:
        return said
    if not _same_shape(size, color):
        return False
    same_size = size == (color.width, color.height)
    try:
        lens, pose = calibration.depth_lens(size), calibration.depth_to_color()
    except PumpireError as doubt:
        if same_size and isinstance(doubt, OtherResolution):  # only aligning would have given it colour's size
            return True
        raise CalibrationNeeded({"aligned": str(doubt)}) from None
    if lens is None:
        if not same_size and size in _REALSENSE_DEPTH_SIZES:
            raise CalibrationNeeded({"aligned": f"{sizes}, as a RealSense's unaligned depth would be"})
        return True
    if _same_view(lens, color) and (pose is None or np.allclose(pose, np.eye(4), atol=1e-4)):
        return True
    if same_size and depth_file.suffix.lower() != ".raw":  # the Viewer never saves it aligned
        raise CalibrationNeeded(
            {"aligned": f"{calibration.source} describes a depth camera of its own, and its depth has colour's size"}
        )
    return False


def _same_shape(size: Size, color: Intrinsics) -> bool:
    return abs(size[0] * color.height / color.width - size[1]) < 1


def _same_view(lens: Lens, color: Intrinsics) -> bool:
    """To within a depth pixel, since people scale a principal point with and without the half."""
    depth, scale = lens.intrinsics, lens.intrinsics.width / color.width
    return bool(np.allclose(depth.matrix[:2], color.matrix[:2] * scale, rtol=0, atol=1))
