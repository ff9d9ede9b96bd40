"""The commands that concern the whole workspace. Their dialogs load on first use, to keep start-up short."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QScrollArea, QWidget

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.gui.preferences import proposed_workspace
from pumpire_studio.gui.widgets.controls import tell
from pumpire_studio.gui.widgets.file_pickers import pick_folder, show_folder
from pumpire_studio.gui.widgets.menus import command
from pumpire_studio.gui.widgets.waiting import open_once, run_with_dialog
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.scenes.scene import is_scene

if TYPE_CHECKING:
    from pumpire_studio.gui.scores.page import ScoresPage


class WorkspaceCommands(QObject):
    page_wanted = Signal(QWidget)

    def __init__(self, workspace: WorkspaceSession, menu: QMenu, window: QWidget) -> None:
        super().__init__(window)
        self._workspace, self._window = workspace, window
        command(menu, "Open a workspace…", ("Ctrl+O",), self.choose_workspace)
        self.recent = menu.addMenu("Open a recent one")
        self.recent.aboutToShow.connect(self._list_recent)
        command(menu, "Open the demo", (), self.demo)
        command(menu, "Show the workspace's folder", (), self._show_folder)
        menu.addSeparator()
        self.main = [
            command(menu, "Record…", ("Ctrl+R",), self.record, "record"),
            command(menu, "Import…", ("Ctrl+I",), self.import_sources, "import"),
            command(menu, "Export…", ("Ctrl+E",), self.export, "export"),
            command(menu, "Scores", ("Ctrl+L",), self.show_scores, "scores"),
        ]
        menu.addSeparator()
        command(menu, "Quit", ("Ctrl+Q",), window.close)

    def open_workspace(self, folder: Path, is_demo: bool = False) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._workspace.open(folder, is_demo)
        except (PumpireError, OSError) as error:
            tell(self._window, "Open a workspace", explain(error))

    def use_proposed_workspace(self) -> None:
        self.open_workspace(proposed_workspace())

    def leave_demo(self) -> None:
        recent = self._workspace.preferences.recent_workspaces()
        self.open_workspace(recent[0] if recent else proposed_workspace())

    def _list_recent(self) -> None:
        self.recent.clear()
        for folder in self._workspace.preferences.recent_workspaces():
            command(self.recent, str(folder).replace("&", "&&"), (), partial(self.open_workspace, folder))
        if self.recent.isEmpty():
            self.recent.addAction("None yet").setEnabled(False)

    def _show_folder(self) -> None:
        if workspace := self._require_workspace():
            show_folder(self._window, workspace)

    def choose_workspace(self) -> None:
        pick_folder(self._window, "Open a workspace", self.open_workspace, self._workspace.folder or Path.home())

    def demo(self, folder: Path | None = None) -> None:
        from pumpire_studio import demo

        make = partial(demo.make_demo, folder or demo.default_folder())
        run_with_dialog(self._window, "Making the demo", make, partial(self.open_workspace, is_demo=True))

    def record(self) -> None:
        from pumpire_studio.gui.record.dialog import RecordDialog

        if workspace := self._require_workspace():
            dialog = RecordDialog(workspace, self._window)
            dialog.recorded.connect(self._workspace.select)
            open_once(dialog)

    def import_sources(self, sources: Sequence[Path] = ()) -> None:
        from pumpire_studio.gui.transfer.import_dialog import ImportDialog

        if workspace := self._require_saved("Import"):
            dialog = ImportDialog(workspace, self._window, list(sources))
            dialog.imported.connect(self._workspace.reopen)
            dialog.finished.connect(self._workspace.catch_up)  # a merge that was stopped may have added scenes
            open_once(dialog)

    def take_dropped(self, paths: Sequence[Path]) -> None:
        """Scenes from elsewhere are merged into the open workspace. With none open, they are opened where they are."""
        from pumpire_studio.capture.importers.kinds import source_kind

        here, first = self._workspace.folder, paths[0].resolve()
        is_ours = here in (None, first, first.parent) or self._workspace.is_demo
        if len(paths) == 1 and is_ours and source_kind(first) in ("scene", "workspace"):
            self.open_workspace(first, self._workspace.is_demo and here in (first, first.parent))
        else:
            self.import_sources(paths)

    def export(self, scenes: Sequence[str] = ()) -> None:
        from pumpire_studio.gui.transfer.export_dialog import ExportDialog

        if workspace := self._require_saved("Export"):
            dialog = ExportDialog(workspace, self._workspace.preferences, self._window)
            if scenes:
                dialog.tick_only(scenes)
            dialog.exported.connect(self._score)
            open_once(dialog)

    @cached_property
    def scores(self) -> ScoresPage:
        from pumpire_studio.gui.scores.page import ScoresPage

        page = ScoresPage(self._window)
        page.frame_requested.connect(self._show_frame)
        return page

    @cached_property
    def _scores_scroller(self) -> QScrollArea:
        """The page's tables are wide, and must not hold the window open."""
        scroller = QScrollArea(self._window, widgetResizable=True)
        scroller.setWidget(self.scores)
        return scroller

    def show_scores(self) -> None:
        self.page_wanted.emit(self._scores_scroller)

    def _score(self, release: Path) -> None:
        self.show_scores()
        self.scores.open_release(release)

    def _show_frame(self, scene: str, frame: int) -> None:
        workspace = self._workspace
        if not workspace.folder or not is_scene(folder := workspace.folder / scene):
            missing = f"This workspace has no scene “{scene}”. Import the release to correct it."
            tell(self._window, "Open the frame", missing)
            return
        workspace.select(folder)
        if workspace.scene.folder == folder.resolve():
            workspace.scene.show_frame(frame)

    def _require_saved(self, title: str) -> Path | None:
        if fault := self._workspace.scene.save_pending():
            tell(self._window, title, f"{fault}\n\n{title} works on what is saved, so mend that first.")
            return None
        return self._require_workspace()

    def _require_workspace(self) -> Path | None:
        if not self._workspace.folder:
            tell(self._window, "Pumpire Studio", "Choose a workspace first.")
        return self._workspace.folder
