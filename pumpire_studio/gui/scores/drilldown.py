"""From one run's score to its worst scenes, their worst frames, and the picture."""

from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from pumpire_studio.core.camera import Point
from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.scores.table import ScoresTable
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, plain_label, row
from pumpire_studio.gui.widgets.markers import OVER_PHOTO, draw_marker, draw_tag
from pumpire_studio.gui.widgets.pictures import to_qimage
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.gui.widgets.viewport import Viewport
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.evaluation.scoreboard import FrameScore, Scoreboard
from pumpire_studio.scoring.reports.worst import frame_table, scene_table, worst_frames, worst_scenes

Picture = tuple[QImage, dict[str, Point]]


class ReleasePicture(QWidget):
    """A release's own image with one pair on it, or why it cannot be shown."""

    def __init__(self) -> None:
        super().__init__()
        self.content: Picture | str = ""
        self.setMinimumSize(240, 135)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("The scored frame")

    def display(self, content: Picture | str) -> None:
        self.content = content
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().panel))
            if isinstance(self.content, str):
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.content)
                return
            image, points = self.content
            scale = min(self.width() / image.width(), self.height() / image.height())
            view = Viewport(QRectF(self.rect()), ((image.width() - 1) / 2, (image.height() - 1) / 2), scale)
            view.draw(painter, image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(OVER_PHOTO.text), 1, Qt.PenStyle.DashLine))
            painter.drawPolyline([view.to_screen(point) for point in points.values()])
            for sticker, point in points.items():
                draw_marker(painter, view.to_screen(point), 8, "confident", bold=True)
                draw_tag(painter, view.to_screen(point) + QPointF(10, -28), sticker)


class Drilldown(QWidget):
    frame_requested = Signal(str, int)

    def __init__(self) -> None:
        super().__init__()
        self.scenes, self.frames = ScoresTable("Scenes, worst first"), ScoresTable("Frames, worst first")
        self.picture, self.caption, self._title = ReleasePicture(), ElidedLabel("heading"), ElidedLabel("heading")
        self.open_button = button("Open in the workspace", self._request_frame)
        self._origin = plain_label(role="muted")
        self._scene_names: list[str] = []
        self._scores: list[FrameScore] = []
        self._loading = LatestTask(self)
        self._loading.succeeded.connect(self.picture.display)
        self._loading.failed.connect(self.picture.display)
        self.scenes.row_chosen.connect(self._show_scene)
        self.frames.row_chosen.connect(self._show_frame)
        self.frames.activated.connect(self.open_button.click)
        panes = row(spacing=12)
        panes.addLayout(column(self._title, self.scenes), 6)
        panes.addLayout(column(plain_label("Frames, worst first", "heading"), self.frames), 5)
        panes.addLayout(column(self.caption, self.picture, row(self._origin, None, self.open_button)), 8)
        self.setLayout(panes)

    def show_run(self, release: Path, board: Scoreboard, run: str, scenes: list[str]) -> None:
        self._release, self._board, self._run = release, board, run
        self._scene_names = worst_scenes(board, run, scenes)
        self._title.setText(f"Scenes, worst first: {run}")
        self.scenes.show_table(scene_table(board, run, self._scene_names))

    def _show_scene(self, index: int) -> None:
        self._scene = self._scene_names[index]
        self._scores = worst_frames(self._board, self._run, self._scene)
        self.frames.show_table(frame_table(self._board.scenes[self._scene], self._scores))

    def _show_frame(self, index: int) -> None:
        release, scene, score = self._release, self._scene, self._scores[index]
        (stickers,) = {pair.stickers for pair in self._board.scenes[scene].pairs if pair.name == score.pair}
        self.caption.setText(f"{scene}: {score.distance_m:.3f} m against the tape's {score.length_m:.3f} m")
        self._recorded_frame = score.frame if score.source_frame is None else score.source_frame
        self._origin.setText(f"Recorded frame {self._recorded_frame}")

        def load(progress: Progress) -> Picture:
            released = Release(release).scene(scene)
            image, points = to_qimage(released.rgb(score.frame)), released.record.frames[score.frame].points
            return image, {sticker: points[sticker] for sticker in stickers}

        self._loading.request(load)

    def _request_frame(self) -> None:
        self.frame_requested.emit(self._scene, self._recorded_frame)
