"""How quickly the window answers, at 720p. Run it on a display, or under xvfb-run.

Name parts to run only those: start, labelling, table, release, long.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog

from benchmarks.figures import Figure, report, seconds
from benchmarks.scenes import copies
from pumpire_studio import export_release
from pumpire_studio.gui.app import prevent_stalls
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.transfer.export_dialog import ExportDialog
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.gui.widgets.theme import apply_theme
from pumpire_studio.gui.workspace.main_window import MainWindow
from pumpire_studio.scenes.scene import create_scene
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.clips import tracked_scene
from tests.support import labelled_scene

_START_UP = """
import os
from PySide6.QtWidgets import QApplication
QApplication.exec = lambda self: (self.processEvents(), os._exit(0))
from pumpire_studio.cli.main import main
main()
"""


class Stopwatch:
    """Times actions up to their painting, and notes the longest gap in the event loop while it waits."""

    def __init__(self, window: MainWindow) -> None:
        self.window, self.longest_stall_ms = window, 0.0

    def painted_ms(self, action: Callable[[], object]) -> float:
        return 1000 * seconds(lambda: (action(), QApplication.processEvents()))

    def until_ms(self, action: Callable[[], object], done: Callable[[], bool]) -> float:
        loop, beat, beats = QEventLoop(), QTimer(interval=1), [time.perf_counter()]
        action()
        beats.append(time.perf_counter())
        beat.timeout.connect(lambda: (beats.append(time.perf_counter()), done() and loop.quit()))
        beat.start()
        loop.exec()
        beat.stop()
        self.longest_stall_ms = max(self.longest_stall_ms, *(1000 * (b - a) for a, b in pairwise(beats)))
        return 1000 * (beats[-1] - beats[0])

    def longest_stall(self, title: str) -> Figure:
        """Since this was last asked."""
        longest, self.longest_stall_ms = self.longest_stall_ms, 0.0
        return Figure(f"{title}: longest stall of the GUI thread", longest, "ms")

    def is_idle(self) -> bool:
        return not any(task.busy for task in self.window.session.findChildren(LatestTask))


def _label_a_scene(watch: Stopwatch, folder: Path, clip: SimulatedClip, title: str) -> Iterator[Figure]:
    window = watch.window
    session, page = window.session, window.page
    create_scene(folder, clip.info, clip)
    found = watch.until_ms(lambda: window.workspace.open(folder), lambda: not session.tracking.busy)
    yield Figure(f"{title}: open a new scene, until the search for its stickers has ended", found, "ms")
    for sticker, true in clip.truth(0).items():
        session.go_to(0, sticker)
        placed = watch.painted_ms(partial(session.place, true.position, True))
    yield Figure(f"{title}: a click during the reconstruction", placed, "ms")
    labelled = watch.until_ms(lambda: None, lambda: not session.tracking.busy)
    yield Figure(f"{title}: from that click to all labels", labelled, "ms")
    yield Figure(f"{title}: then to the last check", watch.until_ms(lambda: None, watch.is_idle), "ms")
    session.show("frame")
    for name, overlay in (
        ("", None),
        (" with depth", page.depth_overlay),
        (" with landmarks", page.landmark_commands.overlay),
    ):
        if overlay:
            overlay.trigger()
            watch.until_ms(lambda: None, watch.is_idle)
        watch.painted_ms(lambda: session.go_to(0))
        steps = [watch.painted_ms(lambda: page.navigation.step(1)) for _ in range(63)]
        yield Figure(f"{title}: frame step{name}, 95th percentile", np.percentile(steps, 95), "ms")
        if overlay:
            overlay.trigger()
    edits, retracks = [], []
    for frame in session.annotation.chosen[3::3]:
        watch.painted_ms(lambda frame=frame: session.go_to(frame, "A"))
        point = clip.truth(frame)["A"].position
        edits.append(watch.painted_ms(lambda point=point: session.place(point, True)))
        retracks.append(edits[-1] + watch.until_ms(lambda: None, lambda: not session.tracking.busy))
        watch.until_ms(lambda: None, watch.is_idle)
    yield Figure(f"{title}: click with snap and save, 95th percentile", np.percentile(edits, 95), "ms")
    yield Figure(f"{title}: click to labels tracked again, median", np.median(retracks), "ms")
    window.workspace.select(None)
    yield Figure(f"{title}: open the scene", watch.painted_ms(lambda: window.workspace.select(folder)), "ms")
    session.show("sheet")
    window.workspace.select(None)
    page.sheet.complete = False
    sheet = watch.until_ms(lambda: window.workspace.select(folder), lambda: page.sheet.complete)
    yield Figure(f"{title}: open it with its contact sheet", sheet, "ms")
    window.workspace.select(None)
    yield watch.longest_stall(title)


def _open_the_rest(watch: Stopwatch) -> Iterator[Figure]:
    window, commands = watch.window, watch.window.commands
    for name, action in (
        ("Import", commands.import_sources),
        ("Export", commands.export),
        ("Record", commands.record),
        ("Scores", commands.show_scores),
    ):
        yield Figure(f"Open {name} for the first time", watch.painted_ms(action), "ms")
        _close_dialogs(window)


def _release_a_workspace(watch: Stopwatch, workspace: Path, title: str) -> Iterator[Figure]:
    window, page, release = watch.window, watch.window.commands.scores, workspace.with_name(f"{workspace.name}-release")
    watch.until_ms(lambda: window.workspace.open(workspace), lambda: window.workspace.listing.is_read)
    ready = watch.until_ms(
        window.commands.export, lambda: window.findChild(ExportDialog).scenes.topLevelItemCount() > 0
    )
    yield Figure(f"{title}: Export says what it will take", ready, "ms")
    _close_dialogs(window)
    export_release(workspace, release)
    window.show_page(page)
    scored = watch.until_ms(lambda: page.open_release(release), lambda: page.release == release)
    yield Figure(f"{title}: Scores opens the release", scored, "ms")
    watch.until_ms(lambda: None, lambda: page.board.is_checked)
    changes = [
        watch.painted_ms(partial(page.tables.view.setCurrentIndex, index))
        for index in (page.tables.view.count() - 1, 0)
    ]
    yield Figure(f"{title}: Scores shows another table", max(changes), "ms")
    steps = [watch.painted_ms(partial(page.tables.drilldown.scenes.selectRow, index)) for index in range(1, 21)]
    yield Figure(f"{title}: Scores steps to the next scene, median", np.median(steps), "ms")
    window.workspace.open(workspace.parent)
    shutil.rmtree(release)
    yield watch.longest_stall(title)


def _close_dialogs(window: MainWindow) -> None:
    for dialog in window.findChildren(QDialog):
        dialog.reject()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _list_a_workspace(watch: Stopwatch, workspace: Path, title: str) -> Iterator[Figure]:
    window, listing = watch.window, watch.window.workspace.listing

    def list_it() -> float:
        window.workspace.open(workspace.parent)  # which holds no scene, so that the window forgets them all
        return watch.until_ms(
            lambda: (window.workspace.open(workspace), window.show_page(window.table)),
            lambda: listing.is_read and window.table.model.rowCount() == len(listing.folders),
        )

    first = list_it()
    yield Figure(f"{title}: the whole table, of scenes seen before", list_it(), "ms", first, "never seen")
    sorts = [
        watch.painted_ms(partial(window.table.table.sortByColumn, index, Qt.SortOrder.DescendingOrder))
        for index in range(window.table.model.columnCount())
    ]
    yield Figure(f"{title}: sort the table, slowest column", max(sorts), "ms")
    yield watch.longest_stall(f"{title}, listing")


def measure(scratch: Path) -> Iterator[Figure]:
    parts = sys.argv[1:] or ["start", "labelling", "table", "release", "long"]
    os.environ["XDG_CONFIG_HOME"] = str(scratch)  # keeps the person's own preferences out of it, on Linux
    app = QApplication.instance() or QApplication([])
    apply_theme(app, "dark")
    window = MainWindow(Preferences())
    window.resize(1366, 768)
    window.show()
    if "start" in parts:
        starts = [seconds(lambda: subprocess.run([sys.executable, "-c", _START_UP], check=True)) for _ in range(5)]
        yield Figure("Window up, whole command", np.median(starts), "s")
    prevent_stalls(window)
    watch = Stopwatch(window)
    watch.painted_ms(lambda: None)
    if "labelling" in parts:
        yield from _label_a_scene(
            watch, scratch / "large" / "desk", SimulatedClip("plain", 41, 300), "720p, 300 frames"
        )
        yield from _open_the_rest(watch)
    if "table" in parts:
        tracked_scene(small := scratch / "small" / "desk", SimulatedClip("plain", 42, 300, 256, 144))
        yield from _list_a_workspace(watch, copies(small, scratch / "listed", 1000), "1,000 scenes")
    if "release" in parts:
        for index in range(100):  # each its own recording, since a release leaves copies out
            labelled_scene(scratch / "released" / f"scene-{index}", [1000] * 64)
        yield from _release_a_workspace(watch, scratch / "released", "100 tiny scenes")
    if "long" in parts:
        clip = SimulatedClip("plain", 43, 3000, 480, 270)
        yield from _label_a_scene(watch, scratch / "long" / "desk", clip, "480×270, 3,000 frames")
    window.close()


if __name__ == "__main__":
    report(measure)
