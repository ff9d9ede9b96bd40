"""The `pumpire-studio` command."""

import sys
from io import TextIOWrapper
from typing import cast

import typer

from pumpire_studio.cli import capture, cotracker, importing, release, runs, scene, scoring, tracking, window
from pumpire_studio.cli.console import notify
from pumpire_studio.core.errors import PumpireError, explain

app = typer.Typer(rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False)
for module in (window, capture, importing, tracking, scene, cotracker, release, runs, scoring):
    app.add_typer(module.commands)


@app.callback(invoke_without_command=True)
def studio(context: typer.Context) -> None:
    """Build and score tape-measured RGB-D benchmarks. With no command, opens the window."""
    if context.invoked_subcommand is None:
        window.open_workspace()


def main() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):  # pythonw, which a shortcut starts, has neither
        # A pipe on Windows defaults to a code page that lacks δ, and most of the world's names.
        cast("TextIOWrapper", stream).reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows, typer would take the scene `desk[2]` for a pattern, and open `desk2` in its place.
        app(prog_name="pumpire-studio", windows_expand_args=False)
    except (PumpireError, OSError) as error:
        notify(explain(error))
        sys.exit(1)
