"""Recording at 720p through the SDK's software device and the real window, and importing an SDK file.

`python -m benchmarks.capture --takes 10 --part takes` records ten times. Needs Linux and 15 GB of free disk.
"""

import argparse
import multiprocessing
import os
import random
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.figures import Figure, report, seconds
from pumpire_studio.capture.importers.importing import import_scene
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.record.dialog import RecordDialog
from pumpire_studio.gui.workspace.main_window import MainWindow
from pumpire_studio.scenes.checksums import checksum
from pumpire_studio.scenes.scene import Scene
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.capture.footage import Footage, software_camera
from tests.capture.kills import record_and_kill

SIZE = (1280, 720)
IMPORTED_FRAMES = 300
PARTS = ("takes", "long", "kills", "import")


class Take(NamedTuple):
    intact: int
    """Frames that are bit-exact and directly follow the one before."""
    marks_hz: float
    """How often the dialog was given both stickers' marks, while recording."""
    open_s: float
    """From the last frame, or from Stop, until the scene is open in the window."""
    sheet_s: float
    """The same, until its contact sheet shows the stickers."""
    checks_s: float
    """The same, until its first checks are listed."""
    peak_mb: float
    """Of the window's process and the camera's together."""


def measure(scratch: Path, takes: int = 1, parts: Iterable[str] = PARTS) -> Iterator[Figure]:
    for part in parts:
        yield from {"takes": _takes, "long": _long_take, "kills": _kills, "import": _import}[part](scratch, takes)


def _takes(scratch: Path, count: int) -> Iterator[Figure]:
    takes, worst = [_apart(_record, scratch, 300) for _ in range(count)], f"worst of {count}"
    intact = min(take.intact for take in takes)
    yield Figure(f"Record 300 frames with guidance: in order and bit-exact, {worst}", intact, "", 300, "filmed")
    yield Figure(f"The marks' rate, {worst}", min(take.marks_hz for take in takes), "Hz", 10, "wanted")
    yield Figure(f"Scene open after the last frame, {worst}", max(take.open_s for take in takes), "s")
    yield Figure(f"Contact sheet after the last frame, {worst}", max(take.sheet_s for take in takes), "s", 3, "wanted")
    yield Figure(f"Checks after the last frame, {worst}", max(take.checks_s for take in takes), "s")
    yield Figure("Contact sheet after Stop at 220 of 300 frames", _apart(_record, scratch, 300, 220).sheet_s, "s")
    frame = SimulatedClip("plain", 1, 1, *SIZE).frame(0)
    checksums_ms = seconds(lambda: [checksum(image) for _ in range(100) for image in (frame.color, frame.depth)]) * 10
    yield Figure("Checksums of one frame", checksums_ms, "ms", 1000 / 30, "the frame's period")


def _long_take(scratch: Path, _: int) -> Iterator[Figure]:
    short, long = (_apart(_record, scratch, frames, None, False) for frames in (300, 3000))
    yield Figure("Record 3,000 frames: in order and bit-exact", long.intact, "", 3000, "filmed")
    yield Figure("Peak memory recording 3,000 frames", long.peak_mb, "MB", short.peak_mb, "300 frames")


def _kills(scratch: Path, count: int) -> Iterator[Figure]:
    lost = [_lost_to_a_kill(scratch / "killed", seed) for seed in range(count)]
    yield Figure(f"Frames lost to kill -9, worst of {count}", max(lost), "", 30, "one second")


def _import(scratch: Path, _: int) -> Iterator[Figure]:
    file = _apart(_write_sdk_file, scratch / "take.db3")
    plain = _apart(_plain_import, file, scratch)
    ours = seconds(lambda: import_scene(file, scratch / "imported"))
    yield Figure(f"Import {IMPORTED_FRAMES} frames from an SDK file", ours, "s", plain, "rs.pipeline, rs.align and PNG")


def _apart(work, *arguments):
    """In a new process, so that neither memory nor the SDK's state carries over."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _record(scratch: Path, frames: int, stop_at: int | None = None, review: bool = True) -> Take:
    from tests.capture.tour import Tour

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ |= {"HOME": str(scratch), "XDG_CONFIG_HOME": str(scratch / "config")}
    tour, app, window = Tour(SIZE), QApplication([]), MainWindow(Preferences())
    os.sync()  # or the take would wait behind the tour on its way to the disk
    window.show()
    window.commands.open_workspace(scratch / "workspace")
    window.commands.record()
    dialog, session, marked = window.findChild(RecordDialog), window.session, []
    pulse = QTimer(interval=10)
    pulse.start()

    def wait_until(condition) -> float:
        while not condition():
            if session.why_click:
                raise RuntimeError(session.why_click)
            app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return time.perf_counter()

    def has(figure) -> bool:
        if dialog.fault.text() or dialog.go.text() == "Try again":
            raise RuntimeError(dialog.fault.text() or dialog.picture.message)
        return figure

    dialog.take.frames.setValue(frames)
    dialog.form.tape.setText(f"{tour.clip.length_m:.3f} m")
    wait_until(lambda: "Looking" not in dialog.picture.message)
    dialog.show_cameras([software_camera("tour", SIZE)])
    wait_until(lambda: has(dialog.go.isEnabled()))
    dialog.go.click()
    began = wait_until(lambda: has(dialog.bar.value()))
    dialog.feed.updated.connect(lambda status: marked.append(len(status.preview.marks) == 2))
    nearly_done = wait_until(lambda: has(dialog.bar.value() >= (stop_at or frames - 20)))
    marks_hz = sum(marked) / (nearly_done - began)
    peak_mb = _peak_mb(os.getpid()) + _peak_mb(dialog.feed.recorder.pid) - _mapped_mb(dialog.feed.recorder.pid)
    if stop_at:
        dialog.go.click()
    stopped = wait_until(lambda: stop_at or not dialog.feed.recorder)
    opened = shown = checked = wait_until(lambda: session.is_open)
    if review:
        shown = wait_until(lambda: session.view == "sheet" and session.annotation.labels)
        checked = wait_until(lambda: session.assessment and session.assessment.annotation.labels)
    folder = session.folder
    window.close()
    with Scene(folder) as scene:
        intact = _intact(scene, tour)
    shutil.rmtree(folder)
    return Take(intact, marks_hz, opened - stopped, shown - stopped, checked - stopped, peak_mb)


def _peak_mb(pid: int, field: str = "VmHWM") -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def _mapped_mb(pid: int) -> float:
    """Mostly the tour, which a real camera would not need."""
    return _peak_mb(pid, "RssFile")


def _intact(scene: Scene, footage: Footage) -> int:
    stamps = np.array(footage.numbers_in(scene.recording), float)
    return int(np.isfinite(stamps[0]) + np.sum(np.diff(stamps) == 1))


def _lost_to_a_kill(folder: Path, seed: int) -> int:
    killed = record_and_kill(folder, SIZE, random.Random(seed).uniform(0, 9), whole_group=seed % 2 == 0)
    with Scene(folder) as scene:
        lost = max(killed.filmed - _intact(scene, Footage(SIZE)), 0)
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
    parser.add_argument("--takes", type=int, default=1, help="how many recordings, and how many kills")
    parser.add_argument("--part", choices=PARTS, action="append", help="by default, all")
    arguments = parser.parse_args()
    report(partial(measure, takes=arguments.takes, parts=arguments.part or PARTS))
