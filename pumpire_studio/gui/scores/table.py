"""A scoring table in a widget."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.scoring.reports.cells import Table

_ROW_HEIGHT = 26
_Role = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Cells(QAbstractTableModel):
    table = Table("", [], [])

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.table.header)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == _Role.DisplayRole:
            return self.table.header[section]
        return self._alignment(section) if role == _Role.TextAlignmentRole else None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column = self.table.rows[index.row()], index.column()
        if role == _Role.DisplayRole:
            return row.cells[column]
        if role == _Role.TextAlignmentRole:
            return self._alignment(column)
        if role == _Role.ForegroundRole and (row.reference or column in row.best):
            return QColor(colours().muted if row.reference else colours().accent)
        if role == _Role.FontRole and column in row.best:
            font = QFont()
            font.setBold(True)
            return font
        return None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignLeft if column < self.table.text_columns else Qt.AlignmentFlag.AlignRight
        return side | Qt.AlignmentFlag.AlignVCenter


class ScoresTable(QTableView):
    row_chosen = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._cells = _Cells(self)
        self.setModel(self._cells)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setStyleSheet("QTableView::item { padding: 0 5px; }")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setResizeContentsPrecision(40)
        self.selectionModel().currentRowChanged.connect(self._announce)

    @property
    def table(self) -> Table:
        return self._cells.table

    def show_table(self, table: Table, chosen: int = 0) -> None:
        self._cells.beginResetModel()
        self._cells.table = table
        self._cells.endResetModel()
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for column, title in enumerate(table.header):
            if title in ("Run", "Model", "Scene", "Frame", "Ahead", "Behind"):  # these hold names of any length
                header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.selectRow(chosen)

    def whole_height(self) -> int:
        return self.horizontalHeader().sizeHint().height() + _ROW_HEIGHT * len(self.table.rows) + 2 * self.frameWidth()

    def _announce(self, current: QModelIndex) -> None:
        if current.isValid():
            self.row_chosen.emit(current.row())
