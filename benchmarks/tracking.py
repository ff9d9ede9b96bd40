"""The built-in tracker on simulated 720p scenes with JPEG and lagging chroma, beside pyramidal Lucas-Kanade."""

import math
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.figures import Figure, report, seconds, timed_command
from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.camera import Point
from pumpire_studio.core.labels import Label, Labels
from pumpire_studio.core.progress import silent
from pumpire_studio.geometry.survey import survey
from pumpire_studio.review.propagation import NeedsClick, Propagation, click
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import KINDS, SimulatedClip
from pumpire_studio.tracking.detection.snapping import snap
from tests.tracking.support import as_a_camera_would

BASELINE = "Lucas-Kanade"
SEED = 2026
ANCHOR = 8


@dataclass
class Grade:
    """Errors and reviews count stickers in full view. A silent label is confident, and out of sight or 2 px off."""

    errors: list[float] = field(default_factory=list)
    reviews: int = 0
    lost: int = 0
    silent: int = 0

    def add(self, labels: Labels, clip: SimulatedClip) -> None:
        for frame, row in labels.items():
            for sticker, true in clip.truth(frame).items():
                label = row[sticker]
                error = math.dist(label.position, true.position) if label.position else math.inf
                self.silent += label.state == "confident" and (error > 2 or true.visible < 0.2)
                if true.visible > 0.95:
                    self.errors.append(error)
                    self.reviews += label.state not in ("confident", "manual")
                    self.lost += label.position is None

    def within_a_pixel(self, since: int = 0) -> float:
        return 100 * float(np.mean(np.array(self.errors[since:]) < 1))


def measure(scratch: Path) -> Iterator[Figure]:
    yield from _accuracy(scratch / "tracking-scene")
    for frames in (64, 300):
        yield from _speed(scratch / "tracking-scene", frames)


def _accuracy(folder: Path) -> Iterator[Figure]:
    ours, theirs, tape_errors = Grade(), Grade(), []
    unclicked, found = Grade(), 0
    for kind in KINDS:
        clip, since = SimulatedClip(kind, SEED, frames=64), len(ours.errors)
        create_scene(folder, clip.info, (replace(frame, color=as_a_camera_would(frame.color)) for frame in clip))
        with Scene(folder) as scene:
            with suppress(NeedsClick):
                unclicked.add(
                    Propagation(scene.recording).track(scene.annotation, "builtin", silent)(scene.annotation).labels,
                    clip,
                )
                found += 1
            clicked = _clicked(scene.recording, scene.annotation, clip, ANCHOR)
            tracked = Propagation(scene.recording).track(clicked, "builtin", silent)(clicked)
            ours.add(tracked.labels, clip)
            theirs.add(_lucas_kanade(scene.recording, clip), clip)
            if length := survey(scene.recording, tracked).triangulated_m(tracked.pairs[0]):
                tape_errors.append(100 * abs(length / clip.length_m - 1))
        shutil.rmtree(folder)
        name = f"Labels within 1 px, {kind}"
        yield Figure(name, ours.within_a_pixel(since), "%", theirs.within_a_pixel(since), BASELINE)
    yield Figure("Labels within 1 px, all kinds", ours.within_a_pixel(), "%", theirs.within_a_pixel(), BASELINE)
    yield Figure("Median label error", float(np.median(ours.errors)), "px", float(np.median(theirs.errors)), BASELINE)
    yield Figure("Labels left for review", 100 * ours.reviews / len(ours.errors), "%")
    yield Figure("Stickers in view called hidden", 100 * ours.lost / len(ours.errors), "%")
    yield Figure(f"No click: kinds found, of {len(KINDS)}; look-alikes and a moving target ask", found, "")
    yield Figure("No click: labels within 1 px", unclicked.within_a_pixel(), "%")
    yield Figure("No click: silently wrong labels", unclicked.silent, "")
    yield Figure("Silently wrong labels", ours.silent, "", theirs.silent, BASELINE)
    yield Figure(f"Triangulated length, worst error in {len(tape_errors)} of {len(KINDS)} kinds", max(tape_errors), "%")


def _speed(folder: Path, frames: int) -> Iterator[Figure]:
    clip = SimulatedClip("occlusion", SEED, frames)
    create_scene(folder, clip.info, clip)
    shutil.copytree(folder, unclicked := folder.with_name("unclicked"))
    yield Figure(
        f"track with no click, whole command, {frames} frames", timed_command(folder.parent, "track", unclicked)[0], "s"
    )
    shutil.rmtree(unclicked)
    points = [f"--point={sticker}={u},{v}" for sticker, (u, v) in _clicks(clip, ANCHOR).items()]
    whole_s, peak_mb = timed_command(folder.parent, "track", folder, f"--frame={ANCHOR}", *points)
    with Scene(folder) as scene:
        recording, annotation = scene.recording, scene.annotation
        baseline_s = seconds(partial(_lucas_kanade, recording, clip))
        yield Figure(
            f"track, whole command, {frames} frames", whole_s, "s", baseline_s, f"{BASELINE}, without start-up"
        )
        yield Figure(f"track, peak memory, {frames} frames", peak_mb, "MB")

        propagation = Propagation(recording)
        propagation.track(annotation, "builtin", silent)
        corrected = click(recording, frames - 5, "A", _clicks(clip, frames - 5)["A"])(annotation)
        again_s = seconds(partial(propagation.track, corrected, "builtin", silent))
        yield Figure(f"Tracking again after a correction, {frames} frames", again_s, "s", baseline_s, BASELINE)
        snaps = [seconds(partial(snap, recording, frame, _clicks(clip, frame)["B"])) for frame in annotation.chosen]
        yield Figure(f"Snap, 95th percentile, {frames} frames", 1000 * float(np.percentile(snaps, 95)), "ms")
    shutil.rmtree(folder)


def _clicks(clip: SimulatedClip, frame: int) -> dict[str, Point]:
    """A person's, up to 1.5 px off."""
    rng = np.random.default_rng(frame)
    return {name: tuple(rng.uniform(-1.06, 1.06, 2) + true.position) for name, true in clip.truth(frame).items()}


def _clicked(recording: Recording, annotation: Annotation, clip: SimulatedClip, frame: int) -> Annotation:
    for sticker, point in _clicks(clip, frame).items():
        annotation = click(recording, frame, sticker, point)(annotation)
    return annotation


def _lucas_kanade(recording: Recording, clip: SimulatedClip) -> Labels:
    """From frame to frame in both directions, with the advantage of starting on the exact centres."""
    labels: Labels = {}
    truth = clip.truth(ANCHOR)
    for frames in (recording.numbers[ANCHOR:], recording.numbers[ANCHOR::-1]):
        points, before = np.array([true.position for true in truth.values()], np.float32), None
        held = np.ones(len(points), bool)
        for frame in frames:
            image = cv2.cvtColor(recording.color(frame), cv2.COLOR_RGB2GRAY)
            if before is not None:
                points, found, _ = cv2.calcOpticalFlowPyrLK(before, image, points, points.copy(), maxLevel=4)
                held &= found.ravel() == 1
            positions = (point if is_held else None for point, is_held in zip(points.tolist(), held, strict=True))
            labels[frame] = {
                name: Label(position=at, origin="builtin") for name, at in zip(truth, positions, strict=True)
            }
            before = image
    return labels


if __name__ == "__main__":
    report(measure)
