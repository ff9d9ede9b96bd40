"""The open scene's page: its views, and the commands that switch between them."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QMenuBar, QPushButton, QStackedWidget, QWidget

from pumpire_studio.core.camera import Point
from pumpire_studio.gui.annotate.approving import Approving
from pumpire_studio.gui.annotate.audit_dialog import AuditDialog
from pumpire_studio.gui.annotate.hint_bar import Guidance
from pumpire_studio.gui.annotate.inspector.panel import Inspector
from pumpire_studio.gui.annotate.labelling import Labelling
from pumpire_studio.gui.annotate.navigation import Navigation
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.annotate.stickers_dialog import StickersDialog
from pumpire_studio.gui.annotate.tracker_picker import TrackerPicker
from pumpire_studio.gui.annotate.views.contact_sheet import ContactSheet
from pumpire_studio.gui.annotate.views.frame_view import FrameView
from pumpire_studio.gui.annotate.views.timeline import Timeline
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, clear_layout, column, plain_label, row, tool_button
from pumpire_studio.gui.widgets.menus import command, toggle
from pumpire_studio.review.approval import withdraw
from pumpire_studio.review.overview import status_of
from pumpire_studio.review.propagation import awaiting_click
from pumpire_studio.scenes.choice import eligible_frames


class ScenePage(QWidget):
    def __init__(self, session: Session, bar: QMenuBar) -> None:
        super().__init__()
        self._session = session
        self._awaits_clicks = False
        self.frame_view, self.sheet, self.timeline = FrameView(session), ContactSheet(session), Timeline(session)
        self.guidance, self.inspector = Guidance(session), Inspector(session)
        self.approving, self.tracker_picker = Approving(session, self), TrackerPicker(session.preferences)
        self.views = QStackedWidget()
        self.views.addWidget(self.frame_view)
        self.views.addWidget(self.sheet)
        (policy := self.views.sizePolicy()).setRetainSizeWhenHidden(True)
        self.views.setSizePolicy(policy)
        self.title, self._simulated, self.place = ElidedLabel("title"), plain_label("simulated", "muted"), plain_label()
        self._sticker_row = row(spacing=4)
        self._sticker_buttons: dict[str, QPushButton] = {}
        self._add_commands(bar)
        self._lay_out()
        session.frame_wanted.connect(partial(self.show_view, self.frame_view))
        self.inspector.approval_wanted.connect(self.approving.request)
        self.inspector.tape_entered.connect(self.focus_view)
        session.opened.connect(self._start)
        session.closing.connect(self._remember_place)
        session.edited.connect(self._refresh)
        session.moved.connect(self._show_place)
        session.labelled.connect(partial(self.show_view, self.sheet))

    def _add_commands(self, bar: QMenuBar) -> None:
        session = self._session
        self.menus = edit, view, frames, labels = [
            bar.addMenu(name) for name in ("&Edit", "&View", "F&rames", "&Labels")
        ]
        self._undo = command(edit, "Undo", ("Ctrl+Z",), session.undo, "undo")
        self._redo = command(edit, "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), session.redo, "redo")
        command(edit, "Cancel", ("Esc",), self._cancel)
        edit.addSeparator()
        command(edit, "Type the tape length", ("L",), self.inspector.focus_tape)
        command(edit, "Stickers and pairs…", ("Ctrl+K",), lambda: StickersDialog(session, self).open())
        command(edit, "Audit the labels…", ("Ctrl+U",), self._audit)
        command(edit, "Approve and go on", ("G", "Ctrl+Return"), self.approving.request)
        command(edit, "Withdraw approval", ("Shift+G",), partial(session.apply, "Withdraw approval", withdraw))

        self._frame_shown = toggle(view, "Frame", ("F",), True, lambda _: self.show_view(self.frame_view), "frame")
        self._sheet_shown = toggle(view, "Contact sheet", ("C",), False, lambda _: self.show_view(self.sheet), "sheet")
        self._sheet_shown.setIconText("Sheet")
        command(view, "Crop above", ("Up",), partial(self._step_rows, -1)).setAutoRepeat(True)
        command(view, "Crop below", ("Down",), partial(self._step_rows, 1)).setAutoRepeat(True)
        view.addSeparator()
        command(view, "Zoom in", ("+", "="), partial(self.frame_view.zoom, 2))
        command(view, "Zoom out", ("-",), partial(self.frame_view.zoom, 0.5))
        command(view, "Fit", ("R",), self.frame_view.fit)
        self.depth_overlay = toggle(view, "Depth overlay", ("Z",), False, self.frame_view.show_depth, "depth")
        for text, key, preference in (("Zoom follows the sticker", "Shift+F", "follow"), ("Loupe", "M", "loupe")):
            toggle(view, text, (key,), session.preferences[preference], partial(self._prefer, preference))

        self.navigation = Navigation(session, frames)
        self.labelling = Labelling(session, labels, self._view_centre)
        command(labels, "Set up CoTracker3…", (), self.tracker_picker.set_up_cotracker)

    def _lay_out(self) -> None:
        views = row(tool_button(self._frame_shown, True), tool_button(self._sheet_shown, True), spacing=4)
        aids = (self._undo, self._redo, self.depth_overlay, self.labelling.snap)
        tools = row(*(tool_button(action, flat=True) for action in aids), spacing=2)
        tracking = row(self.tracker_picker, tool_button(self.labelling.track, True), spacing=4)
        self.place.setProperty("role", "muted")
        self.place.setFixedWidth(self.fontMetrics().horizontalAdvance("Frame 0000 · not chosen") + 4)
        self.place.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        play = tool_button(self.navigation.play, flat=True)
        header, footer = QFrame(), QFrame()
        header.setLayout(row(self.title, self._simulated, None, views, tools, tracking, spacing=8, margins=(12, 8)))
        footer.setLayout(row(play, self._sticker_row, self.timeline, self.place, spacing=8, margins=(12, 6)))
        for strip in (header, footer):
            strip.setProperty("role", "panel")
        middle = column(header, self.guidance, self.views, footer, spacing=0)
        middle.setStretch(2, 1)
        self.setLayout(row(middle, self.inspector, spacing=1))

    def show_view(self, view: QWidget) -> None:
        typing = self.inspector.isAncestorOf(self.window().focusWidget() or self)
        self.views.setCurrentWidget(view)
        self._frame_shown.setChecked(view is self.frame_view)
        self._sheet_shown.setChecked(view is self.sheet)
        if not typing:
            view.setFocus()

    def _remember_place(self) -> None:
        session, on_sheet = self._session, self.views.currentWidget() is self.sheet
        session.preferences[self._place_key()] = [str(session.frame), session.sticker, "sheet" if on_sheet else "frame"]

    def _place_key(self) -> str:
        return f"places/{self._session.recording.info.recording_id}"

    def _start(self) -> None:
        session = self._session
        self.title.setText(session.editor.scene.name)
        self._simulated.setVisible(session.recording.info.device.simulated)
        self._awaits_clicks = bool(awaiting_click(session.annotation))
        view = "frame" if status_of(session.annotation) in ("needs clicks", "needs tracking") else "sheet"
        if place := session.preferences[self._place_key()]:
            frame, sticker, view = place
            session.go_to(int(frame), None if self._awaits_clicks else sticker)
        self.show_view(self.sheet if view == "sheet" else self.frame_view)
        self.focus_view()

    def _refresh(self) -> None:
        session, annotation, editor = self._session, self._session.annotation, self._session.editor
        for verb, action, steps in (("Undo", self._undo, editor.undoable), ("Redo", self._redo, editor.redoable)):
            action.setEnabled(bool(steps))
            action.setText(f"{verb}: {steps[-1].name}".replace("&", "&&") if steps else verb)
        if tuple(self._sticker_buttons) != annotation.stickers:
            self._build_sticker_buttons()
        self._show_place()
        awaited, self._awaits_clicks = self._awaits_clicks, bool(awaiting_click(annotation))
        clicked_last = awaited and not self._awaits_clicks and not session.is_nudging
        if clicked_last and any(pair.length_m is None for pair in annotation.pairs):
            self.inspector.focus_tape()
        elif self._awaits_clicks and not awaited:
            self.show_view(self.frame_view)
            self.focus_view()

    def _build_sticker_buttons(self) -> None:
        clear_layout(self._sticker_row)
        self._sticker_buttons = {}
        for index, name in enumerate(self._session.annotation.stickers):
            text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 36).replace("&", "&&")
            chip = button(text, partial(self.labelling.choose, index))
            chip.setProperty("role", "chip")
            chip.setFixedWidth(self.fontMetrics().horizontalAdvance(text) + 18)
            chip.setCheckable(True)
            chip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            chip.setToolTip(f"The sticker that a click places ({index + 1})")
            self._sticker_row.addWidget(chip)
            self._sticker_buttons[name] = chip

    def _show_place(self) -> None:
        frame, annotation = self._session.frame, self._session.annotation
        for name, chip in self._sticker_buttons.items():
            chip.setChecked(name == self._session.sticker)
        if frame in annotation.chosen:
            standing = f"{annotation.chosen.index(frame) + 1} of {len(annotation.chosen)}"
        elif frame in annotation.excluded:
            standing = "excluded"
        else:
            standing = "not chosen" if eligible_frames(annotation, [frame]) else "trimmed"
        self.place.setText(f"Frame {frame} · {standing}")

    def focus_view(self) -> None:
        (self.sheet if self._sheet_shown.isChecked() else self.frame_view).setFocus()

    def focus_work(self) -> None:
        """Where the next keys belong: a length typed at the frame would be taken for commands."""
        if status_of(self._session.annotation) == "needs length":
            self.inspector.focus_tape()
        else:
            self.focus_view()

    def _view_centre(self) -> Point | None:
        return self.frame_view.viewport.centre if self.frame_view.isVisible() else None

    def _prefer(self, preference: str, on: bool) -> None:
        self._session.preferences[preference] = on
        self.frame_view.update()

    def _step_rows(self, rows: int) -> None:
        session = self._session
        if self.views.currentWidget() is self.sheet and (tile := self.sheet.tile_beside(rows)):
            session.go_to(tile.frame, tile.sticker)

    def _cancel(self) -> None:
        if typed := [tape for tape in self.inspector.tapes if tape.text.hasFocus()]:
            typed[0].discard()
        else:
            self.frame_view.abandon_drag()
            self.sheet.abandon_drag()
            self._session.tracking.cancel()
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
