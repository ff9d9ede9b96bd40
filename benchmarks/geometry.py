"""Reconstruction's processor time and memory, beside COLMAP's. `python -m benchmarks.geometry [FOLDER]`

COLMAP runs where pycolmap is installed, and takes minutes. FOLDER is 64 frames to import, in place of the simulator's.
"""

import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import cv2

from benchmarks.figures import Figure, report
from pumpire_studio import Scene, import_scene
from pumpire_studio.geometry.reconstruction import reconstruct
from pumpire_studio.scenes.scene import create_scene
from pumpire_studio.simulation.simulator import SimulatedClip


def _ours(folder: Path) -> int:
    with Scene(folder) as scene:
        return len(reconstruct(scene.recording).points)


def _colmap(images: Path, camera: str) -> int:
    """SIFT, sequential matching and known intrinsics."""
    import pycolmap

    pycolmap.logging.minloglevel = 2
    database, options = images.with_name("colmap.db"), pycolmap.IncrementalPipelineOptions()
    options.ba_refine_focal_length = options.ba_refine_extra_params = False
    reader = pycolmap.ImageReaderOptions(camera_model="PINHOLE", camera_params=camera)
    pycolmap.extract_features(database, images, camera_mode=pycolmap.CameraMode.SINGLE, reader_options=reader)
    pycolmap.match_sequential(database)
    models = pycolmap.incremental_mapping(database, images, images.with_name("colmap"), options)
    return max((model.num_points3D() for model in models.values()), default=0)


def _timed(work: Callable[[], int]) -> tuple[float, float, int]:
    began = time.process_time()
    points = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - began, peak / 1e6, points


def _in_a_fresh_process(work: Callable[[], int]) -> tuple[float, float, int]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_timed, work).result()


def _write_images(folder: Path, images: Path) -> str:
    """Returns the camera as COLMAP takes it, with pixel centres at halves."""
    images.mkdir()
    with Scene(folder) as scene:
        for number in scene.recording.numbers:
            cv2.imwrite(str(images / f"{number:06d}.png"), scene.recording.color(number)[..., ::-1])
        camera = scene.recording.intrinsics
    return f"{camera.fx},{camera.fy},{camera.cx + 0.5},{camera.cy + 0.5}"


def measure(scratch: Path, source: str | None = None) -> Iterator[Figure]:
    clips = {"first": SimulatedClip(frames=12, width=320, height=180), "long": SimulatedClip(frames=300)}
    if source:
        import_scene(source, scratch / "short")
    else:
        clips["short"] = SimulatedClip(frames=64)
    for name, clip in clips.items():
        create_scene(scratch / name, clip.info, clip)
    _in_a_fresh_process(partial(_ours, scratch / "first"))  # compiles the kernel, once for each installation

    colmap_s = colmap_mb = None
    if find_spec("pycolmap"):
        camera = _write_images(scratch / "short", scratch / "images")
        colmap_s, colmap_mb, _ = _in_a_fresh_process(partial(_colmap, scratch / "images", camera))
    for name, frames in (("short", 64), ("long", 300)):
        took, peak, points = _in_a_fresh_process(partial(_ours, scratch / name))
        yield Figure(f"Reconstruct {frames} frames, processor time", took, "s", colmap_s, "COLMAP, 64 frames")
        yield Figure("  peak memory", peak, "MB", colmap_mb, "COLMAP")
        yield Figure("  landmarks", points, "")


if __name__ == "__main__":
    report(partial(measure, source=next(iter(sys.argv[1:]), None)))
