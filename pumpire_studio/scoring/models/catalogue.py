"""The models that have a name of their own. Listing them loads none."""

from __future__ import annotations

import importlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.torch_device import choose_device, explaining_gpu_failure, first_line
from pumpire_studio.scoring.models import fingerprint
from pumpire_studio.scoring.models.model import Model

if TYPE_CHECKING:
    from pumpire_studio.scoring.runs.format import Input, Task

FILL_HOLES = "fill-holes"


@dataclass(frozen=True)
class Entry:
    name: str
    inputs: tuple[Input, ...]
    tasks: tuple[Task, ...]
    licence: str
    source: str
    tried_with: str
    weights: str | None = None
    """An adapter's default ones. The other entries take none."""

    @property
    def module(self) -> str:
        return f"pumpire_studio.scoring.models.adapters.{self.name.replace('-', '_')}"

    @property
    def settings(self) -> list[str]:
        return [f"{input} {task}" for input in self.inputs for task in self.tasks]

    @property
    def facts(self) -> dict[str, str]:
        """What a person should know before running it."""
        facts = {"Setting": ", ".join(self.settings), "Weights": self.weights, "Licence": self.licence}
        facts |= {"Source": self.source, "Tried with": self.tried_with}
        return {label: fact for label, fact in facts.items() if fact}


def _random_weights(commit: str) -> str:
    return f"Its own code at {commit}, with random weights, on a CPU"


CATALOGUE = {
    entry.name: entry
    for entry in (
        Entry(
            name=FILL_HOLES,
            inputs=("image", "video"),
            tasks=("completion",),
            licence="As Pumpire Studio",
            source="Built in",
            tried_with="Real and simulated frames",
        ),
        Entry(
            name="metric3d-v2",
            inputs=("image",),
            tasks=("estimation",),
            licence="Code BSD-2-Clause; ask its authors about commercial use",
            source="https://github.com/YvanYin/Metric3D",
            tried_with=_random_weights("eb5b6fa"),
            weights="vit_large",
        ),
        Entry(
            name="moge-2",
            inputs=("image",),
            tasks=("estimation",),
            licence="Code MIT",
            source="https://github.com/microsoft/MoGe",
            tried_with=_random_weights("0744441"),
            weights="Ruicheng/moge-2-vitl",
        ),
        Entry(
            name="lingbot-depth",
            inputs=("image",),
            tasks=("completion",),
            licence="Code Apache-2.0",
            source="https://github.com/Robbyant/lingbot-depth",
            tried_with=_random_weights("47764da"),
            weights="robbyant/lingbot-depth-pretrain-vitl-14",
        ),
        Entry(
            name="depth-anything-3",
            inputs=("video",),
            tasks=("estimation",),
            licence="Code Apache-2.0; weights CC-BY-NC-4.0, not for commercial use",
            source="https://github.com/ByteDance-Seed/Depth-Anything-3",
            tried_with=_random_weights("2c21ea8"),
            weights="depth-anything/DA3NESTED-GIANT-LARGE-1.1",
        ),
        Entry(
            name="mapanything",
            inputs=("video",),
            tasks=("estimation", "completion"),
            licence="Code Apache-2.0; weights CC-BY-NC-4.0, but facebook/map-anything-apache is Apache-2.0",
            source="https://github.com/facebookresearch/map-anything",
            tried_with=_random_weights("f7ebafb"),
            weights="facebook/map-anything",
        ),
        Entry(
            name="Intel/zoedepth-nyu-kitti",
            inputs=("image",),
            tasks=("estimation",),
            licence="MIT",
            source="https://huggingface.co/Intel/zoedepth-nyu-kitti",
            tried_with="Its trained weights, through transformers, on a CPU",
        ),
    )
}


def load_adapter(entry: Entry, weights: str, device: str | None) -> Model:
    name = entry.name if weights == entry.weights else f"{entry.name} ({Path(weights).name})"
    try:
        import torch

        device = choose_device(device)
        torch.manual_seed(0)  # weights that a checkpoint leaves out are part of the fingerprint too
        network, function = importlib.import_module(entry.module).load(weights, device)
    except ImportError as error:
        raise PumpireError(
            f"{entry.name} cannot be imported by {sys.executable} ({first_line(error)}); install {entry.source} in an "
            "environment of its own, or put its clone on PYTHONPATH, and give that environment as --python."
        ) from None
    except (OSError, ValueError) as error:
        raise PumpireError(f"{entry.name} cannot be loaded with the weights {weights}: {first_line(error)}") from None
    digest = fingerprint.of_network(network, entry.module)
    with explaining_gpu_failure(name, device):
        network.to(device).eval()

    def run(rgb: Any, *depth_and_k: Any) -> Any:
        with torch.inference_mode(), explaining_gpu_failure(name, device):
            return function(rgb, *depth_and_k)

    return Model(name, run, digest, entry.tasks, entry.inputs, pinned=True)
