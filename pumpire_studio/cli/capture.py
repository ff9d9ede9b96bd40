"""Commands that bring frames in."""

from pathlib import Path

import typer

from pumpire_studio.cli.console import progress_bar

commands = typer.Typer()


@commands.command("import")
def import_(source: Path, scene: Path, intrinsics: Path | None = None, depth_scale: float | None = None) -> None:
    """Make a scene from a folder of colour and depth images."""
    from pumpire_studio.capture.importing import import_scene

    with progress_bar() as progress:
        import_scene(source, scene, intrinsics, depth_scale, progress)
