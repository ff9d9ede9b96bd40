"""landmarks.npz: a scene's points as its colour images place them, in metres by the tape."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pumpire_studio.core.camera import nearest_pixel
from pumpire_studio.core.errors import PumpireError

LANDMARKS_FILE = "landmarks.npz"
MAX_LANDMARK_BYTES = 256 * 2**20
_REQUIRED = {"points": "<f8", "sigma_m": "<f8", "pixels": "<f4", "depths": "<f4", "chords": "<i4", "poses": "<f8"}
_STORED_TYPES = _REQUIRED | {"sensor_depth": "<u2"}


@dataclass(frozen=True, eq=False)
class Landmarks:
    """n points, m chords between them, and the F frames of the released scene, in its order."""

    points: np.ndarray
    """(n, 3), in metres."""
    sigma_m: np.ndarray
    """(n,): each point's standard deviation."""
    pixels: np.ndarray
    """(F, n, 2): where it was seen; NaN where it was not."""
    depths: np.ndarray
    """(F, n): its z in that frame; NaN likewise."""
    chords: np.ndarray
    """(m, 2): indices into `points`. A chord counts in each frame that sees both of its ends."""
    poses: np.ndarray
    """(F, 4, 4): camera to world, at the middle row. A frame that sees no point may have NaN."""
    sensor_depth: np.ndarray | None = None
    """(F, n): the released depth image's value at each pixel, 0 where unseen. It saves scoring from decoding them."""

    @property
    def seen(self) -> np.ndarray:
        """(F, n) bool."""
        return np.isfinite(self.depths)

    @property
    def lengths_m(self) -> np.ndarray:
        """(m,)."""
        return np.linalg.norm(self.points[self.chords[:, 0]] - self.points[self.chords[:, 1]], axis=1)

    @property
    def length_sigmas_m(self) -> np.ndarray:
        """(m,)."""
        return np.hypot(*self.sigma_m[self.chords].T)


def sensor_values(depth: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """A row of `sensor_depth`, from that frame's depth image and pixels (n, 2)."""
    columns, rows = nearest_pixel(np.nan_to_num(pixels)).T
    return np.where(np.isfinite(pixels[:, 0]), depth[rows, columns], 0)


def landmarks_path(scene: str) -> str:
    return f"scenes/{scene}/{LANDMARKS_FILE}"


def encode_landmarks(landmarks: Landmarks) -> bytes:
    """What `numpy.savez` would write, but the same bytes on every system and at any time."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, kind in _STORED_TYPES.items():
            if (array := getattr(landmarks, name)) is not None:
                entry = zipfile.ZipInfo(f"{name}.npy")
                entry.create_system = 0
                with archive.open(entry, "w") as file:
                    np.save(file, np.ascontiguousarray(array, kind))
    return content.getvalue()


def read_landmarks(path: Path, frames: int) -> Landmarks:
    """The arrays come as float64 and int64. They fit one another and `frames`; `verify` checks their geometry."""
    arrays = _read_arrays(path)
    points, chords = arrays["sigma_m"].size, arrays["chords"].size // 2
    shapes = {
        "sigma_m": (points,),
        "points": (points, 3),
        "pixels": (frames, points, 2),
        "depths": (frames, points),
        "chords": (chords, 2),
        "poses": (frames, 4, 4),
        "sensor_depth": (frames, points),
    }
    for name, array in arrays.items():
        is_real = np.dtype(_STORED_TYPES[name]).kind == "f"
        if array.shape != shapes[name]:
            raise PumpireError(f"{path} has {name} of shape {array.shape}, where {shapes[name]} is needed.")
        if array.dtype.kind not in ("iuf" if is_real else "iu"):
            raise PumpireError(f"{path} has {name} of the type {array.dtype}.")
        arrays[name] = array.astype(float if is_real else np.int64)
    found = Landmarks(**arrays)
    if fault := _fault(found):
        raise PumpireError(f"{path} {fault}.")
    return found


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_LANDMARK_BYTES:
                raise PumpireError(f"{path} holds more than the {MAX_LANDMARK_BYTES >> 20} MB that landmarks may take.")
            held = [name for name in _STORED_TYPES if f"{name}.npy" in archive.namelist()]
            if absent := [name for name in _REQUIRED if name not in held]:
                raise PumpireError(f"{path} has no array {absent[0]}.")
            return {name: np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy"))) for name in held}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError, RuntimeError) as error:
        raise PumpireError(f"{path} is damaged: {error}.") from None


def _fault(landmarks: Landmarks) -> str | None:
    seen = landmarks.seen
    if not np.isfinite(landmarks.points).all():
        return "has a point that is not finite"
    if not (np.isfinite(landmarks.sigma_m) & (landmarks.sigma_m >= 0)).all():
        return "has a sigma_m that is negative or not finite"
    if ((landmarks.chords < 0) | (landmarks.chords >= len(landmarks.points))).any():
        return "has a chord to a point that it does not hold"
    if not (landmarks.lengths_m > 0).all():
        return "has a chord of no length"
    if (np.isfinite(landmarks.pixels) != seen[..., None]).any():
        return "has pixels and depths that disagree on which frames see a point"
    if (landmarks.depths[seen] <= 0).any():
        return "has a point behind the camera that sees it"
    return None
