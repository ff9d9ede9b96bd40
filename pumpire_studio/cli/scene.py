"""The commands that work on one scene."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()
SceneFolder = Annotated[Path, typer.Argument(metavar="SCENE", help="The scene's folder.")]


@commands.command("set")
def set_details(
    scene: SceneFolder,
    length: Annotated[list[str] | None, typer.Option(help='A tape reading, like "73.5 cm". Repeat for more.')] = None,
    pair: Annotated[tuple[str, str] | None, typer.Option(metavar="A B", help="The pair that was measured.")] = None,
    environment: Annotated[str | None, typer.Option(help="indoor or outdoor.")] = None,
    surface: Annotated[
        list[str] | None,
        typer.Option(help="transparent, reflective, repetitive, textureless, slender, sharp-edge or none. Repeat it."),
    ] = None,
    add_sticker: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A sticker beyond A and B.")] = None,
) -> None:
    """Set a scene's tape length or tags."""
    from pumpire_studio.core.lengths import format_length
    from pumpire_studio.review.actions import set_scene

    if not (length or environment or surface or add_sticker) or (pair and not length):
        raise PumpireError("There is nothing to set; give --length, --environment, --surface or --add-sticker.")
    surfaces = [] if surface == ["none"] else surface or None
    annotation = set_scene(scene, length or (), pair, environment, surfaces, add_sticker or ())
    for each in annotation.pairs:
        print(f"{each.name}: {format_length(each.length_m) if each.length_m else 'no tape length'}")
    if annotation.approval and not annotation.approved:
        notify("The scene has changed since it was approved; approve it again.")


@commands.command()
def show(scene: SceneFolder, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show a scene's labels, lengths, split and checks."""
    from pumpire_studio.review.actions import show_scene
    from pumpire_studio.review.showing import as_text

    with progress_bar() as progress:
        shown = show_scene(scene, progress)
    print(json.dumps(shown, indent=1) if as_json else as_text(shown))


@commands.command()
def approve(
    scene: SceneFolder,
    override: Annotated[str | None, typer.Option(metavar="REASON", help="Why the warnings do not apply.")] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take an approval back instead.")] = False,
) -> None:
    """Approve a scene for release."""
    from pumpire_studio.review.actions import approve_scene, withdraw_approval
    from pumpire_studio.review.approval import NeedsReason

    if withdraw:
        withdraw_approval(scene)
        print("Not approved.")
        return
    try:
        with progress_bar() as progress:
            annotation = approve_scene(scene, override, progress)
    except NeedsReason as warnings:
        raise PumpireError(f"Not approved: {warnings} Mend that, or give --override REASON.") from None
    print(f"Approved, with {len(annotation.usable_frames)} frames.")


@commands.command("list")
def list_scenes(workspace: Annotated[Path, typer.Argument(help="The folder that holds the scenes.")]) -> None:
    """List a workspace's scenes, with their status and split."""
    from pumpire_studio.review.overview import read_summary, tally
    from pumpire_studio.scenes.workspace import scene_folders

    summaries = [read_summary(folder) for folder in scene_folders(workspace)]
    for scene in summaries:
        print(f"{scene.status:13} {scene.split or '':7} {scene.folder.name}  {scene.fault or ', '.join(scene.tags)}")
    print(tally(len(summaries), summaries))
