"""Colours, icons and the style sheet, in light and dark."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from pumpire_studio.core.labels import State

_RESOURCES = Path(str(files("pumpire_studio.resources")))


@dataclass(frozen=True)
class Colours:
    window: str
    panel: str
    raised: str
    field: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    selected: str
    good: str
    warning: str
    error: str

    def of_state(self, state: State) -> str:
        by_state = {"manual": self.text, "confident": self.accent, "doubtful": self.warning, "hidden": self.faint}
        return by_state.get(state, self.border)


# Blue against orange survives the common kinds of colour blindness, and no state is told by colour alone.
THEMES = {
    "dark": Colours(
        window="#15171b", panel="#1d2026", raised="#292d35", field="#15171b", border="#363b45",
        text="#e8eaee", muted="#9ba3b0", faint="#6a7280", accent="#56a8f5", on_accent="#0b1420",
        selected="#233a54", good="#45c9a5", warning="#f2a93b", error="#ff8266",
    ),
    "light": Colours(
        window="#eef0f3", panel="#fafbfc", raised="#ffffff", field="#ffffff", border="#d2d7de",
        text="#1b1f26", muted="#5a6371", faint="#98a0ab", accent="#1769c9", on_accent="#ffffff",
        selected="#dbe9fb", good="#00775c", warning="#b56200", error="#bd3412",
    ),
}  # fmt: skip
_current = THEMES["dark"]


def colours() -> Colours:
    return _current


def apply_theme(app: QApplication, name: str) -> None:
    """`name` is light, dark or system."""
    global _current
    if name not in THEMES:
        name = "light" if app.styleHints().colorScheme() == Qt.ColorScheme.Light else "dark"
    _current = theme = THEMES[name]
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    for colour, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText)),
        (theme.field, (role.Base,)),
        (theme.panel, (role.AlternateBase,)),
        (theme.selected, (role.Highlight,)),
        (theme.accent, (role.Accent, role.Link)),
        (theme.faint, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    font = app.font()
    font.setPixelSize(13)
    app.setStyle("Fusion")
    app.setFont(font)
    app.setPalette(palette)
    sheet = Template((_RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(theme), icons=(_RESOURCES / "icons").as_posix()))


class _TintedIcon(QIconEngine):
    """Looks its colour up at each painting, and so follows a change of theme."""

    def __init__(self, name: str, tint: str) -> None:
        super().__init__()
        self._name, self._tint = name, tint
        self._svg = (_RESOURCES / "icons" / f"{name}.svg").read_bytes()

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        colour = _current.faint if mode == QIcon.Mode.Disabled else getattr(_current, self._tint)
        QSvgRenderer(self._svg.replace(b"currentColor", colour.encode())).render(painter, rect)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _TintedIcon(self._name, self._tint)


def icon(name: str, tint: str = "text") -> QIcon:
    """One of resources/icons, in the colour that `tint` names."""
    return QIcon(_TintedIcon(name, tint))
