"""Small widgets that every view shares. Users' text is never read as markup."""

import html
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAction, QDropEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from pumpire_studio.core.errors import PumpireError, explain


def plain_label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` picks a style from the theme: title, heading, muted, good, warning or error."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setProperty("role", role)
    label.setWordWrap(wrap)
    return label


def plain_tip(text: str) -> str:
    """Qt reads a tool tip as markup whenever it looks like some."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text.strip())}</p>" if text.strip() else ""


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def button(text: str, pressed: Callable[[], object], primary: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", "primary" if primary else "")
    made.clicked.connect(lambda: pressed())
    return made


def tell(parent: QWidget | None, title: str, message: str) -> QMessageBox:
    """Show a message without blocking the caller."""
    box = _message_box(parent, title, message, QMessageBox.StandardButton.Ok)
    box.open()
    return box


def confirm(parent: QWidget, title: str, question: str, verb: str, agreed: Callable[[], object]) -> None:
    box = _message_box(parent, title, question, QMessageBox.StandardButton.Cancel)
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: agreed())
    box.open()  # last: once shown, Qt holds on to the button that Esc presses


def _message_box(parent: QWidget | None, title: str, text: str, default: QMessageBox.StandardButton) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, default, parent)
    box.setDefaultButton(default)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def tool_button(action: QAction, with_text: bool = False, flat: bool = False) -> QToolButton:
    """Takes no focus, so the keys go on working on the frame; the action is in a menu for the keyboard."""
    made = QToolButton()
    made.setDefaultAction(action)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setIconSize(QSize(18, 18))
    made.setProperty("role", "flat" if flat else "")
    if with_text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def row(*parts: QWidget | QLayout | None, spacing: int = 6, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    """None is a stretch."""
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: QWidget | QLayout | None, spacing: int = 6, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def _filled(
    box: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], spacing: int, margins: tuple[int, int]
) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins, *margins)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def clear_layout(box: QLayout) -> None:
    while item := box.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


class _OwnKeys(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Up, Qt.Key.Key_Down))
        return False


def reach_by_tab(control: QWidget) -> None:
    """A click leaves the keys with the frame. Once tabbed to, the control gets Space, Up and Down before any menu."""
    control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    control.installEventFilter(_OwnKeys(control))


def chip(text: str, pressed: Callable[[], object]) -> QPushButton:
    made = button(text, pressed)
    made.setProperty("role", "chip")
    made.setCheckable(True)
    reach_by_tab(made)
    return made


class ElidedLabel(QLabel):
    """One line that gives way to its neighbours, however long a user's name for something is."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
            painter.drawText(self.contentsRect(), Qt.AlignmentFlag.AlignVCenter, text)


class TextPrompt(QDialog):
    """Asks for one line. While `use` raises a PumpireError, the prompt stays open and shows why."""

    def __init__(
        self, parent: QWidget, title: str, question: str, verb: str, use: Callable[[str], object], text: str = ""
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self._use = use
        self.field = QLineEdit(text)
        self.field.selectAll()
        self.fault = plain_label(role="error", wrap=True)
        go = button(verb, self.accept, primary=True)
        buttons = row(None, button("Cancel", self.reject), go)
        parts = (plain_label(question, wrap=True), self.field, self.fault, buttons)
        self.setLayout(column(*parts, spacing=8, margins=(18, 16)))
        go.setDefault(True)
        self.open()

    def accept(self) -> None:
        try:
            self._use(self.field.text())
        except (PumpireError, OSError) as error:
            self.fault.setText(explain(error))
            self.resize(self.width(), self.heightForWidth(self.width()))
        else:
            super().accept()
