"""Recording at 720p through the SDK's software device and the real dialog, and importing an SDK file.

`python -m benchmarks.capture --repeats 10` repeats the recording and the kill. Needs Linux and 15 GB of free disk.
"""

import argparse
import multiprocessing
import os
import random
import re
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from benchmarks.figures import Figure, report, seconds
from pumpire_studio.capture.importers.importing import import_scene
from pumpire_studio.gui.record.dialog import RecordDialog
from pumpire_studio.scenes.scene import Scene
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.capture.footage import Footage, software_camera
from tests.capture.kills import record_and_kill

SIZE = (1280, 720)
IMPORTED_FRAMES = 300


class Take(NamedTuple):
    intact: int
    """Frames that are bit-exact and directly follow the one before."""
    ready_s: float
    """From the last frame, or from Stop, until the scene is open."""
    peak_mb: float
    """Of the dialog's process and the camera's together."""


def measure(scratch: Path, repeats: int = 1) -> Iterator[Figure]:
    takes = [_apart(_record, scratch, 300) for _ in range(repeats)]
    worst = f"worst of {repeats}"
    yield Figure(f"Record 300 frames: in order and bit-exact, {worst}", min(t.intact for t in takes), "", 300, "filmed")
    yield Figure(f"Ready for clicks after the last frame, {worst}", max(take.ready_s for take in takes), "s")
    yield Figure("Ready for clicks after Stop at 220 of 300 frames", _apart(_record, scratch, 300, 220).ready_s, "s")
    long = _apart(_record, scratch, 3000)
    yield Figure("Record 3,000 frames: in order and bit-exact", long.intact, "", 3000, "filmed")
    yield Figure("Peak memory recording 3,000 frames", long.peak_mb, "MB", takes[0].peak_mb, "300 frames")
    lost = [_lost_to_a_kill(scratch / "killed", seed) for seed in range(repeats)]
    yield Figure(f"Frames lost to kill -9, {worst}", max(lost), "", 30, "one second")

    file = _apart(_write_sdk_file, scratch / "take.db3")
    plain = _apart(_plain_import, file, scratch)
    ours = seconds(lambda: import_scene(file, scratch / "imported"))
    yield Figure(f"Import {IMPORTED_FRAMES} frames from an SDK file", ours, "s", plain, "rs.pipeline, rs.align and PNG")


def _apart(work, *arguments):
    """In a new process, so that neither memory nor the SDK's state carries over."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _record(workspace: Path, frames: int, stop_at: int | None = None) -> Take:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app, dialog, folders = QApplication([]), RecordDialog(workspace), []

    def wait_until(condition) -> None:
        while not condition():
            if not dialog.feed.recorder and dialog.go.text() == "Try again":
                raise RuntimeError(dialog.picture.message)
            app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def real_cameras_listed() -> bool:
        return "Looking" not in dialog.picture.message

    dialog.recorded.connect(folders.append)
    dialog.frames.setValue(frames)
    dialog.show()
    wait_until(real_cameras_listed)
    dialog.show_cameras([software_camera(size=SIZE)])
    wait_until(dialog.go.isEnabled)
    dialog.go.click()
    if dialog.fault.text():
        raise RuntimeError(dialog.fault.text())
    wait_until(lambda: dialog.bar.value() >= (stop_at or frames - 20))
    peak_mb = _peak_mb(os.getpid()) + _peak_mb(dialog.feed.recorder.pid)
    if stop_at:
        dialog.go.click()
    else:
        wait_until(lambda: not dialog.feed.recorder)
    stopped = time.perf_counter()
    wait_until(lambda: folders)
    with Scene(folders[0]) as scene:
        scene.recording.color(0)
        ready_s = time.perf_counter() - stopped
        intact = _intact(scene)
    shutil.rmtree(folders[0])
    return Take(intact, ready_s, peak_mb)


def _peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def _intact(scene: Scene) -> int:
    stamps = np.array(Footage(SIZE).numbers_in(scene.recording), float)
    return int(np.isfinite(stamps[0]) + np.sum(np.diff(stamps) == 1))


def _lost_to_a_kill(folder: Path, seed: int) -> int:
    killed = record_and_kill(folder, SIZE, random.Random(seed).uniform(0, 9), whole_group=seed % 2 == 0)
    with Scene(folder) as scene:
        lost = max(killed.filmed - _intact(scene), 0)
    shutil.rmtree(folder)
    return lost


def _write_sdk_file(path: Path) -> Path:
    from tests.capture.software_camera import SoftwareCamera

    frames = list(SimulatedClip("plain", 1, IMPORTED_FRAMES, *SIZE))
    colors = [(1000 + index * 1000 / 30, frame.color) for index, frame in enumerate(frames)]
    depths = [(1002 + index * 1000 / 30, frame.depth) for index, frame in enumerate(frames)]
    return SoftwareCamera(SIZE).write(path, colors, depths)


def _plain_import(file: Path, folder: Path) -> float:
    """The usual script. It is timed to its last frame, and not charged for the frames that it loses."""
    from pumpire_studio.capture.sdk import offline_context, rs

    began = time.perf_counter()
    pipeline, config, align = rs.pipeline(offline_context()), rs.config(), rs.align(rs.stream.color)
    config.enable_device_from_file(str(file), False)
    pipeline.start(config).get_device().as_playback().set_real_time(False)
    while (waited := pipeline.try_wait_for_frames(2000))[0]:
        both = align.process(waited[1])
        color, depth = (np.asanyarray(frame.get_data()) for frame in (both.get_color_frame(), both.get_depth_frame()))
        cv2.imwrite(folder / f"color{both.get_frame_number()}.png", cv2.cvtColor(color, cv2.COLOR_RGB2BGR))
        cv2.imwrite(folder / f"depth{both.get_frame_number()}.png", depth)
        ended = time.perf_counter()
    pipeline.stop()
    return ended - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    report(partial(measure, repeats=parser.parse_args().repeats))
