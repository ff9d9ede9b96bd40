"""The commands that review scenes and look after them."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

if TYPE_CHECKING:
    from pumpire_studio.core.annotation import Annotation
    from pumpire_studio.review.actions import Batch

commands = typer.Typer()
SceneFolder = Annotated[Path, typer.Argument(metavar="SCENE", help="The scene's folder.")]
SceneFolders = Annotated[list[Path], typer.Argument(metavar="SCENE...", help="The scenes' folders.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@commands.command("set")
def set_details(
    scene: SceneFolder,
    length: Annotated[list[str] | None, typer.Option(help='A tape reading, like "73.5 cm". Repeat for more.')] = None,
    pair: Annotated[tuple[str, str] | None, typer.Option(metavar="A B", help="The pair that was measured.")] = None,
    environment: Annotated[str | None, typer.Option(help="indoor, outdoor or none.")] = None,
    surface: Annotated[
        list[str] | None,
        typer.Option(help="transparent, reflective, repetitive, textureless, slender, sharp-edge or none. Repeat it."),
    ] = None,
    add_sticker: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A sticker beyond A and B.")] = None,
    remove_sticker: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Remove a sticker, with its labels and its pairs.")
    ] = None,
    notes: Annotated[str | None, typer.Option(help="Private notes, in place of the old ones. Never released.")] = None,
    look_again: Annotated[bool | None, typer.Option(help="Flag the scene for another look, or clear that.")] = None,
) -> None:
    """Set a scene's tape length, tags, stickers or notes."""
    from pumpire_studio.core.lengths import format_length
    from pumpire_studio.review.actions import set_scene

    if all(
        given is None for given in (length, pair, environment, surface, add_sticker, remove_sticker, notes, look_again)
    ):
        raise PumpireError("There is nothing to set; give --length, --environment or another option of `set --help`.")
    surfaces = [] if surface in (["none"], [""]) else surface
    annotation = set_scene(
        scene, length or (), pair, environment, surfaces, add_sticker or (), remove_sticker or (), notes, look_again
    )
    for each in annotation.pairs:
        print(f"{each.name}: {format_length(each.length_m) if each.length_m else 'no tape length'}")
    _note_lost_approval(annotation)


@commands.command()
def exclude(
    scene: SceneFolder,
    frames: Annotated[list[str], typer.Argument(help="Recorded frames, such as 100-130 7. Ends are included.")],
    restore: Annotated[bool, typer.Option("--restore", help="Take excluded frames back instead.")] = False,
) -> None:
    """Keep frames out of every release. A single chosen frame takes the stretch that it stands for with it."""
    from pumpire_studio.review.actions import exclude_frames
    from pumpire_studio.review.edits.frame_edits import format_frames
    from pumpire_studio.review.propagation import outdated

    done = exclude_frames(scene, frames, restore)
    changed = format_frames(done.frames) or "no further frames"
    print(f"{'Restored' if restore else 'Excluded'} {changed}; {len(done.annotation.chosen)} frames are chosen.")
    if done.replacements:
        print(f"Newly chosen, so look at them: {format_frames(done.replacements)}")
    if stale := outdated(done.annotation):
        notify(f"The anchors of {' and '.join(stale)} have changed; track again.")
    _note_lost_approval(done.annotation)


@commands.command()
def show(scene: SceneFolder, as_json: AsJson = False) -> None:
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
    from pumpire_studio.review.overview import read_summary

    if withdraw:
        withdraw_approval(scene)
        print("Not approved.")
        return
    try:
        with progress_bar() as progress:
            annotation = approve_scene(scene, override, progress)
    except NeedsReason as warnings:
        raise PumpireError(f"Not approved: {warnings} Mend that, or give --override REASON.") from None
    for check in read_summary(scene).checks:  # the notes, among them any check that could not run
        notify(f"Note: {check.message}")
    print(f"Approved, with {len(annotation.usable_frames)} frames.")


