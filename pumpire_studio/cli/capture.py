"""The commands for recording."""

from pathlib import Path
from typing import Annotated

import typer

from pumpire_studio.capture.camera.devices import (
    DEFAULT_FRAMES,
    MOST_FRAMES_TO_COVER,
    NO_CAMERA,
    SIMULATED_CAMERA,
    Settings,
    list_cameras,
)
from pumpire_studio.capture.sticker_sheet import Paper, sticker_sheet
from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()
_FRAMES_HELP = f"Stop after this many frames: {DEFAULT_FRAMES}, or {MOST_FRAMES_TO_COVER} with --until-covered."


@commands.command()
def record(
    scene: Annotated[Path, typer.Argument(help="The new scene's folder.")],
    frames: Annotated[int | None, typer.Option(help=_FRAMES_HELP, show_default=False)] = None,
    until_covered: Annotated[
        bool, typer.Option("--until-covered", help="Stop once the take is varied enough.")
    ] = False,
    simulated: Annotated[bool, typer.Option("--simulated", help="Record the simulated camera.")] = False,
    camera: Annotated[str | None, typer.Option(metavar="SERIAL", help="Which of several cameras.")] = None,
    exposure: Annotated[float | None, typer.Option(metavar="MS", help="Colour exposure; automatic by default.")] = None,
    laser: Annotated[int, typer.Option(metavar="MW", help="Laser power; 0 turns it off.")] = Settings.laser_mw,
) -> None:
    """Record a scene from a RealSense camera. Ctrl+C stops early and keeps the frames."""
    from pumpire_studio.capture.camera.recorder import record_scene

    if simulated and camera:
        raise PumpireError("Give --simulated or --camera, not both.")
    if frames is None:
        frames = MOST_FRAMES_TO_COVER if until_covered else DEFAULT_FRAMES
    with progress_bar() as progress:
        source = SIMULATED_CAMERA if simulated else camera
        recorded = record_scene(scene, source, frames, Settings(exposure, laser), progress, until_covered)
    if recorded.interruption:
        raise PumpireError(str(recorded))
    print(recorded)
    if until_covered and not recorded.covered:
        cause = ": the sheet's red and blue stickers were never found together" if recorded.covered is None else ""
        notify(f"The take ended before it was covered{cause}.")


@commands.command()
def doctor(
    folder: Annotated[Path, typer.Argument(help="Where you will record.", exists=True, file_okay=False)] = Path(),
    simulated: Annotated[bool, typer.Option("--simulated", help="Test the simulated camera.")] = False,
) -> None:
    """Test the camera, USB and disk. The output holds nothing private, and can go in a bug report."""
    from pumpire_studio.capture.camera.doctor import examine

    verdicts = set()
    for finding in examine(folder, [SIMULATED_CAMERA] if simulated else None):
        print(str(finding).rstrip(), flush=True)
        verdicts.add(finding.verdict)
    if "FAILED" in verdicts:
        raise typer.Exit(1)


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
    file: Annotated[Path, typer.Argument(help="The PDF to write.")] = Path("stickers.pdf"),
    paper: Paper = "a4",
) -> None:
    """Write a printable sheet of red and blue stickers."""
    from pumpire_studio.core.files import refuse_existing, write_atomically

    refuse_existing(file)
    write_atomically(file, sticker_sheet(paper))
    print(f"Wrote {file}; print it at 100% and check its ruler.")
