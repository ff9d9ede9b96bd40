"""What is done to scenes' files. Renaming, trashing and freeing disk close them first, as Windows demands."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QFile, QObject
from PySide6.QtWidgets import QMenu, QWidget

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import Progress
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.gui.widgets.controls import TextPrompt, confirm, tell
from pumpire_studio.gui.widgets.file_pickers import show_folder
from pumpire_studio.gui.widgets.menus import command
from pumpire_studio.gui.widgets.waiting import open_once, run_with_dialog
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.gui.workspace.versions_dialog import VersionsDialog
from pumpire_studio.review.actions import Batch, free_disk, tag_scenes
from pumpire_studio.review.overview import format_size, read_summary
from pumpire_studio.scenes.housekeeping import check_rename, drop_damaged_frames, rename_scene
from pumpire_studio.scenes.recording import FRAMES_FILE
from pumpire_studio.scenes.scene import conflict_copies

_DROP = "Drop unchosen frames"
_ONLY_APPROVED = "Frames are dropped only from approved scenes that still have some, and are not flagged to look again."
_FAULTS_TOLD = 5


class SceneFiles(QObject):
    def __init__(self, workspace: WorkspaceSession, menu: QMenu, window: QWidget) -> None:
        super().__init__(window)
        self._workspace, self._window = workspace, window
        self.commands = [
            command(menu, "Rename the scene…", ("F2",), self.on_selected(self._ask_name)),
            command(menu, "Show its folder", (), self.on_selected(partial(show_folder, window))),
            command(menu, "Earlier versions…", (), self.on_selected(self.show_versions)),
            command(menu, "Resolve a conflict…", (), self.on_selected(self.resolve)),
            command(menu, "Drop its unchosen frames…", (), self.on_selected(lambda folder: self.ask_to_drop([folder]))),
            command(menu, "Move it to the trash…", ("Ctrl+Del",), self.on_selected(self._ask_to_trash)),
        ]

    def on_selected(self, action: Callable[[Path], object]) -> Callable[[], object]:
        return lambda: self._workspace.selected and action(self._workspace.selected)

    def _ask_name(self, folder: Path) -> None:
        TextPrompt(
            self._window, "Rename", "The scene's new name:", "Rename", partial(self._rename, folder), folder.name
        )

    def _rename(self, folder: Path, name: str) -> None:
        check_rename(folder, name)
        if not self._workspace.let_go():
            raise PumpireError("The scene has an edit that is not saved yet.")
        try:
            folder = rename_scene(folder, name)
        finally:
            self._workspace.select(folder)

    def _ask_to_trash(self, folder: Path) -> None:
        question = f"Move “{folder.name}”, with its frames and labels, to the trash?"
        confirm(self._window, "Move to the trash", question, "Move to the trash", partial(self._trash, folder))

    def _trash(self, folder: Path) -> None:
        if self._workspace.let_go():
            user_data_path().mkdir(parents=True, exist_ok=True)  # holds the trash, and Qt does not make it
            file = QFile(folder)
            if not file.moveToTrash():
                tell(self._window, "Move to the trash", f"The scene stays where it is: {file.errorString()}.")
            beside = self._workspace.listing.following(folder)
            self._workspace.select(next((kept for kept in (folder, *beside) if kept.exists()), None))

    def ask_to_drop(self, folders: Sequence[Path]) -> None:
        self._workspace.scene.save_pending()
        approved = [scene for scene in map(read_summary, folders) if scene.status == "approved"]
        if not (spare := [scene for scene in approved if scene.spare_bytes and not scene.look_again]):
            tell(self._window, _DROP, "There is nothing to free. " + _ONLY_APPROVED)
            return
        whose = f"“{spare[0].folder.name}”" if len(spare) == 1 else f"{len(spare):,} scenes"
        size, kept = format_size(sum(scene.spare_bytes for scene in spare)), len(folders) - len(spare)
        question = (
            f"Delete the unchosen frames of {whose} for good, to free {size}?\n\n"
            "No other frame can be swapped in afterwards, and this cannot be undone."
        ) + f"\n\n{counted_noun(kept, 'scene')} will stay as before. {_ONLY_APPROVED}" * bool(kept)
        drop = partial(self._rewrite, partial(free_disk, [s.folder for s in spare]), partial(self._report, _DROP))
        confirm(self._window, _DROP, question, "Delete the frames", drop)

    def tag(self, folders: Sequence[Path], word: str, on: bool) -> None:
        tag = partial(tag_scenes, folders, [word] if on else [], [] if on else [word])
        run_with_dialog(self._window, "Tag", tag, partial(self._report, "Tag")).ended.connect(self._workspace.catch_up)

    def ask_to_drop_damaged(self, folder: Path) -> None:
        question = (
            f"If there is a sound copy of “{folder.name}”, put its {FRAMES_FILE} in place of this one instead.\n\n"
            "Otherwise, delete the damaged frames for good? Others are chosen in their place."
        )
        drop = partial(self._rewrite, partial(drop_damaged_frames, folder), lambda _: None)
        confirm(self._window, "Damaged frames", question, "Delete the damaged frames", drop)

    def _rewrite[Result](self, work: Callable[[Progress], Result], done: Callable[[Result], object]) -> None:
        if self._workspace.let_go():
            run_with_dialog(self._window, "Dropping frames", work, done).ended.connect(self._workspace.take_up)

    def _report(self, title: str, batch: Batch) -> None:
        if faults := [f"{folder.name}: {fault}" for folder, fault in batch.failed.items()]:
            summary = f"{len(faults):,} of {counted_noun(len(faults) + len(batch.done), 'scene')} could not be changed."
            tell(self._window, title, "\n\n".join([summary, *faults[:_FAULTS_TOLD]]))

    def show_versions(self, folder: Path) -> None:
        if self._workspace.is_saved(then=partial(self.show_versions, folder)):
            open_once(VersionsDialog(self._workspace, folder, self._window))

    def resolve(self, folder: Path) -> None:
        from pumpire_studio.gui.transfer.conflict_dialog import ConflictDialog

        if not conflict_copies(folder):
            tell(self._window, "Resolve a conflict", f"“{folder.name}” has only one annotation.")
        elif self._workspace.is_saved(then=partial(self.resolve, folder)):
            dialog = ConflictDialog(folder, self._window)
            dialog.resolved.connect(self._workspace.reopen)
            open_once(dialog)
