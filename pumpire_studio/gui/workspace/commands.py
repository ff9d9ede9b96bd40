"""The commands that concern the whole workspace. Their dialogs load on first use, to keep start-up short."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication, QLayout, QMenu, QMenuBar, QSizePolicy, QWidget

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.gui.preferences import proposed_workspace
from pumpire_studio.gui.widgets.controls import row, tell, tool_button
from pumpire_studio.gui.widgets.file_pickers import pick_folder
from pumpire_studio.gui.widgets.menus import ShortcutSheet, command, toggle
from pumpire_studio.gui.widgets.theme import apply_theme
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
        command(menu, "Open the demo", (), self.demo)
        menu.addSeparator()
        self._buttons = [
            command(menu, "Record…", ("Ctrl+R",), self.record, "record"),
            command(menu, "Import…", ("Ctrl+I",), self.import_sources, "import"),
            command(menu, "Export…", ("Ctrl+E",), self.export, "export"),
            command(menu, "Scores", ("Ctrl+L",), self.show_scores, "scores"),
        ]
        menu.addSeparator()
        command(menu, "Quit", ("Ctrl+Q",), window.close)

    def add_window_menu(self, bar: QMenuBar) -> None:
        menu = bar.addMenu("Wi&ndow")
        themes = QActionGroup(menu)
        for name in ("system", "light", "dark"):
            on = self._workspace.preferences["theme"] == name
            themes.addAction(toggle(menu, f"{name.title()} theme", (), on, partial(self._choose_theme, name)))
        menu.addSeparator()
        command(menu, "Shortcuts", ("?", "F1"), lambda: ShortcutSheet(bar, self._window).open())

    def button_rows(self) -> tuple[QLayout, QLayout]:
        buttons = [tool_button(action, with_text=True) for action in self._buttons]
        for made in buttons:
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return row(*buttons[:2]), row(*buttons[2:])

    def open_workspace(self, folder: Path, remember: bool = True) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._workspace.open(folder, remember)
        except (PumpireError, OSError) as error:
            tell(self._window, "Open a workspace", explain(error))

    def use_proposed_workspace(self) -> None:
        self.open_workspace(proposed_workspace())

    def choose_workspace(self) -> None:
        pick_folder(self._window, "Open a workspace", self.open_workspace, self._workspace.folder or Path.home())

    def demo(self, folder: Path | None = None) -> None:
        from pumpire_studio import demo

        make = partial(demo.make_demo, folder or demo.default_folder())
        run_with_dialog(self._window, "Making the demo", make, partial(self.open_workspace, remember=False))

    def record(self) -> None:
        from pumpire_studio.gui.record.dialog import RecordDialog

        if workspace := self._require_workspace():
            dialog = RecordDialog(workspace, self._window)
            dialog.recorded.connect(self._workspace.select)
            open_once(dialog)

    def import_sources(self, sources: Sequence[Path] = ()) -> None:
        from pumpire_studio.gui.transfer.import_dialog import ImportDialog

        if workspace := self._require_workspace():
            dialog = ImportDialog(workspace, self._window, list(sources))
            dialog.imported.connect(self._workspace.select)
            open_once(dialog)

    def take_dropped(self, paths: Sequence[Path]) -> None:
        if len(paths) == 1 and is_scene(paths[0]):
            self.open_workspace(paths[0])
        else:
            self.import_sources(paths)

    def export(self) -> None:
        from pumpire_studio.gui.transfer.export_dialog import ExportDialog

        if fault := self._workspace.scene.save_pending():
            tell(self._window, "Export", f"{fault}\n\nA release is made from what is saved, so mend that first.")
        elif workspace := self._require_workspace():
            dialog = ExportDialog(workspace, self._workspace.preferences, self._window)
            dialog.exported.connect(self._score)
            open_once(dialog)

    @cached_property
    def scores(self) -> "ScoresPage":
        from pumpire_studio.gui.scores.page import ScoresPage

        page = ScoresPage(self._window)
        page.frame_requested.connect(self._show_frame)
        return page

    def show_scores(self) -> None:
        self.page_wanted.emit(self.scores)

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

    def _require_workspace(self) -> Path | None:
        if not self._workspace.folder:
            tell(self._window, "Pumpire Studio", "Choose a workspace first.")
        return self._workspace.folder

    def _choose_theme(self, name: str, on: bool) -> None:
        self._workspace.preferences["theme"] = name
        if isinstance(app := QApplication.instance(), QApplication):
            apply_theme(app, name)
