"""`track`."""

import gc
import os
import re
from typing import Annotated, Literal

import typer

from pumpire_studio.cli.console import progress_bar
from pumpire_studio.cli.scene import SceneFolder
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()


@commands.command()
def track(
    scene: SceneFolder,
    frame: Annotated[int | None, typer.Option(help="The recorded frame that the points are in, from 0.")] = None,
    point: Annotated[list[str] | None, typer.Option(metavar="A=U,V", help="A sticker's centre. Repeat it.")] = None,
    tracker: Annotated[Literal["builtin", "cotracker3"], typer.Option(help="What proposes positions.")] = "builtin",
    snap: Annotated[bool, typer.Option(help="Move each point to the centre of the disc under it.")] = True,
) -> None:
    """Label every frame from the points given and from earlier ones. With none, find the printed sheet's stickers."""
    if tracker == "builtin":  # its matrices and windows are small, so the libraries' own threads would only spin
        for pool in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
            os.environ.setdefault(pool, "1")
    from pumpire_studio.core.labels import count_states
    from pumpire_studio.review.tracking import track_scene

    gc.freeze()  # looking through the imports for cycles would take a twentieth of a short clip's time
    points = dict(map(_parse_point, point or []))
    if len(points) < len(point or []):
        raise PumpireError("Each sticker can have only one --point in a call.")
    with progress_bar() as progress:
        tracked = track_scene(scene, frame, points, tracker, snap, progress)
    states = count_states([tracked.state(number, name) for number in tracked.chosen for name in tracked.stickers])
    print(f"{len(tracked.chosen)} frames chosen; labels: {states or 'none'}.")


def _parse_point(text: str) -> tuple[str, tuple[float, float]]:
    number = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
    if not (parts := re.fullmatch(rf"(.+)=\s*\(?{number},{number}\)?\s*", text)):
        raise PumpireError(f"Write a point as NAME=U,V with decimal points, like A=412.3,300; {text!r} is not that.")
    return parts[1].strip(), (float(parts[2]), float(parts[3]))
