"""The commands that open the window."""

from pathlib import Path
from typing import Annotated

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()


@commands.command("open")
def open_workspace(
    workspace: Annotated[Path | None, typer.Argument(help="A workspace or a scene. By default, the last one.")] = None,
) -> None:
    """Open the window."""
    if workspace and not workspace.is_dir():
        raise PumpireError(f"There is no folder {workspace}; make it first to start a workspace there.")
    _run_window(workspace)


@commands.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Where the simulated scenes go.")] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do the whole job and print its scores.")] = False,
) -> None:
    """Try it on simulated scenes. Needs no camera."""
    if not headless:
        _run_window(folder, demo=True)
    from pumpire_studio.demo import run_whole_job

    with progress_bar() as progress:
        print(run_whole_job(folder, notify, progress))


def _run_window(workspace: Path | None, demo: bool = False) -> None:
    from pumpire_studio.gui.system import library_advice

    try:
        from pumpire_studio.gui.app import run_window
    except ImportError as error:
        raise PumpireError(f"The window cannot load ({error}). {library_advice()}") from None
    raise typer.Exit(run_window(workspace, demo))
