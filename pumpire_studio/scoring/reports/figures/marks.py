"""What the plots share: each run's look, legends, and axes."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from pumpire_studio.core.text.markup import printable
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.standings import Standings
from pumpire_studio.scoring.reports.cells import run_label

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#1f83c6", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#a69b14")
GREY = "#8a919c"
SMALLEST_LOGGED = 1e-3  # the tables print three decimals
_MARKERS, _DASHES = "os^vP", ("-", "--", "-.")
_LONGEST_LABEL = 30


def look(index: int, *, joined: bool = True) -> dict[str, Any]:
    """Series differ in shape and dash as well as in colour."""
    colour, dash = COLOURS[index % len(COLOURS)], _DASHES[index // len(COLOURS) % len(_DASHES)]
    return {"color": colour, "marker": _MARKERS[index % len(_MARKERS)], "linestyle": dash if joined else "none"}


def run_look(board: Standings, run: str, *, joined: bool = True) -> dict[str, Any]:
    """The same in every plot, with its label."""
    by_contest = [*(name for entrants in board.contests.values() for name in entrants), SENSOR]
    own = look(by_contest.index(run), joined=joined)
    if run == SENSOR:
        own |= {"color": GREY, "marker": "D", "linestyle": ":" if joined else "none"}
    return own | {"label": short_label(board, run)}


def short_label(board: Standings, run: str) -> str:
    return shortened(run_label(board.runs[run]))


def shortened(name: str) -> str:
    text = printable(name)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 13]}…{text[-12:]}"


def gridded(figure: Figure, x_title: str, y_title: str = "") -> Axes:
    axes = figure.add_subplot(xlabel=x_title, ylabel=y_title)
    axes.grid(axis="both" if y_title else "x")
    return axes


def legend(figure: Figure, handles: Iterable[Any]) -> None:
    """Handles are named outright, since matplotlib leaves out a label that starts with an underscore."""
    shown = list(handles)
    labels = [label.replace("_", "\u200b_", label.startswith("_")) for label in (each.get_label() for each in shown)]
    columns = 3 if max(map(len, labels), default=0) < 20 else 2
    figure.legend(shown, labels, loc="outside lower center", ncols=columns)


def logarithmic(axis: Axis) -> None:
    """With plain numbers as ticks. Call it once the data is drawn."""
    axes = axis.axes
    (axes.set_xscale if axis is axes.xaxis else axes.set_yscale)("log")
    low, high = axis.get_view_interval()
    steps = (1, 1.5, 2, 3, 4, 5, 7) if high / low < 12 else (1, 2, 5) if high / low < 300 else (1,)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def name_rows(axes: Axes, labels: list[str]) -> None:
    """Row 0 is at the top."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def rows_inches(rows: int) -> tuple[float, float]:
    return 5.5, 1.1 + 0.3 * max(rows, 3)
