"""The commands that concern the whole workspace. Their dialogs load on first use, to keep start-up short."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication, QDialog, QLayout, QSizePolicy

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.gui.preferences import proposed_workspace
from pumpire_studio.gui.widgets.controls import row, tell, tool_button
from pumpire_studio.gui.widgets.file_pickers import pick_folder
from pumpire_studio.gui.widgets.menus import ShortcutSheet, command, toggle
from pumpire_studio.gui.widgets.tasks import stop_tasks
from pumpire_studio.gui.widgets.theme import apply_theme
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.scenes.scene import is_scene

if TYPE_CHECKING:
    from pumpire_studio.gui.scores.page import ScoresPage
    from pumpire_studio.gui.workspace.main_window import MainWindow


class WorkspaceCommands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        menu = window.menuBar().addMenu("&Workspace")
        command(menu, "Open a workspace…", ("Ctrl+O",), self.choose_workspace)
        command(menu, "Open the demo", (), self.demo)
        menu.addSeparator()
        self._buttons = [
            command(menu, "Record…", ("Ctrl+R",), self.record, "record"),
            command(menu, "Import…", ("Ctrl+I",), self.import_sources, "import"),
            command(menu, "Export…", ("Ctrl+E",), self.export, "export"),
            command(menu, "Scores", ("Ctrl+L",), lambda: window.show_page(self.scores), "scores"),
        ]
        menu.addSeparator()
        command(menu, "Quit", ("Ctrl+Q",), window.close)
        self.scene_menu = window.menuBar().addMenu("&Scene")
        command(self.scene_menu, "Next scene", ("PgDown",), partial(window.step_scene, 1))
        command(self.scene_menu, "Previous scene", ("PgUp",), partial(window.step_scene, -1))
        command(self.scene_menu, "Search", ("Ctrl+F",), lambda: window.sidebar.search.setFocus())
        self.scene_menu.addSeparator()

    def add_window_menu(self) -> None:
        window = self._window
        menu = window.menuBar().addMenu("Wi&ndow")
        themes = QActionGroup(menu)
        for name in ("system", "light", "dark"):
            on = window.preferences["theme"] == name
            themes.addAction(toggle(menu, f"{name.title()} theme", (), on, partial(self._choose_theme, name)))
        menu.addSeparator()
        command(menu, "Shortcuts", ("?", "F1"), lambda: ShortcutSheet(window.menuBar(), window).open())

    def button_rows(self) -> tuple[QLayout, QLayout]:
        buttons = [tool_button(action, with_text=True) for action in self._buttons]
        for made in buttons:
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return row(*buttons[:2]), row(*buttons[2:])

    def open_workspace(self, folder: Path, remember: bool = True) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._window.open_workspace(folder, remember)
        except (PumpireError, OSError) as error:
            tell(self._window, "Open a workspace", explain(error))

    def use_proposed_workspace(self) -> None:
        self.open_workspace(proposed_workspace())

    def choose_workspace(self) -> None:
        pick_folder(self._window, "Open a workspace", self.open_workspace, self._window.workspace or Path.home())

    def demo(self, folder: Path | None = None) -> None:
        from pumpire_studio import demo

        make = partial(demo.make_demo, folder or demo.default_folder())
        run_with_dialog(self._window, "Making the demo", make, partial(self.open_workspace, remember=False))

    def record(self) -> None:
        from pumpire_studio.gui.record.dialog import RecordDialog

        if workspace := self._require_workspace():
            dialog = RecordDialog(workspace, self._window)
            dialog.recorded.connect(self._window.show_scene)
            _open_once(dialog)

    def import_sources(self, sources: Sequence[Path] = ()) -> None:
        from pumpire_studio.gui.transfer.import_dialog import ImportDialog

        if workspace := self._require_workspace():
            dialog = ImportDialog(workspace, self._window, list(sources))
            dialog.imported.connect(self._window.show_scene)
            _open_once(dialog)

    def export(self) -> None:
        from pumpire_studio.gui.transfer.export_dialog import ExportDialog

        if fault := self._window.save_pending():
            tell(self._window, "Export", f"{fault}\n\nA release is made from what is saved, so mend that first.")
        elif workspace := self._require_workspace():
            dialog = ExportDialog(workspace, self._window.preferences, self._window)
            dialog.exported.connect(self._score)
            _open_once(dialog)

    @cached_property
    def scores(self) -> "ScoresPage":
        from pumpire_studio.gui.scores.page import ScoresPage

        page = ScoresPage(self._window)
        page.frame_requested.connect(self._show_frame)
        self._window.pages.addWidget(page)
        return page

    def _score(self, release: Path) -> None:
        self._window.show_page(self.scores)
        self.scores.open_release(release)

    def _show_frame(self, scene: str, frame: int) -> None:
        window = self._window
        if not window.workspace or not is_scene(window.workspace / scene):
            tell(window, "Open the frame", f"This workspace has no scene “{scene}”. Import the release to correct it.")
            return
        window.show_scene(window.workspace / scene)
        if window.session.folder == (window.workspace / scene).resolve():
            window.session.go_to(frame)
            window.page.show_view(window.page.frame_view)

    def _require_workspace(self) -> Path | None:
        if not self._window.workspace:
            tell(self._window, "Pumpire Studio", "Choose a workspace first.")
        return self._window.workspace

    def _choose_theme(self, name: str, on: bool) -> None:
        self._window.preferences["theme"] = name
        if isinstance(app := QApplication.instance(), QApplication):
            apply_theme(app, name)


def _open_once(dialog: QDialog) -> None:
    dialog.finished.connect(lambda: stop_tasks(dialog))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
