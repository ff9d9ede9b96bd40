"""A few buttons, of which one is down."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from pumpire_studio.gui.widgets.controls import row


class Choice(QWidget):
    changed = Signal()

    def __init__(self, titles: Mapping[str, str], chosen: str) -> None:
        super().__init__()
        self.buttons = {key: QPushButton(title) for key, title in titles.items()}
        group = QButtonGroup(self)
        for key, made in self.buttons.items():
            group.addButton(made)
            made.setCheckable(True)
            made.setChecked(key == chosen)
        group.buttonClicked.connect(self.changed)
        self.setLayout(row(*self.buttons.values(), spacing=2))

    @property
    def chosen(self) -> str:
        return next(key for key, made in self.buttons.items() if made.isChecked())
