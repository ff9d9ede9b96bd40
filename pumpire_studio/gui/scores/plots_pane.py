"""Every plot of the report, one at a time."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QWidget

from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.scores.figure_view import FigureView
from pumpire_studio.gui.widgets.controls import column, row
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard

if TYPE_CHECKING:
    from pumpire_studio.scoring.reports.figures.canvas import Plot


class PlotsPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.titles, self.figure = QListWidget(), FigureView("The chosen plot", dpi=125)
        self.titles.setAccessibleName("Plots")
        self.titles.setWordWrap(True)
        self.titles.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.titles.setSpacing(3)
        self.titles.setFixedWidth(280)
        self.titles.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._plots: list[Plot] = []
        self._unlisted: Scoreboard | None = None
        self._listing = LatestTask(self)
        self._listing.succeeded.connect(self._show_titles)
        self.titles.currentRowChanged.connect(self._show_plot)
        below = row(self.figure.caption, self.figure.save_button)
        below.setStretch(0, 1)
        self.setLayout(row(self.titles, column(self.figure, below), spacing=12))

    def show_board(self, board: Scoreboard) -> None:
        self._unlisted, self.figure.folder = board, board.folders.release.parent
        self._listing.cancel()
        self.figure.say("")
        if self.isVisible():
            self._list()

    def showEvent(self, event: QShowEvent) -> None:
        self._list()

    def _list(self) -> None:
        if not (board := self._unlisted):
            return

        def listed(progress: Progress) -> list[Plot]:
            from pumpire_studio.scoring.reports.figures.catalogue import score_plots

            return score_plots(board)

        self._unlisted = None
        self._listing.request(listed)

    def _show_titles(self, plots: list[Plot]) -> None:
        before = self._plots[self.titles.currentRow()].title if self._plots else None
        self._plots, titles = plots, [plot.title for plot in plots]
        self.titles.clear()
        self.titles.addItems(titles)
        self.titles.setCurrentRow(titles.index(before) if before in titles else 0)

    def _show_plot(self, index: int) -> None:
        if index >= 0:
            plot = self._plots[index]
            self.figure.show_plot(lambda: plot)
