"""`score`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()

ReleaseFolder = Annotated[Path, typer.Argument(help="The release's folder.")]
SkipChecksOption = Annotated[
    bool, typer.Option("--skip-sanity-checks", help="Accept depth or a K that looks wrongly scaled. Tables mark it.")
]


@commands.command()
def score(
    release: ReleaseFolder,
    runs: Annotated[list[Path] | None, typer.Argument(help="Runs' folders, or saved JSON results.")] = None,
    json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    format: Annotated[
        Literal["table", "json", "csv", "markdown", "latex"], typer.Option(help="What to print.")
    ] = "table",
    report: Annotated[
        list[Path] | None, typer.Option(help="Also write a file: .html, .json, .csv, .md or .tex. May be repeated.")
    ] = None,
    figures: Annotated[Path | None, typer.Option(help="Also write every plot to this folder.")] = None,
    figure_format: Annotated[Literal["pdf", "svg"], typer.Option(help="For --figures.")] = "pdf",
    by: Annotated[
        Literal["split", "environment", "surface", "scene", "frame", "range", "length"],
        typer.Option(help="How to break results down."),
    ] = "split",
    analyses: Annotated[
        bool, typer.Option("--analyses", help="Add paired tests, robustness, intrinsics swap and aligned comparison.")
    ] = False,
    paper: Annotated[bool, typer.Option("--paper", help="Add the paper's figures, from its own dataset.")] = False,
    metric: Annotated[
        Literal["ae", "re", "le", "rsd", "delta_1.05", "delta_1.10", "delta_1.25"],
        typer.Option(help="What the paired tests compare."),
    ] = "re",
    seed: Annotated[int, typer.Option(min=0, help="For the intervals and the paired tests.")] = 0,
) -> None:
    """Score the sensor and any runs against the tape and on derived chords, and say why each is wrong."""
    from pumpire_studio.scoring.evaluation.score import score_release
    from pumpire_studio.scoring.reports import output

    for path in report or ():
        output.format_of(path)
    if figures and figures.exists() and not figures.is_dir():
        raise PumpireError(f"{figures} is a file; --figures needs a folder.")
    with progress_bar() as progress:
        board = score_release(release, runs or (), seed=seed, progress=progress)
    for warning in board.warnings:
        notify(f"Warning: {warning}")
    print(
        output.render(board, "json" if json else format, by=by, analyses=analyses, paper=paper, metric=metric), end=""
    )
    for path in report or ():
        output.save(board, path, by=by, analyses=analyses, paper=paper, metric=metric)
        notify(f"Wrote {path}.")
    if figures:
        from pumpire_studio.scoring.reports.figures.catalogue import save_figures

        with progress_bar() as progress:
            written = save_figures(board, figures, figure_format, progress)
        notify(f"Wrote {len(written)} figures to {figures}.")
