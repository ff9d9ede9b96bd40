"""`models`, `predict` and `convert`."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from pumpire_studio.cli.console import notify, progress_bar
from pumpire_studio.cli.scoring import ReleaseFolder, SkipChecksOption
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import Progress

commands = typer.Typer()

RunFolder = Annotated[Path, typer.Argument(help="The run's folder. One that is partly written is finished.")]
InputOption = Annotated[Literal["image", "video"], typer.Option(help="Single frames, or the groups of ten.")]
IntrinsicsOption = Annotated[
    Literal["predicted", "dataset"] | None, typer.Option(help="Whose K an estimation model is scored with.")
]
SampledOption = Annotated[bool, typer.Option("--sampled", help="Keep only the values that are scored, not whole maps.")]


@commands.command()
def models(as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False) -> None:
    """List the models that predict knows by name."""
    from pumpire_studio.scoring.models.catalogue import CATALOGUE

    if as_json:
        print(json.dumps([asdict(entry) | {"settings": entry.settings} for entry in CATALOGUE.values()], indent=1))
        return
    for entry in CATALOGUE.values():
        print(entry.name, *(f"  {label:<12}{fact}" for label, fact in entry.facts.items()), "", sep="\n")
    print("predict also takes module:function, file.py:function, and the other metric depth models of transformers.")


@commands.command()
def predict(
    release: ReleaseFolder,
    run: RunFolder,
    model: Annotated[
        str,
        typer.Option(help="A name that `models` lists, module:function, file.py:function, or a transformers model."),
    ],
    name: Annotated[str | None, typer.Option(help="The run's name on the leaderboard; by default the model's.")] = None,
    python: Annotated[
        str | None, typer.Option(help="The interpreter or environment to run it in; it needs only numpy and the model.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(help="Other weights for a listed model: a Hugging Face id, or a path.")
    ] = None,
    input: Annotated[
        Literal["image", "video"] | None,
        typer.Option(help="Single frames, or the groups of ten; by default the first that the model takes."),
    ] = None,
    task: Annotated[
        Literal["estimation", "completion"] | None,
        typer.Option(help="By default, what the function's arguments imply."),
    ] = None,
    intrinsics: IntrinsicsOption = None,
    sampled: SampledOption = False,
    prior_pixels: Annotated[
        int | None, typer.Option(help="Give completion only this many random sensor pixels.")
    ] = None,
    prior_views: Annotated[
        float | None, typer.Option(help="Give video completion depth for this share of views.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the priors' pixels and views.")] = 0,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Do only part I of N, counted from 0.")] = "0/1",
    device: Annotated[
        str | None, typer.Option(help="For a listed or transformers model; by default a GPU if there is one.")
    ] = None,
    skip_sanity_checks: SkipChecksOption = False,
) -> None:
    """Run a model over a release, and keep its predictions as a run."""
    from pumpire_studio.scoring import predict as predicting

    if not (parts := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", shard)):
        raise PumpireError(f"The shard {shard!r} is not of the form I/N, such as 0/8.")
    with progress_bar() as progress:
        written = predicting.predict(
            release,
            run,
            model,
            name=name,
            input=input,
            task=task,
            intrinsics=intrinsics,
            sampled=sampled,
            prior_pixels=prior_pixels,
            prior_views=prior_views,
            seed=seed,
            shard=(int(parts[1]), int(parts[2])),
            python=python,
            weights=weights,
            device=device,
            skip_sanity_checks=skip_sanity_checks,
            progress=progress if sys.stderr.isatty() else _log_each_stage(),
        )
    print(written)


def _log_each_stage() -> Progress:
    """A batch job runs for hours, and has a log instead of a terminal."""
    seen = set()

    def log(stage: str, done: int, total: int) -> None:
        if stage not in seen:
            seen.add(stage)
            notify(f"{stage} ({done} of {total} done)" if total else stage)

    return log


@commands.command()
def convert(
    release: ReleaseFolder,
    run: Annotated[Path, typer.Argument(help="A new folder for the run.")],
    files: Annotated[
        str, typer.Option(help="The depth files (.npy, .npz or .png), such as 'out/{scene}/{frame:06d}.png'.")
    ],
    name: Annotated[str, typer.Option(help="The run's name on the leaderboard.")],
    input: InputOption = "image",
    task: Annotated[
        Literal["estimation", "completion"], typer.Option(help="Whether it was given depth.")
    ] = "estimation",
    depth_scale: Annotated[float | None, typer.Option(help="Metres per unit; needed for PNGs.")] = None,
    key: Annotated[str, typer.Option(help="Which array of an .npz is the depth.")] = "depth",
    inverse: Annotated[bool, typer.Option("--inverse", help="The files hold 1 / depth.")] = False,
    focal: Annotated[float | None, typer.Option(help="The focal length, in the depth map's pixels.")] = None,
    fov: Annotated[float | None, typer.Option(help="The horizontal field of view, in degrees.")] = None,
    intrinsics: IntrinsicsOption = None,
    box: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="X0 Y0 X1 Y1", help="The part of the frame that the maps span."),
    ] = None,
    sampled: SampledOption = False,
    skip_sanity_checks: SkipChecksOption = False,
) -> None:
    """Make a run from the depth files that a model's own script wrote."""
    from pumpire_studio.scoring import convert as converting

    load = converting.file_loader(
        files, scale=depth_scale, key=key, inverse=inverse, focal_px=focal, fov_degrees=fov, box=box
    )
    with progress_bar() as progress:
        written = converting.convert(
            release,
            run,
            load,
            name=name,
            input=input,
            task=task,
            intrinsics=intrinsics or "predicted",
            sampled=sampled,
            skip_sanity_checks=skip_sanity_checks,
            progress=progress,
        )
    print(written)