@commands.command("list")
def list_workspace(
    workspace: Annotated[Path, typer.Argument(help="The folder that holds the scenes.")], as_json: AsJson = False
) -> None:
    """List a workspace's scenes: status, split, name, tape, range, size on disk, tags and checks."""
    from pumpire_studio.review.overview import as_line, list_scenes, tally

    summaries = list_scenes(workspace)
    if as_json:
        rows = [{"name": scene.folder.name} | scene.model_dump(mode="json", exclude={"folder"}) for scene in summaries]
        print(json.dumps(rows, indent=1))
        return
    width = max((len(scene.folder.name) for scene in summaries), default=0)
    print(*(as_line(scene, width) for scene in summaries), tally(len(summaries), summaries), sep="\n")


@commands.command()
def tag(
    scenes: SceneFolders,
    add: Annotated[list[str] | None, typer.Option(metavar="TAG", help="An environment or surface. Repeat it.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="TAG", help="Likewise.")] = None,
) -> None:
    """Add or remove tags of many scenes. Their other tags stay."""
    from pumpire_studio.review.actions import tag_scenes

    if not (add or remove):
        raise PumpireError("There is nothing to do; give --add or --remove.")
    with progress_bar() as progress:
        batch = tag_scenes(scenes, add or (), remove or (), progress)
    _report(batch, "Tagged")


@commands.command()
def free(scenes: SceneFolders, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Free disk: delete the unchosen frames of approved scenes, for good."""
    from pumpire_studio.review.actions import free_disk
    from pumpire_studio.review.overview import format_size

    if not yes:
        typer.confirm("No other frame can be swapped in afterwards. Delete the unchosen frames?", abort=True, err=True)
    with progress_bar() as progress:
        batch = free_disk(scenes, progress)
    _report(batch, f"Freed {format_size(batch.freed_bytes)} in")


@commands.command()
def history(scene: SceneFolder) -> None:
    """List the earlier versions of a scene's annotation, newest first."""
    from pumpire_studio.scenes.recovery import earlier_versions

    versions = earlier_versions(scene)
    for number, version in enumerate(versions, 1):
        print(f"{number:3}  {version.saved_at.astimezone():%Y-%m-%d %H:%M:%S}  {version.description}")
    if not versions:
        print("There is no earlier version.")


@commands.command()
def restore(
    scene: SceneFolder,
    version: Annotated[int | None, typer.Argument(help="Its number in `history`; by default the newest.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start afresh on the frames instead.")] = False,
    drop_damaged: Annotated[
        bool, typer.Option("--drop-damaged", help="Delete damaged frames instead, if there is no copy to restore.")
    ] = False,
) -> None:
    """Bring back an earlier version of a scene's annotation. The one that it replaces is kept."""
    from pumpire_studio.review.edits.frame_edits import format_frames
    from pumpire_studio.scenes.housekeeping import drop_damaged_frames
    from pumpire_studio.scenes.recovery import describe_annotation, restore_version, start_afresh

    if (version is not None) + fresh + drop_damaged > 1:
        raise PumpireError("Give only one of a version, --fresh and --drop-damaged.")
    if drop_damaged:
        with progress_bar() as progress:
            dropped = drop_damaged_frames(scene, progress)
        print(f"Deleted the damaged frames {format_frames(dropped)}." if dropped else "No frame is damaged.")
    else:
        annotation = start_afresh(scene) if fresh else restore_version(scene, 1 if version is None else version)
        print(f"The scene now has: {describe_annotation(annotation)}.")


def _note_lost_approval(annotation: Annotation) -> None:
    if annotation.approval and not annotation.approved:
        notify("The scene has changed since it was approved; approve it again.")


def _report(batch: Batch, verb: str) -> None:
    print(f"{verb} {len(batch.done)} of {len(batch.done) + len(batch.failed)} scenes.")
    for folder, reason in batch.failed.items():
        notify(f"{folder.name}: {reason}")
    if batch.failed:
        raise typer.Exit(1)
