"""`import`."""

from pathlib import Path
from typing import Annotated

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()


@commands.command("import")
def import_(
    source: Annotated[Path, typer.Argument(help="A .bag, .db3 or .mcap file, a folder of images, or a release.")],
    scene: Annotated[Path, typer.Argument(help="The new scene's folder; for a release, the workspace.")],
    intrinsics: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The colour camera's, as JSON or a 3×3 matrix.")
    ] = None,
    depth_scale: Annotated[
        float | None, typer.Option(metavar="METRES", help="Metres per depth unit: 0.001 for millimetres.")
    ] = None,
) -> None:
    """Make a scene from a recording or a folder of images, or reopen a release as scenes."""
    from pumpire_studio.capture.importers.importing import import_scene
    from pumpire_studio.release.reader import is_release

    if is_release(source):
        from pumpire_studio.publishing.reopening import reopen_release

        if intrinsics or depth_scale is not None:
            raise PumpireError("A release holds its own intrinsics and depth scale; leave those options out.")
        with progress_bar() as progress:
            folders = reopen_release(source, scene, progress)
        print(f"Reopened in {scene}: {', '.join(folder.name for folder in folders)}.")
        return
    with progress_bar() as progress:
        imported = import_scene(source, scene, intrinsics, depth_scale, progress)
    for note in imported.notes:
        notify(note)
    print(imported)
