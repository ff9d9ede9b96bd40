"""`score` at 64 frames × 720p beside a plain loop, each as a whole command, and the Scores page on a large release.

`python -m benchmarks.scoring [command|compressed|window] [SCENES]`. To spare the disk, every scene shares one scene's
files, which the page cache then holds for both sides.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, report, seconds, timed_command
from pumpire_studio.release.checksums import CHECKSUMS_FILE
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.scoring.simulated import exact_landmarks, release_landmarks, repeat_scene, true_release

SCENES, SCENES_IN_THE_WINDOW = 12, 1000
_LANDMARKS = _CHORDS = 3000
_MODEL_NOISE = 0.002  # a network's output has no flat stretches for a compressor to exploit

# Vectorised over chords, as anyone would write it. It makes no diagnosis, intervals or checks.
_PLAIN_LOOP = """
import json, sys
from pathlib import Path
import cv2, numpy as np

def metrics(metres, covered, lengths):
    kept = ~np.isnan(metres).all(axis=0)
    metres, covered, lengths = metres[:, kept], covered[:, kept], lengths[kept]
    ratios, counts = metres / lengths, np.isfinite(metres).sum(axis=0)
    hits = [((np.maximum(ratios, 1 / ratios) < t) & covered).sum(axis=0) / counts for t in (1.05, 1.1, 1.25)]
    logs = np.log(np.maximum(metres, 0.001) / lengths)
    errors = [np.nanmean(abs(values), axis=0) for values in (ratios - 1, metres - lengths, logs)]
    rsd = np.nanstd(metres, axis=0, ddof=1) / np.nanmean(metres, axis=0)
    return [np.nanmean(values) for values in (*errors, rsd, *hits)]

def chords(depth, K, pixels, ends):
    u, v = np.floor(np.nan_to_num(pixels) + 0.5).astype(int).T
    z = depth[v, u]
    points = np.column_stack([pixels, np.ones(len(z))]) @ np.linalg.inv(K).T * z[:, None]
    return np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1), (z[ends] > 0).all(axis=1)

release, found = Path(sys.argv[1]), {}
for name in json.loads((release / "manifest.json").read_bytes())["scenes"]:
    folder = release / "scenes" / name
    scene = json.loads((folder / "scene.json").read_bytes())
    labels = np.array([list(frame["points"].values()) for frame in scene["frames"]])
    kinds = {"splits": (labels, np.array([[0, 1]]), np.array([scene["pairs"][0]["length_m"]]))}
    if (folder / "landmarks.npz").exists():
        stored = np.load(folder / "landmarks.npz")
        points, ends = stored["points"], stored["chords"]
        kinds["derived"] = stored["pixels"], ends, np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1)
    camera = scene["intrinsics"]
    true_K = np.array([[camera["fx"], 0, camera["cx"]], [0, camera["fy"], camera["cy"]], [0, 0, 1]])
    for run in sys.argv[2:]:
        measured = {kind: [] for kind in kinds}
        for frame in range(len(labels)):
            if run == "sensor":
                depth = cv2.imread(str(folder / f"depth/{frame:06d}.png"), cv2.IMREAD_UNCHANGED)
                K = true_K / scene["depth_scale"]  # which spares converting the whole image
            else:
                with np.load(f"{run}/{name}/{frame:06d}.npz") as arrays:
                    depth, K = arrays["depth"], arrays["K"]
            for kind, (pixels, ends, _) in kinds.items():
                measured[kind].append(chords(depth, K, pixels[frame], ends))
        for kind, parts in measured.items():
            metres, covered = map(np.array, zip(*parts))
            found.setdefault(Path(run).name, {}).setdefault(kind, []).append(metrics(metres, covered, kinds[kind][2]))
