"""`export` and `verify`."""

from pathlib import Path
from typing import Annotated

import typer

from pumpire_studio.cli.console import notify, progress_bar

commands = typer.Typer()


@commands.command()
def export(
    workspace: Annotated[Path, typer.Argument(help="The folder that holds the scenes.")],
    release: Annotated[Path, typer.Argument(help="A new folder for the release.")],
    draft: Annotated[bool, typer.Option("--draft", help="Also take unapproved scenes that have a length.")] = False,
    name: Annotated[str | None, typer.Option(help="The dataset's title.")] = None,
    version: Annotated[str | None, typer.Option(help="Such as 1.1.0; by default 1.0.0.")] = None,
    license: Annotated[
        str | None, typer.Option("--license", "--licence", help="Such as cc-by-4.0. None is assumed.")
    ] = None,
    coco: Annotated[bool, typer.Option("--coco", help="Also write the labels as COCO keypoints.")] = False,
) -> None:
    """Write a workspace's approved scenes as a release."""
    from pumpire_studio.publishing.export import DEFAULT_NAME, DEFAULT_VERSION, export_release

    with progress_bar() as progress:
        exported = export_release(
            workspace,
            release,
            draft=draft,
            name=name or DEFAULT_NAME,
            version=version or DEFAULT_VERSION,
            license=license,
            coco=coco,
            progress=progress,
        )
    for notice in exported.notices:
        notify(notice)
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
