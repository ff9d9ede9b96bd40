"""What is known of a workspace's scenes, and which of them the search lets through."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.names import folded
from pumpire_studio.core.progress import Progress, counted
from pumpire_studio.gui.widgets.tasks import LatestTask, stop_tasks
from pumpire_studio.review.overview import SceneSummary, read_summary
from pumpire_studio.scenes.workspace import scene_folders

_SHOW_EVERY_S = 0.25


class Listing(QObject):
    """Names are known at once, and the rest is read in the background."""

    folders_changed = Signal()
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.folders: list[Path] = []
        self.summaries: dict[Path, SceneSummary] = {}
        self.fault = ""
        """Why the workspace's folder could not be read."""
        self._unread: dict[Path, None] = {}
        self._words: list[str] = []
        self._kind = ""
        self._reading = LatestTask(self)
        self._reading.succeeded.connect(self._take)

    @property
    def is_read(self) -> bool:
        return not self._unread

    def read(self, workspace: Path, afresh: bool = False) -> None:
        """With `afresh`, also the scenes that are known: another program may have changed them."""
        try:
            folders, self.fault = scene_folders(workspace), ""
        except (PumpireError, OSError) as error:
            folders, self.fault = self.folders, explain(error)
        if folders != self.folders:
            self.folders = folders
            self.summaries = {folder: self.summaries[folder] for folder in folders if folder in self.summaries}
            self.folders_changed.emit()
        self._unread = dict.fromkeys(f for f in folders if afresh or f in self._unread or f not in self.summaries)
        self._read_on()

    def pause(self) -> None:
        """Let go of every scene's files until the next `read`."""
        stop_tasks(self)

    def update(self, summary: SceneSummary) -> None:
        self._unread.pop(summary.folder, None)
        self.summaries[summary.folder] = summary
        self.changed.emit()

    def needs_work(self, folder: Path) -> bool:
        """Reads the scene now if it has not been read."""
        if folder in self._unread:
            self.update(read_summary(folder))
        return self.summaries[folder].needs_work

    def search(self, text: str, kind: str) -> None:
        self._words, self._kind = folded(text).split(), kind
        self.changed.emit()

    def matches(self, folder: Path) -> bool:
        if not self._words and not self._kind:
            return True
        facts = _facts(summary) if (summary := self.summaries.get(folder)) else []
        text = folded(" ".join([folder.name, *facts]))
        return all(word in text for word in self._words) and (not self._kind or self._kind in facts)

    def following(self, folder: Path | None, way: int = 1) -> list[Path]:
        """The other scenes that match, starting beside `folder` and going round."""
        folders = self.folders[::way]
        start = folders.index(folder) + 1 if folder in folders else 0
        return [other for other in folders[start:] + folders[:start] if other != folder and self.matches(other)]

    def _read_on(self) -> None:
        if self._unread:
            self._reading.request(partial(_read_some, list(self._unread)))
        self.changed.emit()

    def _take(self, summaries: list[SceneSummary]) -> None:
        for summary in summaries:
            if summary.folder in self._unread:  # otherwise a newer one has come meanwhile
                del self._unread[summary.folder]
                self.summaries[summary.folder] = summary
        self._read_on()


def _read_some(folders: list[Path], progress: Progress) -> list[SceneSummary]:
    summaries, deadline = [], time.monotonic() + _SHOW_EVERY_S
    for folder in counted(folders, "Listing", progress):
        summaries.append(read_summary(folder))
        if time.monotonic() > deadline:
            break
    return summaries


def _facts(scene: SceneSummary) -> list[str]:
    flags = ("needs work" * scene.needs_work, "look again" * scene.look_again)
    codes = (*(check.code for check in scene.checks), *scene.overridden)
    return [scene.status, scene.split or "", *scene.tags, *flags, *codes, scene.notes]
