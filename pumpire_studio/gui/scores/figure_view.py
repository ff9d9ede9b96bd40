"""A plot in a widget. It is drawn in the background by the code that saves it for a paper."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.widgets.controls import button, plain_label
from pumpire_studio.gui.widgets.file_pickers import pick_new_file
from pumpire_studio.gui.widgets.pictures import to_qimage
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.scoring.reports.saving import file_stem

if TYPE_CHECKING:  # matplotlib is slow to import, so only background work does
    from pumpire_studio.scoring.reports.figures.canvas import Plot

_REDRAWN_AFTER = (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.PaletteChange)


class FigureView(QWidget):
    """Its `caption` and `save_button` are for its owner to place."""

    saved = Signal(object)

    def __init__(self, name: str, dpi: float) -> None:
        super().__init__()
        self.content: QImage | str = ""
        self.plot: Plot | None = None
        self.folder = Path.home()
        """Where saving starts."""
        self.caption = plain_label(role="muted", wrap=True)
        self.save_button = button("Save figure…", self._choose_file)
        self._make: Callable[[], Plot] | None = None
        self._dpi, self._drawing = dpi, LatestTask(self)
        self._drawing.succeeded.connect(lambda drawn: self._display(*drawn))
        self._drawing.failed.connect(self.say)
        self.setMinimumSize(240, 135)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName(name)
        self.say("")

    def show_plot(self, make: Callable[[], Plot]) -> None:
        self._make = make
        self._redraw()

    def say(self, text: str) -> None:
        self._make = None
        self._drawing.cancel()
        self._display(None, text)

    def event(self, event: QEvent) -> bool:
        if event.type() in _REDRAWN_AFTER and self.isVisible():
            self._redraw()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().panel))
            if isinstance(self.content, str):
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.content)
            else:
                painter.drawImage(0, 0, self.content)

    def _redraw(self) -> None:
        if not ((make := self._make) and self.isVisible()):
            return
        ratio, theme = self.devicePixelRatio(), colours()
        size, dpi = (round(self.width() * ratio), round(self.height() * ratio)), self._dpi * ratio

        def draw(progress: Progress) -> tuple[Plot, QImage]:
            from pumpire_studio.scoring.reports.figures.canvas import Ink, pixels

            plot = make()
            image = to_qimage(pixels(plot, size, dpi, Ink(theme.panel, theme.text, theme.muted, theme.border)))
            image.setDevicePixelRatio(ratio)
            return plot, image

        self._drawing.request(draw)

    def _display(self, plot: Plot | None, content: QImage | str) -> None:
        self.plot, self.content = plot, content
        self.caption.setText(plot.caption if plot else "")
        self.save_button.setEnabled(plot is not None)
        self.update()

    def _choose_file(self) -> None:
        from pumpire_studio.scoring.reports.figures.canvas import FORMATS, save_plot

        if plot := self.plot:

            def save(path: Path) -> None:
                run_with_dialog(
                    self, "Saving the figure", lambda _: save_plot(plot, path), lambda _: self.saved.emit(path)
                )

            pick_new_file(self, "Save the figure", save, self.folder / file_stem(plot.title), FORMATS)
