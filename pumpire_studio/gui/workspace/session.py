"""The open workspace as the views share it: its scenes, the one that is selected, and that one's session."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.workspace.listing import Listing
from pumpire_studio.review.overview import summarise
from pumpire_studio.scenes.scene import is_scene, is_unfinished
from pumpire_studio.scenes.workspace import scene_folders


class WorkspaceSession(QObject):
    opened = Signal()
    scene_selected = Signal()
    """A scene, or none, was asked for. It is open now unless it is unfinished or `fault` says why not."""
    scene_reopened = Signal()
    scene_kept = Signal()
    """Another was asked for, but leaving this one would lose an edit."""
    discard_wanted = Signal(str, object)
    """Why the open scene cannot be saved, and what to call if the person lets the edit go."""

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self.preferences = preferences
        self.folder: Path | None = None
        self.is_demo = False
        self.selected: Path | None = None
        self.fault: PumpireError | OSError | None = None
        self.scene, self.listing = Session(preferences, self), Listing(self)
        self._summarise_soon = QTimer(self, singleShot=True, interval=50)
        self._summarise_soon.timeout.connect(self._summarise_open_scene)
        self.scene.settled.connect(self._summarise_soon.start)
        self.scene.assessed.connect(self._summarise_soon.start)
        self.scene.closing.connect(self._summarise_open_scene)

    def open(self, folder: Path, is_demo: bool = False) -> None:
        """A scene's folder stands for the workspace around it."""
        folder = folder.resolve()
        workspace = folder.parent if is_scene(folder) else folder
        scenes = scene_folders(workspace)
        if not self.leave_scene(then=partial(self.open, folder, is_demo)):
            return
        self.folder, self.is_demo = workspace, is_demo
        if not is_demo:
            self.preferences.remember_workspace(workspace)
        self.opened.emit()
        wanted = (folder, Path(self.preferences["scene"] or "."), *scenes)
        self.select(next((scene for scene in wanted if scene in scenes), None))

    def select(self, folder: Path | None) -> None:
        folder = folder and folder.resolve()
        if not folder or folder != self.scene.folder:
            if not self.leave_scene(then=partial(self.select, folder)):
                return
            self.selected, self.fault = folder, None
            if folder and not is_unfinished(folder):
                self._open_scene(folder)
        if self.folder:
            self.listing.read(self.folder)
        self.scene_selected.emit()

    def reopen(self, folder: Path) -> None:
        """For a scene whose files were replaced, which its open session would not notice."""
        if self.leave_scene(then=partial(self.select, folder)):
            self.select(folder)
            self.catch_up()

    def step(self, way: int) -> None:
        if scenes := self.listing.following(self.selected, way):
            self.select(scenes[0])

    def select_next_work(self) -> None:
        following = self.listing.following(self.selected)
        if folder := next((folder for folder in following if self.listing.needs_work(folder)), None):
            self.select(folder)
        else:
            done = "Approved. No other scene in the list needs work; Export makes the release."
            self.scene.announced.emit(done, "good")

    def is_saved(self, then: Callable[[], object]) -> bool:
        """Save the open scene. If that fails and the person lets the edit go, the scene closes and `then` follows."""
        if fault := self.scene.save_pending():
            self.scene_kept.emit()
            self.discard_wanted.emit(fault, partial(self._discard, then))
        return not fault

    def leave_scene(self, then: Callable[[], object]) -> bool:
        if saved := self.is_saved(then):
            self.scene.close()
        return saved

    def let_go(self) -> bool:
        """Close every scene's files, unless that would lose an edit, until `take_up` or `select`."""
        if left := self.leave_scene(then=self.take_up):
            self.listing.pause()
        return left

    def take_up(self) -> None:
        """Open the selected scene again, in the background of whatever the window shows."""
        if self.selected and not self.fault and not is_unfinished(self.selected):
            self._open_scene(self.selected)
        self.catch_up()
        self.scene_reopened.emit()

    def catch_up(self) -> None:
        """Take in what a command or another program has done meanwhile."""
        if self.folder:
            self.listing.read(self.folder, afresh=True)
        if self.scene.is_open:
            self.scene.sync()
            if not self.scene.assessing.busy:
                self.scene.reassess()  # a sync tool may have left a second annotation

    def _discard(self, then: Callable[[], object]) -> None:
        self.scene.close()
        then()

    def _open_scene(self, folder: Path) -> None:
        try:
            self.scene.open(folder)
        except (PumpireError, OSError) as error:
            self.fault = error
        else:
            self.preferences["scene"] = str(folder)

    def _summarise_open_scene(self) -> None:
        if folder := self.scene.folder:
            with suppress(PumpireError, OSError):  # a scene that was moved away is reported when it is saved
                self.listing.update(summarise(folder, self.scene.recording, self.scene.annotation))
