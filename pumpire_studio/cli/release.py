"""`mask`, `setup-faces`, `export` and `verify`."""

from pathlib import Path
from typing import Annotated

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.core.errors import PumpireError

commands = typer.Typer()


@commands.command("mask")
def edit_masks(
    scene: Annotated[Path, typer.Argument(metavar="SCENE", help="The scene's folder.")],
    frame: Annotated[int | None, typer.Option(help="The recorded frame that the box or the faces are in.")] = None,
    box: Annotated[str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Mask what is in this box.")] = None,
    faces: Annotated[bool, typer.Option("--faces", help="Mask the faces that screening finds.")] = False,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Say that those faces may be shown.")] = False,
    undismiss: Annotated[bool, typer.Option("--undismiss", help="Take every dismissal back.")] = False,
    correct: Annotated[int | None, typer.Option(metavar="MASK", help="Give --box or --gone to this mask.")] = None,
    gone: Annotated[bool, typer.Option("--gone", help="What that mask covers is not in view in --frame.")] = False,
    accept: Annotated[int | None, typer.Option(metavar="MASK", help="You have looked where it is unsure.")] = None,
    remove: Annotated[int | None, typer.Option(metavar="MASK", help="Delete this mask.")] = None,
) -> None:
    """Mask a face, a plate or a screen through the whole take. With no option, list the masks and the faces."""
    from pumpire_studio.privacy import actions
    from pumpire_studio.privacy.concerns import privacy_concerns
    from pumpire_studio.scenes.scene import Scene

    if sum((box is not None, gone, faces, dismiss, undismiss, accept is not None, remove is not None)) > 1:
        raise PumpireError("Give only one of --box, --gone, --faces, --dismiss, --undismiss, --accept and --remove.")
    places = box is not None or gone
    if (gone and correct is None) or (correct is not None and not places):
        raise PumpireError("To correct a mask, give --correct MASK and --frame, with --box or --gone.")
    if places != (frame is not None) and not (faces or dismiss):
        raise PumpireError("A box and its frame go together: --frame N --box X0,Y0,X1,Y1.")
    with progress_bar() as progress:
        if faces or dismiss:
            (actions.mask_faces if faces else actions.dismiss_faces)(scene, frame, progress)
        elif frame is not None:
            actions.mask_scene(scene, frame, None if box is None else _numbers(box), correct, progress)
        elif undismiss:
            actions.restore_faces(scene)
        elif accept is not None:
            actions.accept_mask(scene, accept)
        elif remove is not None:
            actions.remove_mask(scene, remove)
        with Scene(scene) as opened:
            lines = list(actions.describe_masks(opened, progress))
            concerns = privacy_concerns(opened.recording, opened.annotation, progress)
    for line in lines:
        print(line)
    for concern in concerns:
        notify(f"{concern.code}: {concern.message}")


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.strip("()[] ").replace(",", " ").split()]
    except ValueError:
        raise PumpireError(f"{text!r} is not a box; give four numbers of pixels, such as 410,220,530,270.") from None


@commands.command()
def setup_faces(
    weights: Annotated[Path | None, typer.Argument(help="A copy of the weights, in place of the download.")] = None,
) -> None:
    """Fetch the face detector now, before going offline."""
    from pumpire_studio.privacy.weights import set_up_faces

    print(f"The face detector is ready, at {set_up_faces(weights)}.")


@commands.command()
def export(
    workspace: Annotated[Path, typer.Argument(help="The folder that holds the scenes.")],
    release: Annotated[Path, typer.Argument(help="A new folder for the release.")],
    draft: Annotated[bool, typer.Option("--draft", help="Also take unapproved scenes that have a length.")] = False,
    scene: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Take only this scene. Repeat it.")] = None,
    version: Annotated[str | None, typer.Option(help="Such as 1.1.0; by default the next.")] = None,
    name: Annotated[str | None, typer.Option(help="The dataset's title.")] = None,
    license: Annotated[
        str | None, typer.Option("--license", "--licence", help="Such as cc-by-4.0. None is assumed.")
    ] = None,
    author: Annotated[list[str] | None, typer.Option(metavar="NAME", help="An author. Repeat it.")] = None,
    contact: Annotated[str | None, typer.Option(help="Where to report an error, or ask for a removal.")] = None,
    description: Annotated[str | None, typer.Option(help="What the dataset is for.")] = None,
    collection: Annotated[str | None, typer.Option(help="Where, when and with what it was recorded.")] = None,
    citation: Annotated[str | None, typer.Option(help="How to cite it, such as a BibTeX entry.")] = None,
    coco: Annotated[bool, typer.Option("--coco", help="Also write the labels as COCO keypoints.")] = False,
    landmarks: Annotated[bool, typer.Option(help="Derive landmarks and chords from the images.")] = True,
    despite_surfaces: Annotated[
        bool, typer.Option("--despite-surfaces", help="Derive them in transparent and reflective scenes too.")
    ] = False,
) -> None:
    """Write a workspace's approved scenes as a release. The workspace remembers the title and the card's details."""
    from pumpire_studio.publishing.export import export_release

    with progress_bar() as progress:
        exported = export_release(
            workspace,
            release,
            draft=draft,
            name=name,
            version=version,
            license=license,
            coco=coco,
            scenes=scene or None,
            description=description,
            authors=author or None,
            contact=contact,
            citation=citation,
            collection=collection,
            landmarks=landmarks,
            despite_surfaces=despite_surfaces,
            progress=progress,
        )
    for notice in exported.notices:
        notify(notice)
    for changed, how in exported.changes.items():
        print(f"{changed}: {how}")
    print(exported)


@commands.command()
def verify(release: Annotated[Path, typer.Argument(help="The release's folder.")]) -> None:
    """Check a release's files, checksums, labels and splits, and name every fault."""
    from pumpire_studio.publishing.verify import verify_release

    with progress_bar() as progress:
        found = verify_release(release, progress)
    for note in found.notes:
        notify(f"Note: {note}")
    if not found.ok:
        notify("\n".join([*found.faults, f"{release} {found.verdict}."]))
        raise typer.Exit(1)
    print(f"{release} {found.verdict}.")
