"""A table as plain cells, which the terminal, Markdown, LaTeX, the report and the window all draw."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.evaluation.results import RunResult
from pumpire_studio.scoring.evaluation.standings import Standings
from pumpire_studio.scoring.evaluation.uncertainty import Interval

_MARKS = {
    "†": "Back-projected with the dataset's K, so not comparable with runs that predict their own.",
    "‡": "Unverified: nothing shows that the run was made from these frames.",
    "§": "The checks for wrong units and a wrong K were skipped.",
}


@dataclass(frozen=True)
class Row:
    cells: list[str]
    best: frozenset[int] = frozenset()
    """The columns in which this row leads."""
    reference: bool = False
    """Shown for comparison, and not in the contest."""
    run: str | None = None
    scenes: list[str] | None = None
    """Those that the run's figures are over, if not all."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[Row]
    text_columns: int = 1
    """The columns after these hold numbers."""
    notes: list[str] = field(default_factory=list)
    is_derived: bool = False


def titled(board: Standings, title: str) -> str:
    return f"Derived chords: {title}" if board.is_derived else title[0].upper() + title[1:]


def run_label(run: RunResult) -> str:
    prior = f"({run.prior})" if run.prior and str(run.prior) not in run.name else ""
    return " ".join(filter(None, [run.name, prior, _marks(run)]))


def printed_interval(metric: str, interval: Interval | None) -> str:
    return f"[{printed(metric, interval[0])}, {printed(metric, interval[1])}]" if interval else "–"


def _marks(run: RunResult) -> str:
    applies = (run.task == "estimation" and not run.uses_own_k, not run.verified, run.skip_sanity_checks)
    return "".join(mark for mark, applied in zip(_MARKS, applies, strict=True) if applied)


def mark_notes(runs: Iterable[RunResult]) -> list[str]:
    used = "".join(map(_marks, runs))
    return [f"{mark} {note}" for mark, note in _MARKS.items() if mark in used]


def printed_bias(bias: float | None) -> str:
    return "–" if bias is None else f"{bias:+z.1%}"
