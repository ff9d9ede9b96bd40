"""The window: a workspace's scenes on the left, and the open one beside them."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from pumpire_studio.gui.annotate.scene_page import ScenePage
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.controls import confirm, dropped_paths, row
from pumpire_studio.gui.widgets.menus import command, toggle
from pumpire_studio.gui.widgets.tasks import stop_tasks
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.gui.workspace.commands import WorkspaceCommands
from pumpire_studio.gui.workspace.help import add_help_menu, add_window_menu
from pumpire_studio.gui.workspace.notices import Notices
from pumpire_studio.gui.workspace.scene_files import SceneFiles
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.gui.workspace.sidebar import Sidebar
from pumpire_studio.gui.workspace.table_page import TablePage

_ROOM_FOR_A_TITLE_BAR = QSize(16, 56)


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences, bar = preferences, self.menuBar()
        self.workspace = workspace = WorkspaceSession(preferences, self)
        self.session = workspace.scene
        self.commands = WorkspaceCommands(workspace, bar.addMenu("&Workspace"), self)
        self._add_scene_menu()
        self.page, self.notice = ScenePage(self.session, bar), Notices(workspace, self.commands, self.files)
        self.table = TablePage(workspace, self.files)
        add_window_menu(bar, preferences, self.sidebar)
        add_help_menu(bar)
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
        workspace.scene_selected.connect(self._show_selected)
        workspace.discard_wanted.connect(self._ask_to_discard)
        workspace.scene_reopened.connect(lambda: self._show_table(self._table_shown.isChecked()))
        self.session.closing.connect(self._hide_scene)
        self.table.export_wanted.connect(self.commands.export)
        self.commands.page_wanted.connect(self.show_page)
        self.page.approving.approved.connect(workspace.select_next_work)
        self.page.inspector.checks.remedies |= {
            "conflict": ("Compare and choose…", self.files.on_selected(self.files.resolve)),
            "damaged-frames": ("Delete the damaged frames…", self.files.on_selected(self.files.ask_to_drop_damaged)),
        }
        workspace.select(None)

    def show_page(self, page: QWidget) -> None:
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        self.pages.setCurrentWidget(page)
        for menu in self.page.menus:
            menu.menuAction().setEnabled(page is self.page)
        self._table_shown.setChecked(page is self.table)
        for action in self.files.commands:  # in the table, they would seem meant for its selection
            action.setEnabled(page is not self.table)
        folders = (self.session.folder if page is self.page else None, self.workspace.folder)
        self.setWindowTitle(" – ".join([*(folder.name for folder in folders if folder), "Pumpire Studio"]))

    def _add_scene_menu(self) -> None:
        menu = self.menuBar().addMenu("&Scene")
        command(menu, "Next scene", ("PgDown",), lambda: self.workspace.step(1))
        command(menu, "Previous scene", ("PgUp",), lambda: self.workspace.step(-1))
        self._table_shown = toggle(menu, "Table of scenes", ("Ctrl+T",), False, self._show_table, "table")
        self._table_shown.setIconText("Table")
        self.sidebar = Sidebar(self.workspace, self.commands, self._table_shown)
        command(menu, "Search", ("Ctrl+F",), self.sidebar.start_search)
        menu.addSeparator()
        self.files = SceneFiles(self.workspace, menu, self)
        self.sidebar.scenes.addActions(self.files.commands)
        self.sidebar.scenes.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def _show_selected(self) -> None:
        if self.session.is_open:
            self.show_page(self.page)
            self.page.focus_work()
        else:
            self.show_page(self.notice)

    def _hide_scene(self) -> None:
        if self.pages.currentWidget() is self.page:
            self.show_page(self.notice)

    def _show_table(self, shown: bool) -> None:
        if shown and self.workspace.folder:
            self.show_page(self.table)
            self.table.setFocus()
        else:
            self._show_selected()

    def _ask_to_discard(self, fault: str, discard: Callable[[], object]) -> None:
        confirm(self, "Not saved", f"{fault}\n\nLeaving this scene now loses what is not saved.", "Discard it", discard)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            if self.isActiveWindow():
                self.workspace.catch_up()
            else:
                self.session.finish_nudge()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.commands.take_dropped(dropped_paths(event))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.leave_scene(then=self.close):
            stop_tasks(self)
            self.preferences["geometry"] = self.saveGeometry()
        else:
            event.ignore()
