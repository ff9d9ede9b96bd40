"""The `pumpire-studio` command."""

import sys

import typer

from pumpire_studio.cli import capture, cotracker, release, scene, scoring
from pumpire_studio.cli.console import notify
from pumpire_studio.core.errors import PumpireError, explain

app = typer.Typer(rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False)
for module in (capture, scene, cotracker, release, scoring):
    app.add_typer(module.commands)


@app.callback()
def studio() -> None:
    """Build and score tape-measured RGB-D benchmarks. With no command, opens the window."""


def main() -> None:
    try:
        app(prog_name="pumpire-studio")
    except (PumpireError, OSError) as error:
        notify(explain(error))
        sys.exit(1)
