"""`import` and `resolve`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()

_LABELS_LISTED = 12


@commands.command("import")
def import_(
    source: Annotated[
        Path, typer.Argument(help="A .bag, .db3 or .mcap file, a folder of images, a release, a workspace or a scene.")
    ],
    destination: Annotated[
        Path, typer.Argument(help="The new scene's folder; for a release, a workspace or a scene, the workspace.")
    ],
    intrinsics: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The calibration, as JSON, YAML or a 3×3 matrix.")
    ] = None,
    depth_scale: Annotated[
        float | None, typer.Option(metavar="METRES", help="Metres per depth unit: 0.001 for millimetres.")
    ] = None,
    channels: Annotated[
        Literal["rgb", "bgr"] | None, typer.Option(help="The order of the channels in .npy colour.")
    ] = None,
    aligned: Annotated[
        bool | None,
        typer.Option(
            "--aligned/--unaligned", help="Whether a folder's depth is aligned to colour.", show_default=False
        ),
    ] = None,
) -> None:
    """Import a recording, or merge a workspace.

    A recording or a folder of images makes a new scene. A release is reopened, and a workspace or scene is merged.
    """
    from pumpire_studio.capture.importers.importing import import_scene
    from pumpire_studio.capture.importers.kinds import source_kind

    if (kind := source_kind(source)) == "recording":
        with progress_bar() as progress:
            imported = import_scene(
                source, destination, intrinsics, depth_scale, progress, channels=channels, aligned=aligned
            )
        for note in imported.notes:
            notify(note)
        print(imported)
    elif any(option is not None for option in (intrinsics, depth_scale, channels, aligned)):
        raise PumpireError(f"A {kind} holds its own calibration; leave those options out.")
    elif kind == "release":
        _reopen(source, destination)
    else:
        _merge(source, destination)


def _reopen(release: Path, workspace: Path) -> None:
    from pumpire_studio.publishing.reopening import reopen_release

    with progress_bar() as progress:
        folders = reopen_release(release, workspace, progress)
    print(f"Reopened in {workspace}: {', '.join(folder.name for folder in folders)}.")


def _merge(source: Path, workspace: Path) -> None:
    from pumpire_studio.capture.importers.workspaces import merge_workspace, summary

    with progress_bar() as progress:
        merged = merge_workspace(source, workspace, progress)
    for scene in merged:
        print(scene)
        if scene.outcome == "conflict" and scene.folder:
            _show_conflict(scene.folder)
    print(summary(merged))
    if any(scene.outcome == "left out" for scene in merged):
        raise typer.Exit(1)


@commands.command()
def resolve(
    scenes: Annotated[list[Path], typer.Argument(metavar="SCENE...", help="Scenes that have two annotations.")],
    keep: Annotated[
        Literal["ours", "theirs"] | None, typer.Option(help="Choose. Without it, only the differences are shown.")
    ] = None,
) -> None:
    """Show how a scene's two annotations differ, or choose one. The other is kept in the scene's merged/ folder."""
    from pumpire_studio.scenes.merging.conflicts import resolve_conflict
    from pumpire_studio.scenes.scene import conflict_copies

    for scene in scenes:
        if keep and conflict_copies(scene):
            resolve_conflict(scene, keep)
            print(f"{scene}: kept {keep}.")
            if not conflict_copies(scene):
                continue
        print(f"{scene}:")
        _show_conflict(scene)


def _show_conflict(folder: Path) -> None:
    from pumpire_studio.core.text.markup import printable
    from pumpire_studio.review.differences import label_differences, other_differences
    from pumpire_studio.scenes.merging.conflicts import first_conflict
    from pumpire_studio.scenes.scene import Scene

    with Scene(folder) as scene:
        conflict = first_conflict(scene)
    if conflict is None:
        print("  It has only one annotation.")
        return
    if conflict.theirs is None:
        print(f"  Only ours can be kept: {conflict.fault}")
    else:
        labels, rest = label_differences(conflict.ours, conflict.theirs, _LABELS_LISTED)
        rows = [*other_differences(conflict.ours, conflict.theirs), *(each.described() for each in labels)]
        for row in rows:
            print(f"  {printable(row.what)}\n    ours:   {printable(row.ours)}\n    theirs: {printable(row.theirs)}")
        if rest:
            print(f"  {rest}.")
        elif not rows:
            print(f"  {conflict.file.name} says the same as ours.")
    print(f'  Choose with: pumpire-studio resolve "{folder}" --keep ours (or theirs)')
