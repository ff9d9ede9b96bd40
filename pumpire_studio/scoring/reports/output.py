"""A scoreboard as a terminal table, JSON, CSV, Markdown, LaTeX or an HTML report."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from rich.cells import cell_len

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import write_atomically
from pumpire_studio.core.text.markup import latex_text, markdown_table, markdown_text, printable, spreadsheet_text
from pumpire_studio.scoring.evaluation.paper import CITATION, paper_rows
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard, Summary
from pumpire_studio.scoring.reports.tables import Breakdown, Table, subtitle, tables_for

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
) -> str:
    """JSON and HTML always hold every breakdown and analysis. CSV is one table of unrounded figures."""
    if format == "json":
        return json.dumps(as_dict(board, paper=paper, metric=metric), allow_nan=False) + "\n"
    if format == "csv":
        return _csv(board, by)
    if format == "html":
        from pumpire_studio.scoring.reports.report import render_report  # Jinja takes a while to import

        return render_report(board, paper=paper, metric=metric)
    heading = f"{board.release.title}: {subtitle(board)}"
    title, draw = {
        "table": (printable(heading), _terminal),
        "markdown": (f"## {markdown_text(heading)}", _markdown),
        "latex": (f"% {printable(heading)}\n% Needs \\usepackage{{booktabs}}.", _latex),
    }[format]
    return "\n\n".join([title, *map(draw, tables_for(board, by, analyses=analyses, paper=paper, metric=metric))]) + "\n"


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in SUFFIXES:
        raise PumpireError(f"{path} needs one of these endings, which chooses its format: {', '.join(SUFFIXES)}.")
    return SUFFIXES[path.suffix.lower()]


def save(board: Scoreboard, path: Path | str, **options: Any) -> None:
    """Write the format that the file's ending names. `options` are those of `render`."""
    path = Path(path)
    format = format_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Without the byte-order mark, Excel misreads any name that is not ASCII.
    write_atomically(path, render(board, format, **options).encode("utf-8-sig" if format == "csv" else "utf-8"))


def as_dict(board: Scoreboard, *, paper: bool = False, metric: str = "re") -> dict[str, Any]:
    """What `score --json` prints. Saved, it can be given to `score` again in place of its runs."""
    document = board.results.model_dump(mode="json")
    splits = board.subsets("split")
    for run in document["runs"]:
        name = run["name"]
        run["splits"] = {split: _summary(summaries.get(name)) for split, summaries in board.splits.items()}
        for facet in ("environment", "surface"):
            subsets = board.subsets(facet).items()
            run[f"{facet}s"] = {tag: _summary(board.summary(name, scenes)) for tag, scenes in subsets}
        run["robustness"] = board.robustness(name)
        for variant in ("with_dataset_k", "aligned"):
            run[variant] = {split: board.mean(name, scenes, variant) for split, scenes in splits.items()}
    document |= {"comparisons": list(map(asdict, board.comparisons(metric))), "seed": board.seed}
    if paper:
        document["paper"] = {"source": f"Another dataset: {CITATION}", "rows": [row._asdict() for row in paper_rows()]}
    return document | {"warnings": board.warnings}


def _summary(summary: Summary | None) -> dict[str, Any] | None:
    if summary is None:
        return None
    return {"scenes": summary.scenes, **summary.metrics, "rank": summary.rank, "intervals": summary.intervals}


def _csv(board: Scoreboard, by: Breakdown) -> str:
    rows = [
        {"run": name, **run.model_dump(include={"input", "task", "intrinsics", "verified"})}
        | {"prior_pixels": run.prior and run.prior.pixels, "prior_views": run.prior and run.prior.views}
        | figures
        | {"release_checksum": board.release.checksum}
        for name, run in board.runs.items()
        for figures in _csv_figures(board, name, by)
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0] if rows else ["run", by])
    writer.writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row.values()] for row in rows
    )
    return text.getvalue()


def _csv_figures(board: Scoreboard, run: str, by: Breakdown) -> Iterator[dict[str, Any]]:
    if by == "frame":
        for scene in board.scenes:
            yield from ({"scene": scene, **score._asdict()} for score in board.frames(run, scene))
    elif by == "scene":
        for scene, facts in board.scenes.items():
            yield {"scene": scene, "split": facts.split, **board.runs[run].scenes[scene].metrics}
    else:
        for tag, scenes in board.subsets(by).items():
            if summary := board.splits[tag].get(run) if by == "split" else board.summary(run, scenes):
                bounds = {
                    f"{metric}_{end}": interval and interval[index]
                    for metric, interval in summary.intervals.items()
                    for index, end in enumerate(("low", "high"))
                }
                yield {by: tag, "scenes": summary.scenes, **summary.metrics, "rank": summary.rank, **bounds}


def _terminal(table: Table) -> str:
    grid = [list(map(printable, cells)) for cells in (table.header, *(row.cells for row in table.rows))]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < table.text_columns else space + cell

    return "\n".join([table.title, *("  ".join(map(padded, range(len(row)), row)) for row in grid), *table.notes])


def _markdown(table: Table) -> str:
    rows = [
        [f"**{cell}**" if column in row.best else markdown_text(cell) for column, cell in enumerate(row.cells)]
        for row in table.rows
    ]
    body = markdown_table(table.header, rows, table.text_columns)
    return "\n\n".join([f"### {table.title}", body, *map(markdown_text, table.notes)])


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