print(json.dumps({run: {kind: np.mean(rows, axis=0)[0] for kind, rows in by.items()} for run, by in found.items()}))
"""


@cache
def _clip() -> SimulatedClip:
    return SimulatedClip("plain", seed=0, frames=64)


@cache
def _one_scene(scratch: Path, *, with_landmarks: bool) -> Path:
    if not with_landmarks:
        return true_release(scratch / "one", {"scene": _clip()})
    release = shutil.copytree(_one_scene(scratch, with_landmarks=False), scratch / "one-with-landmarks")
    release_landmarks(release, "scene", exact_landmarks(_clip(), _LANDMARKS, _CHORDS))
    return release


def _make_run(folder: Path, names: list[str], *, compressed: bool) -> Path:
    (folder / names[0]).mkdir(parents=True)
    (folder / "run.json").write_text(json.dumps({"name": folder.name, "input": "image", "task": "estimation"}))
    noise = 1 + _MODEL_NOISE * np.random.default_rng(0).standard_normal((720, 1280), np.float32)
    clip, save = _clip(), np.savez_compressed if compressed else np.savez
    for frame in range(len(clip)):
        save(
            folder / names[0] / f"{frame:06d}.npz", depth=clip.exact_depth(frame) * noise, K=clip.info.intrinsics.matrix
        )
    for name in names[1:]:
        shutil.copytree(folder / names[0], folder / name, copy_function=os.link)
    return folder


def _side_by_side(title: str, scratch: Path, release: Path, runs: list[Path]) -> Figure:
    def plain() -> None:
        command = [sys.executable, "-W", "ignore", "-c", _PLAIN_LOOP, release, "sensor", *runs]
        expected.update(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))

    expected: dict[str, dict[str, float]] = {}
    plain_s, results = seconds(plain), scratch / "results.json"
    took, peak = timed_command(scratch, "score", release, *runs, "--report", results)
    for run in json.loads(results.read_bytes())["runs"]:
        for kind, error in expected[run["name"]].items():
            np.testing.assert_allclose(run[kind]["all"]["re"], error, rtol=1e-5)
    return Figure(f"`score` {title} ({peak:.0f} MB)", took, "s", plain_s, "plain loop")


def window(scratch: Path, scenes: int = SCENES_IN_THE_WINDOW) -> Iterator[Figure]:
    repeat_scene(_one_scene(scratch, with_landmarks=True), release := scratch / "large", scenes)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["XDG_CONFIG_HOME"] = str(scratch / "config")
    from PySide6.QtWidgets import QApplication

    from pumpire_studio.gui.scores.page import ScoresPage
    from pumpire_studio.gui.widgets.tasks import stop_tasks

    app, page, began = QApplication.instance() or QApplication([]), ScoresPage(), time.perf_counter()
    page.show()
    page.open_release(release)
    for title, is_done in (
        (f"Scores opens {scenes:,} scenes", lambda: page.board),
        ("and has checked their images, and scored derived chords", lambda: page.board.is_checked),
    ):
        while not is_done():
            app.processEvents()
            time.sleep(0.005)
        yield Figure(title, time.perf_counter() - began, "s")
    stop_tasks(page)


def command(scratch: Path, scenes: int = SCENES) -> Iterator[Figure]:
    taped, foreign, derived = (scratch / name for name in ("taped", "foreign", "derived"))
    for release in (taped, foreign, derived):
        names = repeat_scene(_one_scene(scratch, with_landmarks=release == derived), release, scenes)
    (foreign / CHECKSUMS_FILE).unlink()  # as another dataset would come, so that every image must be read
    run = _make_run(scratch / "run", names, compressed=False)
    yield _side_by_side(f"of the sensor and a run, {scenes} scenes, tape only", scratch, taped, [run])
    yield _side_by_side(f"with {_CHORDS:,} derived chords a scene", scratch, derived, [run])
    yield _side_by_side("of another dataset's sensor, tape only", scratch, foreign, [])


def compressed(scratch: Path, scenes: int = SCENES) -> Iterator[Figure]:
    names = repeat_scene(_one_scene(scratch, with_landmarks=True), release := scratch / "release", scenes)
    run = _make_run(scratch / "compressed", names, compressed=True)
    yield _side_by_side(f"of a compressed run, {scenes} scenes, with derived chords", scratch, release, [run])


PARTS = {part.__name__: part for part in (command, compressed, window)}


def measure(scratch: Path) -> Iterator[Figure]:
    for part in PARTS.values():
        yield from part(scratch)


if __name__ == "__main__":
    chosen = PARTS[sys.argv[1]] if sys.argv[1:] else measure
    report(partial(chosen, scenes=int(sys.argv[2])) if sys.argv[2:] else chosen)
