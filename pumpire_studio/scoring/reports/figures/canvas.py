"""A plot, and its drawing as SVG, PDF or pixels."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.reports.saving import MADE_BY, write_output

FORMATS = {"pdf": "PDF", "svg": "SVG"}
_PICTURE_DPI = 150
_FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Microsoft YaHei", "Hiragino Sans", "Malgun Gothic", "Arial Unicode MS")
_DRAWING = threading.Lock()  # matplotlib's settings are global, and the window draws in several threads


class Ink(NamedTuple):
    background: str = "#ffffff"
    text: str = "#1b1f26"
    muted: str = "#5a6371"
    grid: str = "#e1e5ea"


ON_PAPER = Ink()


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[Figure], object]
    caption: str = ""
    inches: tuple[float, float] = (5.5, 3.3)
    """The width of a paper's text block. Titles and captions are left to the page."""


def vector_file(plot: Plot, format: str) -> bytes:
    """The same plot always gives the same bytes. Text stays text, and can be edited."""
    content, undated = io.BytesIO(), {"CreationDate" if format == "pdf" else "Date": None}
    with _drawn(plot, plot.inches, _PICTURE_DPI, ON_PAPER) as figure:
        figure.savefig(content, format=format, metadata={"Creator": MADE_BY, **undated})
    return content.getvalue()


def inline_svg(plot: Plot) -> str:
    svg = vector_file(plot, "svg").decode()
    return svg[svg.index("<svg") : svg.index("<metadata>")] + svg[svg.index("</metadata>") + len("</metadata>") :]


def save_plot(plot: Plot, path: Path) -> None:
    if (format := path.suffix.lower()[1:]) not in FORMATS:
        raise PumpireError(f"{path} needs the ending .pdf or .svg, which chooses its format.")
    write_output(path, vector_file(plot, format))


def pixels(plot: Plot, size: tuple[int, int], dpi: float, ink: Ink) -> np.ndarray:
    """(height, width, 3) uint8."""
    with _drawn(plot, (size[0] / dpi, size[1] / dpi), dpi, ink) as figure:
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())[..., :3].copy()


@contextmanager
def _drawn(plot: Plot, inches: tuple[float, float], dpi: float, ink: Ink) -> Iterator[Figure]:
    with _DRAWING, matplotlib.style.context(["default", _style(ink)]), warnings.catch_warnings():
        # An SVG's viewer brings its own fonts, and a window may be too small for the labels.
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure = Figure(inches, dpi, layout="constrained")
        plot.draw(figure)
        yield figure


@cache
def _style(ink: Ink) -> dict[str, Any]:
    installed = set(fontManager.get_font_names())
    return {
        "text.parse_math": False,  # names hold dollar signs
        "font.family": [*(font for font in _FONTS if font in installed), "sans-serif"],
        "font.size": 8.5,
        "axes.titlesize": 8.5,
        "svg.fonttype": "none",
        "svg.hashsalt": MADE_BY,
        "pdf.fonttype": 42,  # conferences refuse Type 3
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "lines.markersize": 4.5,
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), ink.background),
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), ink.text),
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), ink.muted),
        "grid.color": ink.grid,
    }
