"""Renaming a scene, trashing it, and freeing its disk. Each closes the scene first, as Windows demands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QFile, QLocale, QObject
from PySide6.QtWidgets import QMenu, QWidget

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.gui.widgets.controls import TextPrompt, confirm, tell
from pumpire_studio.gui.widgets.file_pickers import show_folder
from pumpire_studio.gui.widgets.menus import command
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.scenes.housekeeping import check_rename, drop_unchosen_frames, rename_scene


class SceneFiles(QObject):
    def __init__(self, workspace: WorkspaceSession, menu: QMenu, window: QWidget) -> None:
        super().__init__(window)
        self._workspace, self._window = workspace, window

        def on_selected(action: Callable[[Path], None]) -> None:
            if workspace.selected:
                action(workspace.selected)

        self.commands = [
            command(menu, "Rename the scene…", ("F2",), partial(on_selected, self._ask_name)),
            command(menu, "Show its folder", (), partial(on_selected, partial(show_folder, window))),
            command(menu, "Drop its unchosen frames…", (), partial(on_selected, self._ask_to_drop)),
            command(menu, "Move it to the trash…", ("Ctrl+Del",), partial(on_selected, self._ask_to_trash)),
        ]

    def _ask_name(self, folder: Path) -> None:
        TextPrompt(
            self._window, "Rename", "The scene's new name:", "Rename", partial(self._rename, folder), folder.name
        )

    def _rename(self, folder: Path, name: str) -> None:
        check_rename(folder, name)
        if not self._workspace.leave_scene():
            raise PumpireError("The scene has an edit that is not saved yet.")
        try:
            folder = rename_scene(folder, name)
        finally:
            self._workspace.select(folder)

    def _ask_to_trash(self, folder: Path) -> None:
        question = f"Move “{folder.name}”, with its frames and labels, to the trash?"
        confirm(self._window, "Move to the trash", question, "Move to the trash", partial(self._trash, folder))

    def _trash(self, folder: Path) -> None:
        if self._workspace.leave_scene():
            user_data_path().mkdir(parents=True, exist_ok=True)  # holds the trash, and Qt does not make it
            file = QFile(folder)
            if not file.moveToTrash():
                tell(self._window, "Move to the trash", f"The scene stays where it is: {file.errorString()}.")
            beside = self._workspace.listing.following(folder)
            self._workspace.select(next((kept for kept in (folder, *beside) if kept.exists()), None))

    def _ask_to_drop(self, folder: Path) -> None:
        session = self._workspace.scene
        if session.folder != folder or not session.annotation.approved:
            tell(self._window, "Drop frames", "Approve the scene first: until then, it may need its other frames.")
            return
        count, spare = len(session.recording.numbers), len(session.recording.numbers) - len(session.annotation.chosen)
        if not spare:
            tell(self._window, "Drop frames", "This scene holds only its chosen frames.")
            return
        size = QLocale().formattedDataSize(session.recording.path.stat().st_size * spare // count, 1)
        question = (
            f"Delete the {spare} unchosen frames of “{folder.name}” for good, to free {size}?\n\n"
            "No other frame can be swapped in afterwards, and this cannot be undone."
        )
        confirm(self._window, "Drop frames", question, "Delete the frames", partial(self._drop, folder))

    def _drop(self, folder: Path) -> None:
        if self._workspace.leave_scene():
            task = run_with_dialog(self._window, "Drop frames", partial(drop_unchosen_frames, folder), lambda _: None)
            task.ended.connect(lambda: self._workspace.select(folder))
