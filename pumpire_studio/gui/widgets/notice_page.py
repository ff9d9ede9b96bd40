"""What fills the window while no scene is open: it always says what to do next."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from pumpire_studio.gui.widgets.controls import button, clear_layout, column, plain_label, row
from pumpire_studio.gui.widgets.theme import icon


class NoticePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(icon("app").pixmap(72, 72))
        self.title, self.text = plain_label(role="title"), plain_label(role="muted", wrap=True)
        self.text.setFixedWidth(460)
        self.buttons: dict[str, QPushButton] = {}
        self._button_row = row(spacing=8)
        for label in (logo, self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        parts = (logo, self.title, row(None, self.text, None), row(None, self._button_row, None))
        self.setLayout(column(None, *parts, None, spacing=16))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def say(self, title: str, text: str, choices: Mapping[str, Callable[[], object]]) -> None:
        """The first choice is the one that we propose."""
        self.title.setText(title)
        self.text.setText(text)
        clear_layout(self._button_row)
        self.buttons = {name: button(name, run, primary=not index) for index, (name, run) in enumerate(choices.items())}
        for made in self.buttons.values():
            self._button_row.addWidget(made)
