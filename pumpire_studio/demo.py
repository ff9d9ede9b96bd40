"""Simulated scenes to try the whole job on, with no camera, network or torch."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import staged_folder
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.review.actions import approve_scene, set_scene
from pumpire_studio.review.tracking import track_scene
from pumpire_studio.scenes.scene import create_scene, is_scene
from pumpire_studio.simulation.simulator import SimulatedClip

# Fewer and smaller frames than a real recording's, so that the demo takes under 1 GB of disk.
_FRAMES, _WIDTH, _HEIGHT = 96, 960, 540


@dataclass(frozen=True)
class _DemoScene:
    name: str
    kind: str
    surfaces: tuple[str, ...] = ()
    tracked: bool = True
    """If not, its stickers are not the sheet's, so that it waits for a click."""


_SCENES = (
    _DemoScene("click me", "oblique", tracked=False),
    _DemoScene("desk", "plain"),
    _DemoScene("glass pane", "glass", ("transparent",)),
)


def default_folder() -> Path:
    in_checkout = Path(__file__).parent.parent / "recordings"
    return in_checkout if (in_checkout / "README.md").exists() else user_data_path("pumpire-studio", False) / "demo"


def make_demo(workspace: Path | str, progress: Progress = silent) -> Path:
    """Add a normal scene, a hard one, and one left to click. Those that are there already stay as they are."""
    for seed, scene in enumerate(_SCENES):
        if not is_scene(folder := Path(workspace, scene.name)):
            with staged_folder(folder) as staging:
                _make_scene(staging, scene, seed, progress)
    return Path(workspace)


def _make_scene(folder: Path, scene: _DemoScene, seed: int, progress: Progress) -> None:
    clip = SimulatedClip(scene.kind, seed, _FRAMES, _WIDTH, _HEIGHT, on_sheet=scene.tracked)
    create_scene(folder, clip.info, map(clip.frame, counted(range(_FRAMES), f"Filming “{scene.name}”", progress)))
    # Nobody can hold a tape to a simulated scene, so even the one left to click has its length.
    set_scene(folder, f"{clip.length_m:.4f} m", environment="indoor", surfaces=scene.surfaces)
    if scene.tracked:
        track_scene(folder, progress=progress)
        approve_scene(folder, progress=progress)


def run_whole_job(workspace: Path | None, say: Callable[[str], None], progress: Progress) -> str:
    """From frames to the table of scores. With no workspace, nothing is left on disk."""
    from pumpire_studio.publishing.export import export_release
    from pumpire_studio.publishing.verify import verify_release
    from pumpire_studio.scoring.evaluation.score import score_release
    from pumpire_studio.scoring.predict import predict
    from pumpire_studio.scoring.reports.output import render

    with tempfile.TemporaryDirectory(prefix="pumpire-demo-") as scratch:
        say("Simulating three scenes, and labelling two of them with no click…")
        workspace = make_demo(workspace or scratch, progress)
        say("The demo's scenes are disposable: record your own into another folder.")
        results = next(folder for n in count(1) if not (folder := workspace / f"results-{n}").exists())
        say("Exporting and verifying a release…")
        export_release(workspace, results / "release", name="Pumpire Studio demo", progress=progress)
        if faults := verify_release(results / "release", progress).faults:
            raise PumpireError(f"The demo's release is faulty: {faults[0]}")
        say("Running the built-in completion method, and scoring it beside the sensor…")
        predict(results / "release", results / "fill-holes", "fill-holes", sampled=True, progress=progress)
        return render(score_release(results / "release", [results / "fill-holes"], progress=progress))
