"""A run on disk: one model's predictions for one release."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, NonNegativeInt, PositiveInt, StringConstraints

from pumpire_studio.core.documents import Record, read_document
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.release.format import AnyCase

RUN_FILE = "run.json"
RUN_VERSION = 2
CONVERTED = "converted"

Input = Literal["image", "video"]
Task = Literal["estimation", "completion"]


class Digests(Record):
    """Of a scene's images, video groups and labels."""

    images: str
    groups: str
    labels: str | None = None
    """Only in runs that keep just the values at the labels."""


class Prior(Record):
    """How much of the sensor's depth a completion model is given. By default, all of it."""

    pixels: PositiveInt | None = None
    views: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of a group's frames that come with depth."""
    seed: NonNegativeInt = 0

    def __str__(self) -> str:
        parts = [f"{self.pixels:,} px" if self.pixels else "", f"{self.views:.0%} of views" if self.views else ""]
        return ", ".join(filter(None, parts))


class RunInfo(Record, coerce_numbers_to_str=True):
    """What a run says of itself, in run.json and in results."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    input: Annotated[Input, AnyCase]
    task: Annotated[Task, AnyCase]
    intrinsics: Annotated[Literal["predicted", "dataset"], AnyCase] = "predicted"
    """Whose K an estimation run is back-projected with. Completion always uses the dataset's."""
    model: str | None = None
    fingerprint: str | None = None
    """A digest of the model's code, and of its weights where they are known."""
    prior: Prior | None = None
    skip_sanity_checks: bool = False

    @property
    def setting(self) -> str:
        return f"{self.input} {self.task}"

    @property
    def uses_own_k(self) -> bool:
        return self.task == "estimation" and self.intrinsics == "predicted"


class RunDocument(RunInfo):
    format: Literal["pumpire-run"] = "pumpire-run"
    format_version: Literal[1, 2] = 2
    sampled: bool = False
    digests: dict[str, Digests] | None = None
    """Format 1's record of each scene, which stands for files that carry no stamp."""


class Unit(NamedTuple):
    """One call of a model, and one file: a frame or a group."""

    number: int
    file: str
    frames: tuple[int, ...]


def unit_file(input: Input, number: int) -> str:
    return f"{number:06d}.npz" if input == "image" else f"group_{number:02d}.npz"


def find_runs(path: Path) -> list[Path]:
    """People also point at a run's run.json, or at the folder that holds their runs."""
    if path.name == RUN_FILE:
        return [path.parent]
    inner = [] if (path / RUN_FILE).exists() else [file.parent for file in sorted(path.glob(f"*/{RUN_FILE}"))]
    return inner or [path]


def read_run(folder: Path) -> RunDocument:
    path = folder / RUN_FILE
    if not path.is_file():
        raise PumpireError(f"{folder} is not a run: it holds no {RUN_FILE}.")
    return read_document(RunDocument, path, RUN_VERSION)
