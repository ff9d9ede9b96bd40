"""The command that sets up CoTracker3."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()


@commands.command("setup-cotracker")
def setup_cotracker(
    weights: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A copy of scaled_offline.pth, to use instead of a download.")
    ] = None,
    accept_licence: Annotated[
        bool, typer.Option("--accept-licence", "--accept-license", help="Accept CC BY-NC 4.0 without being asked.")
    ] = False,
) -> None:
    """Fetch CoTracker3, once; it then works offline."""
    from pumpire_studio.tracking.cotracker import setup as cotracker_setup

    if reason := cotracker_setup.missing_torch():
        raise PumpireError(reason)
    if weights or cotracker_setup.obstacle():
        notify(cotracker_setup.LICENCE_NOTICE)
        if not (accept_licence or (sys.stdin.isatty() and typer.confirm("Accept this licence?", err=True))):
            raise PumpireError("Nothing was set up; to accept the licence, add --accept-licence.")
        with progress_bar() as progress:
            cotracker_setup.set_up_cotracker(weights and weights.expanduser(), progress)
    print(f"CoTracker3 is set up in {cotracker_setup.weights_path().parent}")
