"""Kills each kind of writing at random moments, and counts what is left in neither its old nor its new state."""

import multiprocessing
import random
import shutil
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from multiprocessing.connection import Connection
from pathlib import Path

from pumpire_studio import (
    PumpireError,
    Scene,
    export_release,
    import_scene,
    predict,
    score_release,
    track_scene,
    verify_release,
)
from pumpire_studio.scenes.housekeeping import drop_unchosen_frames
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.clips import first_clicks, plain_folder, tracked_scene

_CLIP = partial(SimulatedClip, "plain", 0, 70, 320, 180)


def _prepare(folder: Path) -> None:
    import_scene(plain_folder(folder / "source", _CLIP()), folder / "fresh")
    export_release(tracked_scene(folder / "work" / "desk", _CLIP()).parent, folder / "release")


def _scene_state(folder: Path) -> object:
    if not folder.exists():
        return None
    with Scene(folder) as scene:
        pixels = [int(scene.recording.color(number).sum()) for number in scene.recording.numbers]
        return scene.annotation.but(recording_id=""), pixels


def _save(folder: Path) -> None:
    for environment in ("indoor", None) * 20 + ("indoor",):
        with Scene(folder / "work" / "desk") as scene:
            scene.update(partial(lambda tag, old: old.but(environment=tag), environment))


def _track(folder: Path) -> None:
    track_scene(folder / "fresh", 0, first_clicks(_CLIP()))


def _import(folder: Path) -> None:
    import_scene(folder / "source", folder / "new")


def _export(folder: Path) -> None:
    export_release(folder / "work", folder / "new", version="2")


def _predict(folder: Path) -> None:
    predict(folder / "release", folder / "run", "fill-holes")


def _drop(folder: Path) -> None:
    drop_unchosen_frames(folder / "work" / "desk")


def _release_state(folder: Path) -> object:
    return verify_release(folder / "new").faults if (folder / "new").exists() else None


def _resumed_score(folder: Path) -> object:
    _predict(folder)
    return score_release(folder / "release", [folder / "run"]).splits["all"]["fill-holes"].metrics


JOBS: dict[str, tuple[Callable[[Path], None], Callable[[Path], object]]] = {
    "saving": (_save, lambda folder: _scene_state(folder / "work" / "desk")),
    "tracking": (_track, lambda folder: _scene_state(folder / "fresh")),
    "importing": (_import, lambda folder: _scene_state(folder / "new")),
    "exporting": (_export, _release_state),
    "predicting": (_predict, _resumed_score),
    "dropping frames": (_drop, lambda folder: _scene_state(folder / "work" / "desk")),
}


def _work(job: Callable[[Path], None], folder: Path, parent: Connection) -> None:
    parent.send("begun")
    job(folder)
    parent.send("done")


def _run(job: Callable[[Path], None], folder: Path, kill_after_s: float | None) -> tuple[float, bool]:
    """How long the job ran, and whether it was cut short."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(job, folder, sender))
    child.start()
    sender.close()
    receiver.recv()
    began = time.perf_counter()
    finished = receiver.poll(kill_after_s) and receiver.recv()
    child.kill()
    child.join()
    return time.perf_counter() - began, not finished


def kill_at_random(scratch: Path, kills: int, seed: int = 0) -> list[str]:
    """The faults after `kills` kills that each landed inside a job, the jobs taking turns."""
    _prepare(template := scratch / "template")

    def fresh_copy() -> Path:
        shutil.rmtree(scratch / "trial", ignore_errors=True)
        return Path(shutil.copytree(template, scratch / "trial"))

    rng, durations, sound, faults = random.Random(seed), {}, {}, []
    for name, (job, state) in JOBS.items():
        old, folder = state(fresh_copy()), fresh_copy()
        durations[name], _ = _run(job, folder, None)
        sound[name] = (old, state(folder))
    for name in islice(cycle(JOBS), kills):
        job, state = JOBS[name]
        while not _run(job, folder := fresh_copy(), rng.uniform(0, durations[name]))[1]:
            pass
        try:
            if state(folder) not in sound[name]:
                faults.append(f"{name} left a state between old and new")
        except PumpireError as error:
            faults.append(f"{name}: {error}")
    return faults
