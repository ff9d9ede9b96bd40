"""The open scene's page: its views, and the commands that switch between them."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLayout, QMenuBar, QStackedWidget, QWidget

from pumpire_studio.core.camera import Point
from pumpire_studio.gui.annotate.approving import Approving
from pumpire_studio.gui.annotate.audit_dialog import AuditDialog
from pumpire_studio.gui.annotate.footer import Footer
from pumpire_studio.gui.annotate.hint_bar import HintBar
from pumpire_studio.gui.annotate.inspector.panel import Inspector
from pumpire_studio.gui.annotate.labelling import Labelling
from pumpire_studio.gui.annotate.landmarks.commands import LandmarkCommands
from pumpire_studio.gui.annotate.landmarks.map_view import MapView
from pumpire_studio.gui.annotate.landmarks.state import SceneLandmarks
from pumpire_studio.gui.annotate.navigation import Navigation
from pumpire_studio.gui.annotate.privacy.commands import PrivacyCommands
from pumpire_studio.gui.annotate.privacy.sheet import FaceSheet
from pumpire_studio.gui.annotate.session import Session, View
from pumpire_studio.gui.annotate.stickers_dialog import StickersDialog
from pumpire_studio.gui.annotate.tracker_picker import TrackerPicker
from pumpire_studio.gui.annotate.views.contact_sheet import ContactSheet
from pumpire_studio.gui.annotate.views.frame_view import FrameView
from pumpire_studio.gui.widgets.controls import ElidedLabel, column, plain_label, row, tool_button
from pumpire_studio.gui.widgets.menus import command, toggle
from pumpire_studio.review.approval import withdraw
from pumpire_studio.review.overview import status_of
from pumpire_studio.review.propagation import awaiting_click

_LEAST_ROOM = QSize(400, 360)
_ROOM_FOR_EVERY_BUTTON, _ROOM_FOR_WORDS = 540, 800


class ScenePage(QWidget):
    def __init__(self, session: Session, bar: QMenuBar) -> None:
        super().__init__()
        self._session = session
        self._awaits_clicks = False
        self.frame_view, self.sheet = FrameView(session), ContactSheet(session)
        self.hint_bar, self.inspector, self.approving = HintBar(session), Inspector(session), Approving(session, self)
        self.landmarks = SceneLandmarks(session)
        self.map = MapView(session, self.landmarks)
        self.views = QStackedWidget()
        self._views: dict[View, tuple[QWidget, QAction]] = {}
        (policy := self.views.sizePolicy()).setRetainSizeWhenHidden(True)
        self.views.setSizePolicy(policy)
        self.menus = [bar.addMenu(name) for name in ("&Edit", "&View", "F&rames", "&Labels", "&Privacy")]
        self.privacy = PrivacyCommands(session, self.menus[4], self)
        self.faces = FaceSheet(session, self.privacy)
        self._add_edit_commands()
        self._add_view_commands()
        self.navigation = Navigation(session, self.menus[2])
        self.labelling = Labelling(session, self.menus[3], self._view_centre)
        self.tracker_picker = TrackerPicker(session.preferences, self.menus[3])
        self.footer = Footer(session, self.navigation.play, self.labelling.add_sticker)
        self._lay_out()
        for code in ("faces", "mask-unsure", "mask-covers-sticker"):
            self.inspector.checks.remedies[code] = ("Show in Faces", partial(self._show_faces, code))
        self.inspector.approval_wanted.connect(self.approving.request)
        self.inspector.finished_typing.connect(self.focus_view)
        session.opened.connect(self._start)
        session.closing.connect(self._remember_place)
        session.edited.connect(self._refresh)
        session.view_changed.connect(self._show_view)

    def _add_edit_commands(self) -> None:
        session, menu = self._session, self.menus[0]
        self._undo = command(menu, "Undo", ("Ctrl+Z",), session.undo, "undo")
        self._redo = command(menu, "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), session.redo, "redo")
        command(menu, "Cancel", ("Esc",), self._cancel)
        menu.addSeparator()
        command(menu, "Type the tape length", ("L",), self.inspector.focus_tape)
        command(menu, "Write a note", ("Shift+N",), self.inspector.notes.start_typing)
        command(menu, "Flag to look again", ("Shift+L",), self.inspector.look_again.click)
        command(menu, "Stickers and pairs…", ("Ctrl+K",), lambda: StickersDialog(session, self).open())
        command(menu, "Audit the labels…", ("Ctrl+U",), self._audit)
        menu.addSeparator()
        command(menu, "Approve and go on", ("G", "Ctrl+Return"), self.approving.request)
        command(menu, "Withdraw approval", ("Shift+G",), partial(session.apply, "Withdraw approval", withdraw))

    def _add_view_commands(self) -> None:
        session, menu = self._session, self.menus[1]
        self._add_view("frame", self.frame_view, "Frame", "F")
        self._add_view("sheet", self.sheet, "Contact sheet", "C").setIconText("Sheet")
        self._add_view("faces", self.faces, "Faces and masks", "P").setIconText("Faces")
        self._add_view("map", self.map, "From above", "Shift+V").setIconText("Above")
        menu.addSeparator()
        command(menu, "Crop above", ("Up",), partial(self.sheet.step_rows, -1)).setAutoRepeat(True)
        command(menu, "Crop below", ("Down",), partial(self.sheet.step_rows, 1)).setAutoRepeat(True)
        command(menu, "Zoom in", ("+", "="), partial(session.zoom_wanted.emit, 2))
        command(menu, "Zoom out", ("-",), partial(session.zoom_wanted.emit, 0.5))
        command(menu, "Fit", ("R",), partial(session.zoom_wanted.emit, 0))
        menu.addSeparator()
        self.depth_overlay = toggle(menu, "Depth overlay", ("Z",), False, self.frame_view.show_depth, "depth")
        self.landmark_commands = LandmarkCommands(session, self.landmarks, menu)
        for text, key, preference in (("Zoom follows the sticker", "Shift+F", "follow"), ("Loupe", "M", "loupe")):
            toggle(menu, text, (key,), session.preferences[preference], partial(self._prefer, preference))

    def _add_view(self, view: View, widget: QWidget, title: str, key: str) -> QAction:
        action = toggle(self.menus[1], title, (key,), False, lambda _: self._session.show(view), view)
        self._views[view] = widget, action
        self.views.addWidget(widget)
        return action

    def _lay_out(self) -> None:
        self.title, self._simulated = ElidedLabel("title"), plain_label("simulated", "muted")
        self._switches = [tool_button(action) for _, action in self._views.values()]
        overlays = (self.depth_overlay, self.landmark_commands.overlay, self.landmark_commands.measure)
        self._extras = [tool_button(action, flat=True) for action in (self._undo, self._redo, self.labelling.track)]
        aids = [tool_button(action, flat=True) for action in (*overlays, self.labelling.snap)]
        tools = row(*self._extras[:2], *aids, self._extras[2], spacing=2)
        self._header = QFrame()
        self._header.setProperty("role", "panel")
        parts = (self.title, self._simulated, None, row(*self._switches, spacing=3), tools)
        self._header.setLayout(box := row(*parts, spacing=8, margins=(12, 8)))
        # Words and buttons come and go with the room for them, and so must not hold the window open.
        box.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self._header.setMinimumSize(_LEAST_ROOM.width(), 46)
        self.views.setMinimumSize(_LEAST_ROOM)
        middle = column(self._header, self.hint_bar, self.views, self.footer, spacing=0)
        middle.setStretch(2, 1)
        self.setLayout(row(middle, self.inspector, spacing=1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def _fit_header(self) -> None:
        roomy, style = self._header.width() >= _ROOM_FOR_WORDS, Qt.ToolButtonStyle
        for made in self._switches:
            made.setToolButtonStyle(style.ToolButtonTextBesideIcon if roomy else style.ToolButtonIconOnly)
        for made in self._extras:
            made.setVisible(self._header.width() >= _ROOM_FOR_EVERY_BUTTON)
        self._simulated.setVisible(roomy and self._session.is_open and self._session.recording.info.device.simulated)

    def _show_view(self) -> None:
        typing = self.inspector.isAncestorOf(self.window().focusWidget() or self)
        for view, (_, action) in self._views.items():
            action.setChecked(view == self._session.view)
        self.views.setCurrentWidget(self._views[self._session.view][0])
        if not typing:
            self.focus_view()

    def _remember_place(self) -> None:
        session = self._session
        session.preferences[session.memory_key("places")] = [str(session.frame), session.sticker, session.view]

    def _start(self) -> None:
        session = self._session
        self.title.setText(session.editor.scene.name)
        self._fit_header()
        self._awaits_clicks = bool(awaiting_click(session.annotation))
        view: View = "frame" if status_of(session.annotation) in ("needs clicks", "needs tracking") else "sheet"
        if place := session.preferences[session.memory_key("places")]:
            frame, sticker, view = place
            session.go_to(int(frame), None if self._awaits_clicks else sticker)
        session.show(view)
        self.focus_view()

    def _refresh(self) -> None:
        session, annotation, editor = self._session, self._session.annotation, self._session.editor
        for verb, action, steps in (("Undo", self._undo, editor.undoable), ("Redo", self._redo, editor.redoable)):
            action.setEnabled(bool(steps))
            action.setText(f"{verb}: {steps[-1].name}".replace("&", "&&") if steps else verb)
        awaited, self._awaits_clicks = self._awaits_clicks, bool(awaiting_click(annotation))
        clicked_last = awaited and not self._awaits_clicks and not session.is_nudging
        if clicked_last and any(pair.length_m is None for pair in annotation.pairs):
            self.inspector.focus_tape()
        elif self._awaits_clicks and not awaited:
            session.show("frame")
            self.focus_view()

    def focus_view(self) -> None:
        self._views[self._session.view][0].setFocus()

    def focus_work(self) -> None:
        """Where the next keys belong: a length typed at the frame would be taken for commands."""
        if status_of(self._session.annotation) == "needs length":
            self.inspector.focus_tape()
        else:
            self.focus_view()

    def _show_faces(self, code: str) -> None:
        self.inspector.checks.findings[code].clicked.emit()
        self._session.show("faces")

    def _view_centre(self) -> Point | None:
        return self.frame_view.viewport.centre if self.frame_view.isVisible() else None

    def _prefer(self, preference: str, on: bool) -> None:
        self._session.preferences[preference] = on
        self.frame_view.update()

    def _cancel(self) -> None:
        if not self.inspector.stop_typing():
            self._session.cancel()
        self.focus_view()

    def _audit(self) -> None:
        dialog = AuditDialog(self._session, self)
        self.views.hide()  # the audit is blind
        dialog.finished.connect(self.views.show)
        dialog.finished.connect(self.focus_view)
        dialog.open()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Control:
            self._session.finish_nudge()
