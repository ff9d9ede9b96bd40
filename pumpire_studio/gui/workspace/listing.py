"""What is known of a workspace's scenes, and which of them the search lets through."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.names import folded
from pumpire_studio.review.overview import SceneSummary, read_summary
from pumpire_studio.scenes.scene import ANNOTATION_FILE
from pumpire_studio.scenes.workspace import scene_folders

_READ_BUDGET_S = 0.025


class Listing(QObject):
    """Names are known at once, and the rest is read a few scenes at a time."""

    folders_changed = Signal()
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.folders: list[Path] = []
        self.summaries: dict[Path, SceneSummary] = {}
        self.fault = ""
        """Why the workspace's folder could not be read."""
        self._saved_at: dict[Path, int] = {}
        self._unread: list[Path] = []
        self._words: list[str] = []
        self._kind = ""
        self._reader = QTimer(self, interval=0)
        self._reader.timeout.connect(self._read_some)

    @property
    def is_read(self) -> bool:
        return not self._unread

    def read(self, workspace: Path) -> None:
        """What is known of a scene is kept until its annotation changes on disk."""
        try:
            folders, self.fault = scene_folders(workspace), ""
        except (PumpireError, OSError) as error:
            folders, self.fault = self.folders, explain(error)
        if folders != self.folders:
            self.folders = folders
            self.folders_changed.emit()
        self._unread = [folder for folder in folders if self._saved_at.get(folder) != _saved_at(folder)]
        self._reader.start()

    def summary_of(self, folder: Path) -> SceneSummary:
        if self._saved_at.get(folder) != _saved_at(folder):
            self._saved_at[folder], self.summaries[folder] = _saved_at(folder), read_summary(folder)
        return self.summaries[folder]

    def update(self, summary: SceneSummary) -> None:
        self.summaries[summary.folder] = summary
        self.changed.emit()

    def search(self, text: str, kind: str) -> None:
        self._words, self._kind = folded(text).split(), kind
        self.changed.emit()

    def matches(self, folder: Path) -> bool:
        summary = self.summaries.get(folder)
        facts = [summary.status, summary.split or "", *summary.tags] if summary else []
        if summary and summary.needs_work:
            facts.append("needs work")
        text = folded(" ".join([folder.name, *facts]))
        return all(word in text for word in self._words) and (not self._kind or self._kind in facts)

    def following(self, folder: Path | None, way: int = 1) -> list[Path]:
        """The other scenes that match, starting beside `folder` and going round."""
        folders = self.folders[::way]
        start = folders.index(folder) + 1 if folder in folders else 0
        return [other for other in folders[start:] + folders[:start] if other != folder and self.matches(other)]

    def _read_some(self) -> None:
        deadline = time.monotonic() + _READ_BUDGET_S
        while self._unread and time.monotonic() < deadline:
            self.summary_of(self._unread.pop(0))
        if not self._unread:
            self._reader.stop()
        self.changed.emit()


def _saved_at(folder: Path) -> int:
    try:
        return (folder / ANNOTATION_FILE).stat().st_mtime_ns
    except OSError:
        return 0
