"""What the mouse does on the frame when it is not placing stickers."""

from collections.abc import Callable

from PySide6.QtGui import QPainter

from pumpire_studio.core.camera import Point
from pumpire_studio.gui.widgets.viewport import Viewport

Overlay = Callable[[QPainter, Viewport], None]
"""Draws over the current frame, under its labels."""


class Tool:
    """Takes the left button over from `Session.use_tool` until Esc. Points are in image coordinates."""

    @property
    def hint(self) -> str:
        """What to do next, for the line above the frame."""
        return ""

    def press(self, point: Point, viewport: Viewport) -> None: ...

    def move(self, point: Point, viewport: Viewport) -> None:
        """Whether or not the button is held."""

    def release(self, point: Point, viewport: Viewport) -> None: ...

    def draw(self, painter: QPainter, viewport: Viewport) -> None: ...
