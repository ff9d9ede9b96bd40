"""Small widgets that every view shares. Users' text is never read as markup."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMessageBox, QPushButton, QWidget


def plain_label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` picks a style from the theme: title, heading, muted, good, warning or error."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setProperty("role", role)
    label.setWordWrap(wrap)
    return label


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
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, message, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def confirm(parent: QWidget, title: str, question: str, verb: str, agreed: Callable[[], object]) -> QMessageBox:
    box = tell(parent, title, question)
    box.setStandardButtons(QMessageBox.StandardButton.Cancel)
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: agreed())
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    return box
