"""The workspace's scenes as rows, and what each column shows and sorts by."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from pumpire_studio.core.lengths import format_length
from pumpire_studio.core.names import natural_order
from pumpire_studio.gui.widgets.controls import plain_tip
from pumpire_studio.gui.widgets.theme import colours, icon
from pumpire_studio.gui.workspace.scene_list import status_colour
from pumpire_studio.review.checks.check import Check
from pumpire_studio.review.overview import SceneSummary, format_size

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_TOP = QModelIndex()


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    text: Callable[[SceneSummary], str]
    order: Callable[[SceneSummary], Any] | None = None
    """Where the text will not do."""
    is_figure: bool = False


def _open_checks(scene: SceneSummary) -> list[Check]:
    return [check for check in scene.checks if check.level != "note"]


def _checks(scene: SceneSummary) -> str:
    codes = ", ".join(dict.fromkeys(check.code for check in _open_checks(scene)))
    despite = f"approved despite {', '.join(scene.overridden)}" * bool(scene.overridden)
    return (
        scene.fault or "; ".join(filter(None, [codes, despite])) or ("passed" if scene.fully_checked else "not all run")
    )


def _gravity(scene: SceneSummary) -> tuple[bool, int, int, int, bool]:
    levels = [check.level for check in scene.checks]
    return (
        not scene.fault,
        -levels.count("blocker"),
        -levels.count("warning"),
        -len(scene.overridden),
        scene.fully_checked,
    )


COLUMNS = (
    Column("Scene", 170, lambda scene: scene.folder.name, lambda scene: natural_order(scene.folder.name)),
    Column("Status", 110, lambda scene: scene.status),
    Column("Split", 68, lambda scene: scene.split or ""),
    Column("Tags", 160, lambda scene: ", ".join(scene.tags)),
    Column(
        "Length",
        90,
        lambda scene: ", ".join(format_length(length) for length in scene.lengths_m if length),
        lambda scene: [length or math.inf for length in scene.lengths_m] or [math.inf],
        is_figure=True,
    ),
    Column(
        "Range",
        94,
        lambda scene: "{:.1f}–{:.1f} m".format(*scene.range_m) if scene.range_m else "",
        lambda scene: scene.range_m or (math.inf,),
        is_figure=True,
    ),
    Column("On disk", 86, lambda scene: format_size(scene.disk_bytes), lambda scene: scene.disk_bytes, is_figure=True),
    Column("Checks", 170, _checks, _gravity),
    Column("Notes", 120, lambda scene: " ".join(scene.notes.split()), lambda s: (not s.look_again, not s.notes)),
)


class SceneTableModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.scenes: list[SceneSummary] = []
        self._given: list[SceneSummary] = []
        self._sorted_by, self._falling = COLUMNS[0], False
        self._flag = icon("flag", "warning")

    def show(self, scenes: list[SceneSummary]) -> None:
        """Rows keep their place in the selection, and ties the order in which they are given."""
        self._given = scenes
        scenes = sorted(scenes, key=self._sorted_by.order or self._sorted_by.text, reverse=self._falling)
        self.layoutAboutToBeChanged.emit()
        rows, held = {scene.folder: row for row, scene in enumerate(scenes)}, self.persistentIndexList()
        moves = [(rows.get(self.scenes[index.row()].folder, -1), index.column()) for index in held]
        self.scenes = scenes
        self.changePersistentIndexList(held, [self.index(*move) for move in moves])
        self.layoutChanged.emit()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorted_by, self._falling = COLUMNS[column], order == Qt.SortOrder.DescendingOrder
        self.show(self._given)

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.scenes)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == _Role.DisplayRole:
            return COLUMNS[section].title
        if orientation == Qt.Orientation.Horizontal and role == _Role.TextAlignmentRole:
            return _alignment(COLUMNS[section])
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        scene, column = self.scenes[index.row()], COLUMNS[index.column()]
        match role, column.title:
            case _Role.DisplayRole, _:
                return column.text(scene)
            case _Role.TextAlignmentRole, _:
                return _alignment(column)
            case _Role.DecorationRole, "Notes" if scene.look_again:
                return self._flag
            case _Role.ForegroundRole, "Status":
                return QColor(status_colour(scene))
            case _Role.ForegroundRole, "Checks":
                return QColor(
                    colours().warning if scene.fault or scene.overridden or _open_checks(scene) else colours().muted
                )
            case _Role.ToolTipRole, "Checks":
                unrun = "The checks that need the images run when the scene is opened." * (not scene.fully_checked)
                return plain_tip("\n".join([column.text(scene), *(check.message for check in scene.checks), unrun]))
            case _Role.ToolTipRole, _:
                return plain_tip(column.text(scene))
        return None


def _alignment(column: Column) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.is_figure else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter
