"""From one run's score to its worst scenes, their worst frames, and the pictures."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.scores.choice import Choice
from pumpire_studio.gui.scores.figure_view import FigureView
from pumpire_studio.gui.scores.table import ScoresTable
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, plain_label, row
from pumpire_studio.gui.widgets.file_pickers import pick_new_file
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scoreboard import FrameScore, Scoreboard
from pumpire_studio.scoring.reports.frames import Aspect, Frame, counterpart, point_cloud, read_frame
from pumpire_studio.scoring.reports.saving import file_stem, write_output
from pumpire_studio.scoring.reports.worst import frame_table, scene_table, worst_frames, worst_scenes

if TYPE_CHECKING:
    from pumpire_studio.scoring.reports.figures.canvas import Plot

_ASPECTS = {"errors": "Errors", "depth": "Depth", "above": "From above", "frames": "All frames"}


class Drilldown(QWidget):
    frame_requested = Signal(str, int)
    saved = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.scenes, self.frames = ScoresTable("Scenes, worst first"), ScoresTable("Frames, worst first")
        self.aspect, self.beside = Choice(_ASPECTS, "errors"), QComboBox()
        self.beside.setAccessibleName("The run to show beside it")
        self.beside.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.beside.setMinimumContentsLength(16)
        self.picture, self.heading = FigureView("The scored frame", dpi=100), ElidedLabel("heading")
        self.open_button = button("Open in the workspace", self._request_frame)
        self.cloud_button = button("Save points…", self._choose_cloud_file)
        self.cloud_button.setToolTip("This frame's predicted point cloud, as PLY")
        self.shown: Frame | None = None
        self._scene, self._scene_names = "", list[str]()
        self._scores: list[FrameScore] = []
        self._loading = LatestTask(self)
        self._lay_out()
        self._loading.succeeded.connect(self._show_loaded)
        self._loading.failed.connect(self.picture.say)
        self.scenes.row_chosen.connect(self._show_scene)
        self.frames.row_chosen.connect(self._show_frame)
        self.frames.activated.connect(self.open_button.click)
        self.aspect.changed.connect(self._draw)
        self.beside.currentIndexChanged.connect(lambda: self._load())
        self.picture.saved.connect(self.saved)

    def _lay_out(self) -> None:
        lists = column()
        for table in (self.scenes, self.frames):
            lists.addLayout(column(plain_label(table.accessibleName(), "heading"), table))
        buttons = row(None, self.picture.save_button, self.cloud_button, self.open_button)
        pictures = column(
            row(self.aspect, None, self.beside), self.heading, self.picture, self.picture.caption, buttons
        )
        panes = row(spacing=12)
        panes.addLayout(lists, 1)
        panes.addLayout(pictures, 2)
        self.setLayout(panes)

    def show_run(self, board: Scoreboard, run: str, scenes: list[str], *, derived: bool) -> None:
        """The scene stays if a person chose it, so that runs can be compared in it."""
        chosen = self._scene if self.scenes.currentIndex().row() > 0 else None
        self._board, self._run, self._derived = board, run, derived
        self.picture.folder, standings = board.folders.release.parent, board.derived if derived else board
        with QSignalBlocker(self.beside):
            other = self.beside.currentData()
            self.beside.clear()
            self.beside.addItem("Compare with…", None)
            for name in board.runs:
                if name != run:
                    self.beside.addItem(f"Beside {name}", name)
            self.beside.setCurrentIndex(max(self.beside.findData(other), 0))
            self.beside.setEnabled(len(board.runs) > 1)
        self._scene_names = names = worst_scenes(standings, run, scenes)
        self.scenes.show_table(scene_table(standings, run, names), names.index(chosen) if chosen in names else 0)

    def _show_scene(self, index: int) -> None:
        self._scene = self._scene_names[index]
        self._scores = worst_frames(self._board, self._run, self._scene, derived=self._derived)
        self.frames.show_table(frame_table(self._board, self._run, self._scene, self._scores, derived=self._derived))

    def _show_frame(self, index: int) -> None:
        self._score = score = self._scores[index]
        self._recorded_frame = self._board.scenes[self._scene].recorded_frame(score.frame)
        measured = f"{score.distance_m:.3f} m" if score.covered else "no depth"
        place = f"{self._scene}, frame {self._recorded_frame}"
        self.heading.setText(f"{place}: {measured} from {self._run}, against the tape's {score.length_m:.3f} m")
        self._load()

    def _load(self) -> None:
        board, scene, run, score, other = self._board, self._scene, self._run, self._score, self.beside.currentData()

        def load(progress: Progress) -> Frame:
            beside = {other: counterpart(board, other, scene, score)} if other else {}
            return read_frame(board, scene, {run: score, **beside})

        self.shown = None
        for saving in (self.cloud_button, self.picture.save_button):  # they would save the frame before
            saving.setEnabled(False)
        self._loading.request(load)

    def _show_loaded(self, frame: Frame) -> None:
        self.shown = frame
        self.cloud_button.setEnabled(frame.runs[0].depth is not None)
        self._draw()

    def _draw(self) -> None:
        if not (frame := self.shown):
            return
        board, scene, aspect, title = self._board, self._scene, self.aspect.chosen, self._file_title()
        names = list(dict.fromkeys(filter(None, (self._run, self.beside.currentData(), SENSOR))))
        runs = [*frame.runs, frame.sensor][: min(len(names), 2)] if aspect == "depth" else frame.runs

        def plot() -> Plot:
            from pumpire_studio.scoring.reports.figures import diagnosis_plots, pictures

            if aspect == "frames":
                return diagnosis_plots.scene_plot(board, scene, names)
            return pictures.frame_plot(
                f"{title} {aspect}", frame.truth, [(cast("Aspect", aspect), run) for run in runs]
            )

        self.picture.show_plot(plot)

    def _file_title(self) -> str:
        return f"{self._scene} {self._recorded_frame} {self._run}"

    def _choose_cloud_file(self) -> None:
        if frame := self.shown:

            def save(path: Path) -> None:
                def write(progress: Progress) -> None:
                    write_output(path, point_cloud(frame.truth, frame.runs[0]))

                run_with_dialog(self, "Saving the point cloud", write, lambda _: self.saved.emit(path))

            proposal = self.picture.folder / file_stem(self._file_title())
            pick_new_file(self, "Save the point cloud", save, proposal, {"ply": "Point cloud"})

    def _request_frame(self) -> None:
        self.frame_requested.emit(self._scene, self._recorded_frame)
