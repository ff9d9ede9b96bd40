"""A scoreboard's tables, the chosen run's diagnosis, and the way from there to its scenes and frames."""

from typing import cast

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QSplitter, QWidget

from pumpire_studio.gui.scores.choice import Choice
from pumpire_studio.gui.scores.drilldown import Drilldown
from pumpire_studio.gui.scores.table import ScoresTable
from pumpire_studio.gui.widgets.controls import column, plain_label, row
from pumpire_studio.scoring.evaluation.ranking import contest_of
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.evaluation.standings import SPLITS
from pumpire_studio.scoring.reports import diagnoses, tables
from pumpire_studio.scoring.reports.analyses import analysis_tables
from pumpire_studio.scoring.reports.cells import Table, titled
from pumpire_studio.scoring.reports.findings import contest_finding

Views = dict[str, dict[str, Table] | Table]
"""By title: a table for each split, or one for all."""

_MOST_SHARE_FOR_THE_TABLE = 0.4


def views_of(board: Scoreboard) -> Views:
    """Their statistics are too slow for the GUI thread."""
    views: Views = {
        titled(kind, contest): {split: tables.leaderboard(kind, contest, split) for split in tables.shown_splits(kind)}
        for kind in tables.chord_kinds(board)
        for contest in tables.shown_contests(kind)
    }
    if not board.is_checked:
        return views
    for contest in board.contests:
        by_split = cast(dict[str, Table], views[titled(board, contest)])
        by_split["all"].notes.insert(0, contest_finding(board, contest))
    splits = tables.shown_splits(board)
    views["Diagnosis"] = {split: diagnoses.by_run(board, split, with_sentences=False) for split in splits}
    others = [diagnoses.by_scene(board), diagnoses.by_bin(board, "range"), diagnoses.by_bin(board, "length")]
    others += tables.tag_tables(board) + analysis_tables(board) + tables.paper_tables(board)
    return views | {table.title: table for table in others if table.rows}


class TablesPane(QSplitter):
    """Its `choices` are for its owner to place."""

    run_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.setHandleWidth(12)
        self.setStyleSheet("QSplitter::handle { background: transparent; }")
        self.view, self.table, self.drilldown = QComboBox(), ScoresTable("Scores"), Drilldown()
        self.view.setAccessibleName("Table")
        self.view.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.view.setMinimumContentsLength(30)
        self.view.setMaxVisibleItems(24)
        self.splits = Choice({split: split.capitalize() for split in SPLITS}, "all")
        self.notes, self.sentence = plain_label(role="muted", wrap=True), plain_label(wrap=True)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.choices, above, self._below = QWidget(), QWidget(), QWidget()
        self.choices.setLayout(row(self.view, self.splits))
        above.setLayout(column(self.table, self.notes))
        self._below.setLayout(column(self.sentence, self.drilldown, spacing=10))
        for index, part in enumerate((above, self._below)):
            self.addWidget(part)
            self.setStretchFactor(index, index)
        self._board: Scoreboard | None = None
        self._views: Views = {}
        self.view.currentIndexChanged.connect(lambda: self._show_table())
        self.splits.changed.connect(self._show_table)
        self.table.row_chosen.connect(self._drill)

    @property
    def chosen_run(self) -> str | None:
        index = self.table.currentIndex()
        return self.table.table.rows[index.row()].run if index.isValid() else None

    def show_board(self, board: Scoreboard, views: Views) -> None:
        """Turns to a run that is new, and otherwise stays where it was."""
        earlier = self._board.runs if self._board else {}
        newest = next((run for name, run in reversed(board.runs.items()) if name not in earlier), None)
        title = titled(board, contest_of(newest)) if newest else self.view.currentText()
        self._board, self._views = board, views
        with QSignalBlocker(self.view):
            self.view.clear()
            self.view.addItems(list(views))
            self.view.setCurrentIndex(max(self.view.findText(title), 0))
        self._show_table(newest.name if newest else None)

    def _show_table(self, run: str | None = None) -> None:
        view, run = self._views[self.view.currentText()], run or self.chosen_run
        self.splits.setVisible(isinstance(view, dict))
        if isinstance(view, dict):
            for split, choice in self.splits.buttons.items():
                choice.setEnabled(split in view)
            if self.splits.chosen not in view:
                self.splits.buttons["all"].setChecked(True)
        table = view[self.splits.chosen] if isinstance(view, dict) else view
        self.notes.setText(" ".join(table.notes))
        self.notes.setVisible(bool(table.notes))
        self.table.show_table(table, next((index for index, row in enumerate(table.rows) if row.run == run), 0))
        notes = self.notes.heightForWidth(self.width()) + 6 if table.notes else 0
        height = min(self.table.whole_height() + notes, round(_MOST_SHARE_FOR_THE_TABLE * self.height()))
        self.setSizes([height, self.height() - height])

    def _drill(self, index: int) -> None:
        board, table, chosen = self._board, self.table.table, self.table.table.rows[index]
        self.run_chosen.emit(chosen.run)
        self._below.setVisible(chosen.run is not None)
        if board and chosen.run:
            is_diagnosed = board.is_checked and not self.splits.isHidden()
            verdict = board.diagnoses[self.splits.chosen][chosen.run] if is_diagnosed else None
            self.sentence.setText(f"{chosen.run}: {verdict.sentence}" if verdict else "")
            self.sentence.setVisible(is_diagnosed)
            self.drilldown.show_run(board, chosen.run, chosen.scenes or list(board.scenes), derived=table.is_derived)
