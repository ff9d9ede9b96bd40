"""What the window says while no scene is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.gui.preferences import proposed_workspace
from pumpire_studio.gui.widgets.file_pickers import show_folder
from pumpire_studio.gui.widgets.notice_page import NoticePage
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.gui.workspace.commands import WorkspaceCommands
from pumpire_studio.gui.workspace.scene_files import SceneFiles
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.scenes.scene import LostAnnotation, finish_recording


class Notices(NoticePage):
    def __init__(self, workspace: WorkspaceSession, commands: WorkspaceCommands, files: SceneFiles) -> None:
        super().__init__()
        self._workspace, self._commands, self._files = workspace, commands, files
        workspace.scene_selected.connect(self._refresh)
        workspace.scene_reopened.connect(self._refresh)
        workspace.scene.closing.connect(partial(self.say, "", "", {}))

    def _refresh(self) -> None:
        workspace, commands = self._workspace, self._commands
        if workspace.scene.is_open:
            return
        if workspace.selected and workspace.fault:
            self._explain(workspace.selected, workspace.fault)
        elif workspace.selected:
            self._finish(workspace.selected)
        elif workspace.folder:
            text = (
                "Put two stickers in a scene, measure between their centres with a tape, and record it with a "
                "RealSense camera. Or drop a recording, or a folder of colour and depth images, on this window."
            )
            choices = {"Record…": commands.record, "Import…": commands.import_sources, "Try the demo": commands.demo}
            self.say("Add a scene", text, choices)
        else:
            text = f"Your scenes live in one folder, the workspace. We propose\n{proposed_workspace()}"
            choices = {
                "Use this folder": commands.use_proposed_workspace,
                "Choose another…": commands.choose_workspace,
                "Try the demo": commands.demo,
            }
            self.say("Welcome to Pumpire Studio", text, choices)

    def _explain(self, folder: Path, fault: PumpireError | OSError) -> None:
        remedies: dict[str, Callable[[], object]] = {}
        if isinstance(fault, LostAnnotation):
            remedies["Restore or start afresh…"] = partial(self._files.show_versions, folder)
        remedies["Show its folder"] = partial(show_folder, self, folder)
        remedies["Try again"] = partial(self._workspace.select, folder)
        self.say("This scene cannot be opened", f"{explain(fault)}\n\nIts files were left untouched.", remedies)

    def _finish(self, folder: Path) -> None:
        self.say("This recording is unfinished", "Its frames so far are safe. It opens once it has stopped.", {})
        finish = partial(finish_recording, folder)
        run_with_dialog(self.window(), "Saving the recording", finish, lambda _: self._workspace.select(folder))
