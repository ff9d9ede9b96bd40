"""Commands, each declared once for its menu, its keys, its button and the shortcut sheet."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QMenu, QMenuBar, QScrollArea, QWidget

from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, plain_label, row
from pumpire_studio.gui.widgets.theme import icon

Keys = Sequence[str]
"""As Qt spells them; Ctrl is Command on macOS."""

_MOUSE = [
    ("Place the current sticker", "Click or drag"),
    ("Place without snapping", "Shift+click"),
    ("Mark hidden", "Right click"),
    ("Zoom", "Wheel"),
    ("Zoom the sheet", "Ctrl+wheel"),
    ("Select frames on the timeline", "Shift+drag"),
    ("Pan", "Middle or Ctrl+drag"),
    ("Correct in a crop", "Drag in it"),
    ("Open a crop's frame", "Double click or Enter"),
]


def command(menu: QMenu, text: str, keys: Keys, run: Callable[[], object], symbol: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: run())
    action.setAutoRepeat(False)
    action.setIconVisibleInMenu(False)
    if symbol:
        action.setIcon(icon(symbol))
    if action.shortcuts():
        action.setToolTip(f"{action.iconText()} ({_keys_of(action, 1)})")
    return action


def toggle(menu: QMenu, text: str, keys: Keys, on: bool, run: Callable[[bool], object], symbol: str = "") -> QAction:
    action = command(menu, text, keys, lambda: run(action.isChecked()), symbol)
    action.setCheckable(True)
    action.setChecked(on)
    return action


def _keys_of(action: QAction, most: int) -> str:
    return " or ".join(keys.toString(QKeySequence.SequenceFormat.NativeText) for keys in action.shortcuts()[:most])


def _entries(menu: QMenu) -> list[tuple[str, str]]:
    entries = []
    for action in menu.actions():
        if isinstance(inner := action.menu(), QMenu):
            entries += [(inner.title(), inner.toolTip())] if inner.toolTip() else []
        elif action.shortcuts():
            entries.append((action.iconText().partition(":")[0], _keys_of(action, 2)))
    return entries


class ShortcutSheet(QDialog):
    """Read from the menus, so that it cannot fall behind them. A submenu's tool tip sums up its keys."""

    def __init__(self, bar: QMenuBar, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menus = bar.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
        groups = [(menu.title().replace("&", ""), _entries(menu)) for menu in menus] + [("Mouse", _MOUSE)]
        columns, lengths = [column(spacing=3) for _ in range(3)], [0, 0, 0]
        for title, entries in sorted(groups, key=lambda group: -len(group[1])):  # longest first, for even columns
            if entries:
                box = columns[shortest := lengths.index(min(lengths))]
                lengths[shortest] += len(entries) + 2
                box.addWidget(plain_label(title, "heading"))
                for text, keys in entries:
                    (name := ElidedLabel()).setText(text)
                    box.addLayout(row(name, None, plain_label(keys, "muted")))
                box.addSpacing(12)
        for box in columns:
            box.addStretch()
        sheet, scroller = QWidget(), QScrollArea(widgetResizable=True)
        sheet.setLayout(row(*columns, spacing=32))
        scroller.setWidget(sheet)
        self.setLayout(column(scroller, row(None, button("Close", self.accept)), margins=(20, 16)))
        self.resize(QSize(1080, 720).boundedTo(self.screen().availableSize() * 0.9))
