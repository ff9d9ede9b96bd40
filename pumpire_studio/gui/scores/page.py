"""A release's scores: opening it, adding and making runs, and saving the report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QStackedWidget, QWidget

from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.scores import memory
from pumpire_studio.gui.scores.choice import Choice
from pumpire_studio.gui.scores.plots_pane import PlotsPane
from pumpire_studio.gui.scores.run_dialog import RunDialog
from pumpire_studio.gui.scores.tables_pane import TablesPane, Views, views_of
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, plain_label, row, set_role, tell
from pumpire_studio.gui.widgets.file_pickers import pick_folder, pick_new_file
from pumpire_studio.gui.widgets.notice_page import NoticePage
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.gui.widgets.waiting import open_once, progress_text, run_with_dialog
from pumpire_studio.publishing.verify import Verification, verify_release
from pumpire_studio.release.reader import Release, is_release
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.score import score_release, stated_scores
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.reports import output, tables

_MOST_LINES_TOLD = 8
_REPORT_KINDS = {"html": "HTML report", "json": "JSON results", "csv": "CSV", "md": "Markdown", "tex": "LaTeX"}
_WELCOME = "Export your approved scenes, or open anyone's release, to see how the sensor and any model score on it."
_UNCHECKED = "These are the figures that the release states; its images, landmarks and runs are still being read."


class _Scored(NamedTuple):
    board: Scoreboard
    views: Views
    warnings: list[str]


def _prepared(board: Scoreboard, faults: Sequence[str] = ()) -> _Scored:
    return _Scored(board, views_of(board), [*faults, *board.warnings])


class ScoresPage(QWidget):
    frame_requested = Signal(str, int)
    """A scene's id and a recorded frame."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.release = Path.home()
        self.board: Scoreboard | None = None
        self._is_untouched = True
        self._title, self._subtitle = ElidedLabel("title"), ElidedLabel("muted")
        self.status, self.pane = plain_label(wrap=True), Choice({"tables": "Tables", "plots": "Plots"}, "tables")
        self.tables, self.plots, self._checking = TablesPane(), PlotsPane(), LatestTask(self)
        self.buttons = {
            text: button(text, pressed, primary=text == "Add runs…")
            for text, pressed in (
                ("Open a release…", self._choose_release),
                ("Verify", self.verify),
                ("Save report…", self._choose_report),
                ("Remove run", self._remove_run),
                ("Run a model…", self._run_model),
                ("Add runs…", self._choose_runs),
            )
        }
        self._lay_out()
        self.pane.changed.connect(self._show_pane)
        self.tables.run_chosen.connect(lambda run: self.buttons["Remove run"].setEnabled(run not in (None, SENSOR)))
        self.tables.drilldown.frame_requested.connect(self.frame_requested)
        for saved in (self.tables.drilldown.saved, self.plots.figure.saved):
            saved.connect(self._say_saved)
        self._checking.progressed.connect(self._say_progress)
        self._checking.succeeded.connect(self._show)
        self._checking.failed.connect(
            lambda fault: self._say([f"These figures could not be checked. {fault}"], "error")
        )

    def _lay_out(self) -> None:
        self.notice, scores, buttons = NoticePage(), QWidget(), list(self.buttons.values())
        self._welcome(_WELCOME)
        top = row(column(self._title, self._subtitle, spacing=2), *buttons[:3])
        top.setStretch(0, 1)
        self._panes = QStackedWidget()
        for pane in (self.tables, self.plots):
            self._panes.addWidget(pane)
        choices = row(row(self.pane, self.tables.choices, spacing=18), None, *buttons[3:])
        parts = column(top, self.status, choices, self._panes, spacing=10, margins=(16, 14))
        parts.setStretchFactor(self._panes, 1)
        scores.setLayout(parts)
        self._pages = QStackedLayout(self)
        for page in (self.notice, scores):
            self._pages.addWidget(page)

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(0, self, self._reopen)  # whoever shows the page may be about to open a release in it

    def open_release(self, path: Path) -> None:
        """What the release states is shown at once, and the rest follows: for a thousand scenes, it takes a minute."""

        def work(progress: Progress) -> _Scored:
            if stated := stated_scores(path, progress):
                return _prepared(stated)
            return self._with_remembered_runs(Release(path).folder, progress)

        self._is_untouched = False
        run_with_dialog(self, "Opening the release", work, self._show)

    def add_runs(self, paths: list[Path]) -> None:
        release, onto = self.release, self.board if self.board and self.board.is_checked else None
        runs = paths if onto else [*filter(Path.exists, memory.runs_of(release)), *paths]

        def work(progress: Progress) -> _Scored:
            return _prepared(score_release(release, runs, onto=onto, progress=progress))

        run_with_dialog(self, "Scoring runs", work, self._show)

    def verify(self) -> None:
        run_with_dialog(self, "Verifying the release", partial(verify_release, self.release), self._tell_verdict)

    def save_report(self, path: Path) -> None:
        if board := self.board:

            def work(progress: Progress) -> None:
                output.save(board, path, analyses=True, progress=progress)

            run_with_dialog(self, "Saving the report", work, lambda _: self._say_saved(path))

    def _reopen(self) -> None:
        if self._is_untouched and (release := memory.last_release()):
            self._is_untouched = False
            if is_release(release):
                self.open_release(release)
            else:
                self._welcome(f"The last release is no longer at {release}. {_WELCOME}")

    def _welcome(self, text: str) -> None:
        self.notice.say("No release is open", text, {"Open a release…": self._choose_release})

    @staticmethod
    def _with_remembered_runs(release: Path, progress: Progress) -> _Scored:
        return _prepared(*memory.score_remembered(release, memory.runs_of(release), progress))

    def _show(self, scored: _Scored) -> None:
        board = self.board = scored.board
        self.release = board.folders.release
        self._title.setText(board.release.title)
        self._subtitle.setText(tables.subtitle(board))
        self.buttons["Save report…"].setEnabled(board.is_checked)
        self.pane.setEnabled(board.is_checked)
        if board.is_checked:
            self._checking.cancel()
            self._say(scored.warnings, "warning")
            self.plots.show_board(board)
            memory.remember(board.folders)
        else:
            self._checking.request(partial(self._with_remembered_runs, self.release))
            self._say([_UNCHECKED], "muted")
            self.pane.buttons["tables"].setChecked(True)
        self._pages.setCurrentIndex(1)
        self._show_pane()
        self.tables.show_board(board, scored.views)

    def _show_pane(self) -> None:
        has_tables = self.pane.chosen == "tables"
        self._panes.setCurrentWidget(self.tables if has_tables else self.plots)
        for control in (self.tables.choices, self.buttons["Remove run"]):
            control.setVisible(has_tables)

    def _run_model(self) -> None:
        dialog = RunDialog(self.release, self)
        dialog.made.connect(lambda run: self.add_runs([run]))
        open_once(dialog)

    def _remove_run(self) -> None:
        if (board := self.board) and (run := self.tables.chosen_run):
            run_with_dialog(self, "Removing the run", lambda _: _prepared(board.without([run])), self._show)

    def _say(self, lines: list[str], role: str) -> None:
        self.status.setText("\n".join(_shortened(lines, 3)))
        self.status.setVisible(bool(lines))
        set_role(self.status, role)

    def _say_saved(self, path: Path) -> None:
        self._say([f"Saved {path}."], "good")

    def _say_progress(self, stage: str, done: int, total: int) -> None:
        if self._checking.busy:
            self._say([f"{_UNCHECKED} {progress_text(stage, done, total)}"], "muted")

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


def _shortened(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], f"… and {len(lines) - most + 1} more."]
