"""Runs written by hand, as a researcher without our library would."""

import json

import numpy as np

from pumpire_studio.scoring.evaluation.score import score_release
from tests.support import CAMERA

WALL = np.ones((CAMERA.height, CAMERA.width), np.float32)


def hand_made_run(folder, release, arrays=None, save=np.savez, **settings):
    """`arrays` are those of every file, or a function of the scene's id and the frame's or group's number."""
    settings = {"name": folder.name, "input": "image", "task": "estimation"} | settings
    arrays = arrays or {"depth": WALL, "K": CAMERA.matrix}
    for name in json.loads((release / "manifest.json").read_bytes())["scenes"]:
        scene = json.loads((release / "scenes" / name / "scene.json").read_bytes())
        units, file = ("groups", "group_{:02d}.npz") if settings["input"] == "video" else ("frames", "{:06d}.npz")
        (folder / name).mkdir(parents=True)
        for index in range(len(scene[units])):
            save(folder / name / file.format(index), **(arrays(name, index) if callable(arrays) else arrays))
    (folder / "run.json").write_text(json.dumps(settings))
    return folder


def scaled_wall(scale):
    return {"depth": WALL * scale, "K": CAMERA.matrix}


def figures(release, run=None, split="all"):
    board = score_release(release, [run] if run else [])
    return board.splits[split][board.results.runs[-1].name].metrics
