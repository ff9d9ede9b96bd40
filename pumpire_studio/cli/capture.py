"""The commands for recording."""

from pathlib import Path
from typing import Annotated

import typer

from pumpire_studio.capture.camera.devices import DEFAULT_FRAMES, NO_CAMERA, SIMULATED_CAMERA, Settings, list_cameras
from pumpire_studio.capture.sticker_sheet import Paper, sticker_sheet
from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()


@commands.command()
def record(
    scene: Annotated[Path, typer.Argument(help="The new scene's folder.")],
    frames: Annotated[int, typer.Option(help="Stop after this many frames.")] = DEFAULT_FRAMES,
    simulated: Annotated[bool, typer.Option("--simulated", help="Record the simulated camera.")] = False,
    camera: Annotated[str | None, typer.Option(metavar="SERIAL", help="Which of several cameras.")] = None,
    exposure: Annotated[float | None, typer.Option(metavar="MS", help="Colour exposure; automatic by default.")] = None,
    laser: Annotated[int, typer.Option(metavar="MW", help="Laser power; 0 turns it off.")] = Settings.laser_mw,
) -> None:
    """Record a scene from a RealSense camera. Ctrl+C stops early and keeps the frames."""
    from pumpire_studio.capture.camera.recorder import record_scene

    if simulated and camera:
        raise PumpireError("Give --simulated or --camera, not both.")
    with progress_bar() as progress:
        settings = Settings(exposure, laser)
        recorded = record_scene(scene, SIMULATED_CAMERA if simulated else camera, frames, settings, progress)
    if recorded.interruption:
        raise PumpireError(str(recorded))
    print(recorded)


@commands.command()
def devices() -> None:
    """List the cameras that can record."""
    try:
        cameras = list_cameras()
        if not cameras:
            notify(NO_CAMERA)
    except PumpireError as error:
        cameras = []
        notify(str(error))
    for camera in (*cameras, SIMULATED_CAMERA):
        print(f"{camera}: {camera.problem or 'ready'}")


@commands.command("sticker-sheet")
def sticker_sheet_(
    file: Annotated[Path, typer.Argument(help="The PDF to write.")] = Path("stickers.pdf"), paper: Paper = "a4"
) -> None:
    """Write a printable sheet of 20 mm stickers."""
    from pumpire_studio.core.files import refuse_existing, write_atomically

    refuse_existing(file)
    write_atomically(file, sticker_sheet(paper))
    print(f"Wrote {file}; print it at 100% and check its ruler.")
