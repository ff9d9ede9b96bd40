"""The window: a workspace's scenes on the left, and the open one beside them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.gui.annotate.scene_page import ScenePage
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.preferences import Preferences, proposed_workspace
from pumpire_studio.gui.widgets.controls import confirm, dropped_paths, row, tell
from pumpire_studio.gui.widgets.notice_page import NoticePage
from pumpire_studio.gui.widgets.tasks import stop_tasks
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.gui.workspace.commands import WorkspaceCommands
from pumpire_studio.gui.workspace.scene_files import SceneFiles
from pumpire_studio.gui.workspace.sidebar import Sidebar
from pumpire_studio.review.overview import summarise
from pumpire_studio.scenes.scene import finish_recording, is_scene, is_unfinished
from pumpire_studio.scenes.workspace import scene_folders

_ROOM_FOR_A_TITLE_BAR = QSize(16, 56)


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences = preferences
        self.workspace: Path | None = None
        self.selected: Path | None = None
        """The scene that was asked for, even if it could not be opened."""
        self.session = Session(preferences, self)
        self.commands = WorkspaceCommands(self)
        self.page, self.notice = ScenePage(self.session, self.menuBar()), NoticePage()
        self.sidebar = Sidebar(*self.commands.button_rows())
        files = SceneFiles(self, self.commands.scene_menu)
        self.commands.add_window_menu()
        self.sidebar.scenes.addActions(files.commands)
        self.sidebar.scenes.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.notice)
        self.pages.addWidget(self.page)
        self.setCentralWidget(body := QWidget())
        body.setLayout(row(self.sidebar, self.pages, spacing=1))
        self.setWindowIcon(icon("app"))
        self.setAcceptDrops(True)
        self.resize(QSize(1440, 860).boundedTo(self.screen().availableSize() - _ROOM_FOR_A_TITLE_BAR))
        if geometry := preferences["geometry"]:
            self.restoreGeometry(geometry)
        self._summarise_soon = QTimer(self, singleShot=True, interval=50)
        self._summarise_soon.timeout.connect(self._summarise_open_scene)
        self.session.settled.connect(self._summarise_soon.start)
        self.sidebar.scene_chosen.connect(self.show_scene)
        self.page.approving.approved.connect(self._show_next_work)
        self.show_scene(None)

    def open_workspace(self, folder: Path, remember: bool = True) -> None:
        """A scene's folder stands for the workspace around it."""
        folder = folder.resolve()
        workspace = folder.parent if is_scene(folder) else folder
        scenes = scene_folders(workspace)
        if not self.leave_scene(then=partial(self.open_workspace, folder, remember)):
            return
        self.workspace = workspace
        if remember:
            self.preferences["workspace"] = str(workspace)
        self.sidebar.title.setText(workspace.name)
        wanted = (folder, Path(self.preferences["scene"] or "."), *scenes)
        self.show_scene(next((scene for scene in wanted if scene in scenes), None))

    def show_scene(self, folder: Path | None) -> None:
        folder = folder and folder.resolve()
        if folder and folder == self.session.folder:
            self.show_page(self.page)
            self.page.focus_view()
        elif self.leave_scene(then=partial(self.show_scene, folder)):
            self.selected = folder
            self._open_selected()
        self._list_scenes()

    def show_page(self, page: QWidget) -> None:
        self.pages.setCurrentWidget(page)
        for menu in self.page.menus:
            menu.menuAction().setEnabled(page is self.page)
        self.sidebar.setVisible(self.workspace is not None)
        names = [self.selected.name if page is self.page and self.selected else "", self.sidebar.title.text()]
        self.setWindowTitle(" – ".join(filter(None, [*names, "Pumpire Studio"])))

    def step_scene(self, way: int) -> None:
        if scenes := self.sidebar.following(self.selected, way):
            self.show_scene(scenes[0].folder)

    def _open_selected(self) -> None:
        commands = self.commands
        if self.selected and is_unfinished(self.selected):
            run_with_dialog(
                self,
                "Saving the recording",
                partial(finish_recording, self.selected),
                lambda _: self.show_scene(self.selected),
            )
            self._say("This recording is unfinished", "Its frames so far are safe. It opens once it has stopped.", {})
        elif self.selected:
            try:
                self.session.open(self.selected)
            except (PumpireError, OSError) as error:
                self._say("This scene cannot be opened", f"{explain(error)}\n\nIts files were left untouched.", {})
            else:
                self.preferences["scene"] = str(self.selected)
                self.show_page(self.page)
                self.page.focus_work()
        elif self.workspace:
            text = (
                "Put two stickers in a scene, measure between their centres with a tape, and record it with a "
                "RealSense camera. Or drop a recording, or a folder of colour and depth images, on this window."
            )
            choices = {"Record…": commands.record, "Import…": commands.import_sources, "Try the demo": commands.demo}
            self._say("Add a scene", text, choices)
        else:
            text = f"Your scenes live in one folder, the workspace. We propose\n{proposed_workspace()}"
            choices = {
                "Use this folder": commands.use_proposed_workspace,
                "Choose another…": commands.choose_workspace,
                "Try the demo": commands.demo,
            }
            self._say("Welcome to Pumpire Studio", text, choices)

    def _say(self, title: str, text: str, choices: Mapping[str, Callable[[], object]]) -> None:
        self.notice.say(title, text, choices)
        self.show_page(self.notice)

    def leave_scene(self, then: Callable[[], object] = lambda: None) -> bool:
        """Close the open scene, unless that would lose an edit. If the person lets the edit go, `then` follows."""
        if fault := self.save_pending():
            question = f"{fault}\n\nLeaving this scene now loses what is not saved."
            confirm(self, "Not saved", question, "Discard it", partial(self._close_scene, then))
        elif self.session.is_open:
            self._close_scene(lambda: None)
        return not fault

    def save_pending(self) -> str:
        """Save what is typed or unsaved. Gives the reason if the disk still differs from the window."""
        if not self.session.is_open:
            return ""
        if self.session.editor.has_unsaved:
            self.session.sync()
        return self.session.save_fault if self.page.inspector.commit() else "The tape's field holds no valid length."

    def _close_scene(self, then: Callable[[], object]) -> None:
        self._summarise_open_scene()
        self.page.remember_place()
        self.session.close()
        self._say("", "", {})
        then()

    def _list_scenes(self) -> None:
        if self.workspace:
            try:
                self.sidebar.scenes.show_folders(scene_folders(self.workspace))
            except (PumpireError, OSError) as error:
                self.sidebar.counts.setText(explain(error))
            self.sidebar.select(self.selected)

    def _summarise_open_scene(self) -> None:
        if folder := self.session.folder:
            self.sidebar.update_summary(summarise(folder, self.session.recording, self.session.annotation))

    def _show_next_work(self) -> None:
        for scene in self.sidebar.following(self.selected):
            if self.sidebar.scenes.summary_of(scene).needs_work:
                self.show_scene(scene.folder)
                return
        self.page.guidance.announce(
            "Approved. No other scene in the list needs work; Export makes the release.", "good"
        )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.workspace:
            if not self.isActiveWindow():
                self.session.finish_nudge()
            else:  # a command may have run while the person was away
                self._list_scenes()
                if self.session.is_open:
                    self.session.sync()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = dropped_paths(event)
        if len(paths) == 1 and is_scene(paths[0]):
            self.commands.open_workspace(paths[0])
        elif self.workspace:
            self.commands.import_sources(paths)
        else:
            tell(self, "Import", "Choose a workspace first: imported scenes go into it.")

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.leave_scene(then=self.close):
            stop_tasks(self)
            self.preferences["geometry"] = self.saveGeometry()
        else:
            event.ignore()
