"""A release's leaderboards, with the way from a bad score to its scene and frame."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QButtonGroup, QComboBox, QPushButton, QStackedLayout, QWidget

from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.scores.drilldown import Drilldown
from pumpire_studio.gui.scores.table import ScoresTable
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, plain_label, row, set_role, tell
from pumpire_studio.gui.widgets.file_pickers import pick_folder, pick_new_file
from pumpire_studio.gui.widgets.notice_page import NoticePage
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.publishing.verify import Verification, verify_release
from pumpire_studio.scoring.evaluation.ranking import contest_of
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.evaluation.standings import SPLITS
from pumpire_studio.scoring.reports import output, tables
from pumpire_studio.scoring.reports.analyses import analysis_tables
from pumpire_studio.scoring.reports.cells import Table

_MOST_LINES_TOLD = 8
_REPORT_KINDS = {"html": "HTML report", "json": "JSON results", "csv": "CSV", "md": "Markdown", "tex": "LaTeX"}


class ScoresPage(QWidget):
    frame_requested = Signal(str, int)
    """A scene's id and a recorded frame."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.release = Path.home()
        self.board: Scoreboard | None = None
        self._other_tables: dict[str, Table] = {}
        self._title, self._subtitle = ElidedLabel("title"), ElidedLabel("muted")
        self.status, self.notes = plain_label(role="warning", wrap=True), plain_label(role="muted", wrap=True)
        self.view, self.table, self.drilldown = QComboBox(), ScoresTable("Scores"), Drilldown()
        self.view.setAccessibleName("Table")
        self.view.setMinimumWidth(230)
        self.view.setMaxVisibleItems(20)
        self.splits = QButtonGroup(self)
        for index, split in enumerate(SPLITS):
            self.splits.addButton(choice := QPushButton(split.capitalize()), index)
            choice.setCheckable(True)
            choice.setChecked(split == "all")
        self.buttons = {
            text: button(text, pressed, primary=text == "Add runs…")
            for text, pressed in (
                ("Open a release…", self._choose_release),
                ("Verify", self.verify),
                ("Save report…", self._choose_report),
                ("Remove run", self._remove_run),
                ("Add runs…", self._choose_runs),
            )
        }
        self._lay_out()
        self.view.currentIndexChanged.connect(lambda: self._show_table())
        self.splits.idClicked.connect(lambda: self._show_table())
        self.table.row_chosen.connect(self._drill)
        self.drilldown.frame_requested.connect(self.frame_requested)

    def _lay_out(self) -> None:
        self.notice, scores, buttons = NoticePage(), QWidget(), list(self.buttons.values())
        text = "Export your approved scenes, or open anyone's release, to see how the sensor and any model score on it."
        self.notice.say("No release is open", text, {"Open a release…": self._choose_release})
        top = row(column(self._title, self._subtitle, spacing=2), *buttons[:3])
        top.setStretch(0, 1)
        choices = row(self.view, *self.splits.buttons(), None, *buttons[3:])
        parts = column(top, self.status, choices, self.table, self.notes, self.drilldown, spacing=10, margins=(16, 14))
        parts.setStretchFactor(self.table, 4)
        parts.setStretchFactor(self.drilldown, 5)
        scores.setLayout(parts)
        self._pages = QStackedLayout(self)
        for page in (self.notice, scores):
            self._pages.addWidget(page)

    def open_release(self, path: Path) -> None:
        self._score("Scoring the sensor", Path(path), [], None)

    def add_runs(self, paths: list[Path]) -> None:
        self._score("Scoring runs", self.release, paths, self.board)

    def verify(self) -> None:
        run_with_dialog(self, "Verifying the release", partial(verify_release, self.release), self._tell_verdict)

    def save_report(self, path: Path) -> None:
        if board := self.board:
            saved = partial(self._say, [f"Saved {path}."], "good")
            run_with_dialog(
                self, "Saving the report", lambda _: output.save(board, path, analyses=True), lambda _: saved()
            )

    def _score(self, title: str, release: Path, runs: list[Path], onto: Scoreboard | None) -> None:
        def work(progress: Progress) -> tuple[Scoreboard, dict[str, Table]]:
            return _with_tables(score_release(release, runs, onto=onto, progress=progress))

        run_with_dialog(self, title, work, lambda scored: self._show_board(release, *scored))

    def _show_board(self, release: Path, board: Scoreboard, other_tables: dict[str, Table]) -> None:
        self.release, self.board, self._other_tables = release, board, other_tables
        self._title.setText(board.release.title)
        self._subtitle.setText(tables.subtitle(board))
        self._say(board.warnings, "warning")
        newest = board.results.runs[-1]
        for index, split in enumerate(SPLITS):
            self.splits.button(index).setEnabled(bool(board.splits[split]))
        if not board.splits[SPLITS[self.splits.checkedId()]]:
            self.splits.button(SPLITS.index("all")).setChecked(True)
        with QSignalBlocker(self.view):
            self.view.clear()
            for setting in tables.shown_contests(board):
                self.view.addItem(setting.capitalize(), setting)
            self.view.insertSeparator(self.view.count())
            self.view.addItems(list(other_tables))
            self.view.setCurrentIndex(max(self.view.findData(contest_of(newest)), 0))
        self._pages.setCurrentIndex(1)
        self._show_table(newest.name)

    def _show_table(self, run: str | None = None) -> None:
        if self.board is None:
            return
        setting, run = self.view.currentData(), run or self._chosen_run()
        for choice in self.splits.buttons():
            choice.setVisible(bool(setting))
        if setting:
            table = tables.leaderboard(self.board, setting, SPLITS[self.splits.checkedId()])
        else:
            table = self._other_tables[self.view.currentText()]
        self.notes.setText(" ".join(table.notes))
        self.notes.setVisible(bool(table.notes))
        self.table.show_table(table, next((index for index, row in enumerate(table.rows) if row.run == run), 0))

    def _chosen_run(self) -> str | None:
        index = self.table.currentIndex()
        return self.table.table.rows[index.row()].run if index.isValid() else None

    def _drill(self, index: int) -> None:
        chosen = self.table.table.rows[index]
        self.buttons["Remove run"].setEnabled(chosen.run not in (None, SENSOR))
        self.drilldown.setVisible(chosen.run is not None)
        if self.board and chosen.run:
            self.drilldown.show_run(self.release, self.board, chosen.run, chosen.scenes or list(self.board.scenes))

    def _remove_run(self) -> None:
        if self.board and (run := self._chosen_run()):
            self._score("Removing the run", self.release, [], self.board.without([run]))

    def _say(self, lines: list[str], role: str) -> None:
        self.status.setText("\n".join(_shortened(lines, 3)))
        self.status.setVisible(bool(lines))
        set_role(self.status, role)

    def _tell_verdict(self, found: Verification) -> None:
        verdict = f"The release {found.verdict}."
        self._say([verdict], "good" if found.ok else "error")
        if details := found.faults + found.notes:
            box = tell(self, "Verify", "\n\n".join([verdict, *_shortened(details, _MOST_LINES_TOLD)]))
            box.setDetailedText("\n".join(details) if len(details) > _MOST_LINES_TOLD else "")

    def _choose_release(self) -> None:
        pick_folder(self, "Open a release", self.open_release, self.release.parent if self.board else Path.home())

    def _choose_runs(self) -> None:
        pick_folder(self, "Add a run, or a folder of runs", lambda folder: self.add_runs([folder]), self.release.parent)

    def _choose_report(self) -> None:
        pick_new_file(self, "Save the report", self.save_report, self.release.parent / "scores", _REPORT_KINDS)


def _with_tables(board: Scoreboard) -> tuple[Scoreboard, dict[str, Table]]:
    """The tables other than leaderboards, by title. Their statistics are too slow for the GUI thread."""
    others = [*tables.tag_tables(board), *analysis_tables(board)]
    return board, {table.title: table for table in others + tables.paper_tables(board) if table.rows}


def _shortened(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], f"… and {len(lines) - most + 1} more."]
