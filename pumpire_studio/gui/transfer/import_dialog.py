"""Importing recordings, folders, releases and other workspaces, one after another."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QScrollArea, QToolButton, QWidget

from pumpire_studio.capture.importers.calibration.settling import Answers, CalibrationNeeded
from pumpire_studio.capture.importers.importing import RECORDING_SUFFIXES, import_scene
from pumpire_studio.capture.importers.kinds import source_kind
from pumpire_studio.capture.importers.workspaces import merge_workspace, summary
from pumpire_studio.capture.naming import free_scene_name
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.names import check_scene_name
from pumpire_studio.core.progress import Progress
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.gui.transfer.conflict_dialog import ConflictDialog
from pumpire_studio.gui.transfer.import_calibration import CalibrationForm
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, dropped_paths, plain_label, row, set_role
from pumpire_studio.gui.widgets.file_pickers import pick_file, pick_folder
from pumpire_studio.gui.widgets.tasks import Task
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.gui.widgets.waiting import ProgressBar, progress_text
from pumpire_studio.publishing.reopening import reopen_release
from pumpire_studio.scenes.scene import conflict_copies

_RECORDINGS = f"Recordings (*{' *'.join(RECORDING_SUFFIXES)})"
_INVITATION = (
    "Drop files or folders here\n\n"
    "RealSense or ROS recordings (.bag, .db3, .mcap), folders of colour and depth images,\n"
    "a release, or another workspace or scene to merge"
)
_UNNAMED = {"release": "A release, to reopen", "workspace": "A workspace, to merge", "scene": "A scene, to merge"}
_STOPPED = dict.fromkeys(("workspace", "release"), "Stopped. Whole scenes stay; import it again for the rest.")


class Outcome(NamedTuple):
    folders: list[Path]
    summary: str
    notes: list[str]
    complete: bool = True
    """If not, the source can be imported again."""


class SourceCard(QWidget):
    """One source, the name of its scene, and what became of it."""

    def __init__(self, source: Path, name: str) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.source, self.kind = source, source_kind(source)
        named = self.kind == "recording"
        self.outcome: Outcome | None = None
        title = ElidedLabel()
        title.setText(f"{source.name}   in {source.parent}")
        self.name = QLineEdit(name if named else "")
        self.name.setPlaceholderText("Scene name")
        self.name.setAccessibleName("Scene name")
        self.name.setFixedWidth(210)
        self.remove = QToolButton()
        self.remove.setIcon(icon("close", "muted"))
        self.remove.setToolTip("Take off the list")
        self.remove.setProperty("role", "flat")
        self.status = plain_label(wrap=True)
        self.notes = plain_label(wrap=True)
        for part in (self.status, self.notes):
            part.hide()
        self.form = CalibrationForm()
        head = row(title, self.name if named else plain_label(_UNNAMED[self.kind], "muted"), self.remove)
        head.setStretch(0, 1)
        self.setLayout(column(head, self.status, self.notes, self.form, spacing=8, margins=(12, 10)))

    def say(self, text: str, role: str, notes: Sequence[str] = ()) -> None:
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.status.setText(text)
        set_role(self.status, role)
        self.status.show()

    def work(self, workspace: Path) -> Callable[[Progress], Outcome | CalibrationNeeded]:
        """Reads the widgets now, so that another thread can do the rest."""
        if self.kind != "recording":
            return partial(_reopen if self.kind == "release" else _merge, self.source, workspace)
        return partial(
            _import, self.source, workspace / check_scene_name(self.name.text().strip()), self.form.answers()
        )


def _reopen(release: Path, workspace: Path, progress: Progress) -> Outcome:
    folders = reopen_release(release, workspace, progress)
    return Outcome(folders, f"Scenes reopened: {len(folders)}.", [])


def _merge(source: Path, workspace: Path, progress: Progress) -> Outcome:
    merged = merge_workspace(source, workspace, progress)
    changed = [each.folder for each in merged if each.folder and each.outcome != "skipped"]
    notes = [str(each) for each in merged if each.notes or each.outcome != "added" or each.renamed]
    return Outcome(changed, summary(merged), notes, complete=all(each.folder for each in merged))


def _import(source: Path, folder: Path, answers: Answers, progress: Progress) -> Outcome | CalibrationNeeded:
    try:
        imported = import_scene(source, folder, progress=progress, **vars(answers))
    except CalibrationNeeded as needed:
        return needed
    return Outcome([folder], str(imported), imported.notes)


class ImportDialog(QDialog):
    imported = Signal(object)
    """Of each source, the last scene that it added or changed."""

    def __init__(self, workspace: Path, parent: QWidget | None = None, sources: Iterable[Path] = ()) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import")
        self.setAcceptDrops(True)
        self._workspace = workspace
        self._task: Task | None = None
        self._queue: list[SourceCard] = []
        self.cards: list[SourceCard] = []
        invitation = plain_label(_INVITATION, "muted", wrap=True)
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._list = column(invitation)
        self._list.setStretch(0, 1)
        sheet = QWidget()
        sheet.setLayout(self._list)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setWidget(sheet)
        self._adders = (
            button("Add recordings…", lambda: pick_file(self, "Import", self._add_source, _RECORDINGS, several=True)),
            button("Add a folder…", lambda: pick_folder(self, "Import", self._add_source)),
        )
        for adder, picture in zip(self._adders, ("add", "folder"), strict=True):
            adder.setIcon(icon(picture))
        self.bar = ProgressBar()
        self._touched: list[Path] = []
        self.resolve = button("Resolve…", self._resolve_next)
        self.leave, self.go = button("Close", self.reject), button("Import", self._start, primary=True)
        foot = row(*self._adders, None, self.resolve, self.leave, self.go)
        self.setLayout(column(self._scroll, self.bar, foot, spacing=10, margins=(18, 16)))
        self.resize(760, 520)
        self.go.setDefault(True)
        self.add_sources(sources)

    def add_sources(self, sources: Iterable[Path | str]) -> None:
        for source in (Path(each).absolute() for each in sources):
            if source not in (card.source for card in self.cards):
                wish = source.name if source.is_dir() else source.stem
                card = SourceCard(source, free_scene_name(self._workspace, wish, (c.name.text() for c in self.cards)))
                card.remove.clicked.connect(partial(self._remove, card))
                self._list.insertWidget(len(self.cards), card)
                self.cards.append(card)
        self._show_state()
        self.go.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(not self._task and bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_sources(dropped_paths(event))

    def reject(self) -> None:
        if self._task:
            self._queue.clear()
            self._task.cancel()
        else:
            super().reject()

    def _add_source(self, source: Path) -> None:
        self.add_sources([source])

    def _remove(self, card: SourceCard) -> None:
        self.cards.remove(card)
        self._list.removeWidget(card)
        card.deleteLater()
        self._show_state()

    def _show_state(self) -> None:
        busy = self._task is not None
        for adder in self._adders:
            adder.setEnabled(not busy)
        for card in self.cards:
            card.name.setReadOnly(busy or bool(card.outcome))
            card.remove.setEnabled(not busy)
        self.bar.setVisible(busy)
        conflicts = self._conflicts()
        self.resolve.setText(f"Resolve {counted_noun(len(conflicts), 'conflict')}…")
        self.resolve.setVisible(bool(conflicts) and not busy)
        self.leave.setText("Cancel" if busy else "Close")
        self.go.setEnabled(not busy and any(not card.outcome for card in self.cards))
        set_role(self.resolve, "" if self.go.isEnabled() else "primary")

    def _conflicts(self) -> list[Path]:
        return [folder for folder in dict.fromkeys(self._touched) if conflict_copies(folder)]

    def _resolve_next(self) -> None:
        self._show_state()
        for folder in self._conflicts()[:1]:
            dialog = ConflictDialog(folder, self)
            dialog.resolved.connect(self.imported)
            dialog.accepted.connect(self._resolve_next)
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

    def _start(self) -> None:
        self._queue = [card for card in self.cards if not card.outcome]
        self._advance()

    def _advance(self) -> None:
        """A source that fails, or has a question, waits in the list while the others go on."""
        self._task = None
        while self._queue and not self._task:
            card = self._queue.pop(0)
            try:
                self._run(card, card.work(self._workspace))
            except PumpireError as error:
                card.say(str(error), "error")
        self._show_state()
        if not self._task and all(card.outcome and not card.outcome.notes for card in self.cards):
            self.accept()
        elif not self._task and not self.go.isEnabled():
            (self.resolve if self.resolve.isVisible() else self.leave).setFocus()

    def _run(self, card: SourceCard, work: Callable[[Progress], Outcome | CalibrationNeeded]) -> None:
        def show_progress(stage: str, done: int, total: int) -> None:
            card.say(progress_text(stage, done, total), "muted")
            self.bar.report(stage, done, total)

        task = self._task = Task(work, self)
        task.progressed.connect(show_progress)
        task.succeeded.connect(lambda result: self._conclude(card, result))
        task.failed.connect(lambda message: card.say(message, "error"))
        task.cancelled.connect(
            lambda: card.say(_STOPPED.get(card.kind, "Not imported; nothing was left behind."), "muted")
        )
        for ending in (task.succeeded, task.failed, task.cancelled):
            ending.connect(self._advance)
        show_progress("Opening", 0, 0)
        self._scroll.ensureWidgetVisible(card)
        task.start()

    def _conclude(self, card: SourceCard, result: Outcome | CalibrationNeeded) -> None:
        if isinstance(result, CalibrationNeeded):
            card.say(f"{result.reason}.", "warning")
            card.form.ask(result)
            return
        card.outcome = result if result.complete else None
        self._touched += result.folders
        card.form.hide()
        card.say(result.summary, "good" if result.complete else "warning", result.notes)
        for folder in result.folders[-1:]:
            self.imported.emit(folder)
