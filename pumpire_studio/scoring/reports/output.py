"""A scoreboard as a terminal table, JSON, CSV, Markdown, LaTeX or an HTML report."""

import json
from pathlib import Path
from typing import Any, Literal

from rich.cells import cell_len

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.core.text.markup import latex_text, markdown_table, markdown_text, printable
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.reports.cells import Table
from pumpire_studio.scoring.reports.data import as_csv, as_dict
from pumpire_studio.scoring.reports.saving import check_destination, write_output
from pumpire_studio.scoring.reports.tables import Breakdown, subtitle, tables_for

Format = Literal["table", "json", "csv", "markdown", "latex", "html"]
SUFFIXES: dict[str, Format] = {
    ".html": "html",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".tex": "latex",
    ".txt": "table",
}


def render(
    board: Scoreboard,
    format: Format = "table",
    *,
    by: Breakdown = "split",
    analyses: bool = False,
    paper: bool = False,
    metric: str = "re",
    progress: Progress = silent,
) -> str:
    """JSON and HTML always hold every breakdown and analysis. CSV is one table of unrounded figures."""
    if format == "json":
        return json.dumps(as_dict(board, paper=paper, metric=metric), allow_nan=False) + "\n"
    if format == "csv":
        return as_csv(board, by)
    if format == "html":
        from pumpire_studio.scoring.reports.report import render_report  # matplotlib takes a while to import

        return render_report(board, paper=paper, metric=metric, progress=progress)
    heading = f"{board.release.title}: {subtitle(board)}"
    title, draw = {
        "table": (printable(heading), _terminal),
        "markdown": (f"## {markdown_text(heading)}", _markdown),
        "latex": (f"% {printable(heading)}\n% Needs \\usepackage{{booktabs}}.", _latex),
    }[format]
    return "\n\n".join([title, *map(draw, tables_for(board, by, analyses=analyses, paper=paper, metric=metric))]) + "\n"


def format_of(path: Path) -> Format:
    """Refuses a file that may not be written, so call it before the work."""
    if path.suffix.lower() not in SUFFIXES:
        raise PumpireError(f"{path} needs one of these endings, which chooses its format: {', '.join(SUFFIXES)}.")
    check_destination(path)
    return SUFFIXES[path.suffix.lower()]


def save(board: Scoreboard, path: Path | str, **options: Any) -> None:
    """Write the format that the file's ending names. `options` are those of `render`."""
    path = Path(path)
    format = format_of(path)
    # Without the byte-order mark, Excel misreads any name that is not ASCII.
    write_output(path, render(board, format, **options).encode("utf-8-sig" if format == "csv" else "utf-8"))


def _terminal(table: Table) -> str:
    grid = [list(map(printable, cells)) for cells in (table.header, *(row.cells for row in table.rows))]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < table.text_columns else space + cell

    notes = map(printable, table.notes)
    return "\n".join(
        [printable(table.title), *("  ".join(map(padded, range(len(row)), row, strict=True)) for row in grid), *notes]
    )


def _markdown(table: Table) -> str:
    rows = [
        [f"**{cell}**" if column in row.best else markdown_text(cell) for column, cell in enumerate(row.cells)]
        for row in table.rows
    ]
    body = markdown_table(table.header, rows, table.text_columns)
    return "\n\n".join([f"### {markdown_text(table.title)}", body, *map(markdown_text, table.notes)])


def _latex(table: Table) -> str:
    def line(cells: list[str], best: frozenset[int] = frozenset()) -> str:
        texts = (f"\\textbf{{{cell}}}" if column in best else latex_text(cell) for column, cell in enumerate(cells))
        return " & ".join(texts) + r" \\"

    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    caption = latex_text(" ".join([f"{table.title}.", *table.notes]))
    opening = [
        r"\begin{table*}",
        r"\centering\footnotesize",
        f"\\caption{{{caption}}}",
        f"\\begin{{tabular}}{{{columns}}}",
    ]
    body = [r"\toprule", line(table.header), r"\midrule", *(line(row.cells, row.best) for row in table.rows)]
    return "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}", r"\end{table*}"])
