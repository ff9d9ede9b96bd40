"""Releases of simulated scenes with their true labels, and models that know the simulator's exact depth."""

import copy
import json
import os
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from pumpire_studio.core.annotation import Approval, Pair
from pumpire_studio.core.camera import back_project, nearest_pixel
from pumpire_studio.core.labels import Label
from pumpire_studio.publishing.export import export_release
from pumpire_studio.release.checksums import CHECKSUMS_FILE, file_sha256
from pumpire_studio.release.landmarks import Landmarks, encode_landmarks, landmarks_path
from pumpire_studio.release.reader import Release
from pumpire_studio.scenes.scene import create_scene
from pumpire_studio.scoring.cameras import k_resized
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.publishing.support import edit_json, wall_landmarks


def true_scene(folder, clip, **tags):
    def annotate(blank):
        labels = {
            frame: {name: Label(position=true.position, origin="builtin") for name, true in clip.truth(frame).items()}
            for frame in blank.chosen
        }
        labelled = blank.but(labels=labels, pairs=(Pair(stickers=("A", "B"), readings_m=(clip.length_m,)),), **tags)
        return labelled.but(approval=Approval(digest=labelled.digest()))

    create_scene(folder, clip.info, clip, annotate)


def true_release(folder, clips):
    """Without landmarks. `clips` are by scene."""
    for name, clip in clips.items():
        true_scene(folder / "workspace" / name, clip)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        return export_release(folder / "workspace", folder / "release", landmarks=False).path


def repeat_scene(release, folder, count):
    """A release of `count` scenes, which share the files of this one's only scene."""
    manifest = json.loads((release / "manifest.json").read_bytes())
    (scene,), names = manifest["scenes"], [f"scene-{index}" for index in range(count)]
    for name in names:
        shutil.copytree(release / "scenes" / scene, folder / "scenes" / name, copy_function=os.link)
    (folder / "manifest.json").write_text(json.dumps(manifest | {"scenes": names}))
    lines = "".join(line for line in (release / CHECKSUMS_FILE).read_text().splitlines(True) if "  scenes/" in line)
    (folder / CHECKSUMS_FILE).write_text(
        "".join(lines.replace(f"scenes/{scene}/", f"scenes/{name}/") for name in names)
    )
    return names


def small_clip(kind, seed):
    return SimulatedClip(kind, seed, frames=10, width=640, height=360)


def exact_landmarks(clip, points=400, chords=400, seen_share=0.7, seed=0):
    """Points of the simulator's surfaces, off depth edges. A frame misses some in its view, as a tracker does."""
    rng, camera = np.random.default_rng(seed), clip.info.intrinsics
    maps, poses = [clip.exact_depth(index) for index in range(len(clip))], np.tile(np.eye(4), (len(clip), 1, 1))
    for index, pose in enumerate(poses):
        pose[:3, :3], pose[:3, 3] = clip._view(index).rotation.T, clip._view(index).eye
    firsts = rng.integers(len(clip), size=points)
    at = rng.integers((camera.width, camera.height), size=(points, 2))
    local = back_project(at, [maps[first][v, u] for first, (u, v) in zip(firsts, at, strict=True)], camera.matrix)
    world = np.einsum("nij,nj->ni", poses[firsts, :3, :3], local) + poses[firsts, :3, 3]
    pixels, depths = np.full((len(clip), points, 2), np.nan), np.full((len(clip), points), np.nan)
    for index, (pose, depth) in enumerate(zip(poses, maps, strict=True)):
        scaled = (world - pose[:3, 3]) @ pose[:3, :3] @ camera.matrix.T
        here, z = (scaled[:, :2] / scaled[:, 2:]).astype(np.float32), scaled[:, 2]
        inside = (here > 0).all(axis=1) & (here < (camera.width - 1, camera.height - 1)).all(axis=1)
        u, v = nearest_pixel(here * inside[:, None]).T
        relief = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((9, 9)))[v, u]
        seen = inside & (abs(depth[v, u] / z - 1) < 0.005) & (relief < 0.05 * z) & (rng.random(points) < seen_share)
        pixels[index, seen], depths[index, seen] = here[seen], z[seen]
    ends = rng.integers(points, size=(4 * chords, 2))
    ends = ends[np.linalg.norm(world[ends[:, 0]] - world[ends[:, 1]], axis=1) > 0.2][:chords]
    return Landmarks(world, np.full(points, 0.0005), pixels, depths, ends, poses)


def release_landmarks(release, scene, landmarks):
    """Put them in an exported release, as export itself would."""
    released, relative = Release(release).scene(scene), landmarks_path(scene)
    columns, rows = np.moveaxis(nearest_pixel(np.nan_to_num(landmarks.pixels)), -1, 0)
    sensed = [released.depth(frame)[rows[frame], columns[frame]] for frame in range(len(released))]
    content = encode_landmarks(replace(landmarks, sensor_depth=sensed * landmarks.seen))
    (release / relative).unlink(missing_ok=True)
    (release / relative).write_bytes(content)
    relist(release, relative)


def with_wall_landmarks(release, *scenes, frames=4):
    for scene in scenes:
        (release / f"scenes/{scene}/landmarks.npz").write_bytes(encode_landmarks(wall_landmarks(frames)))
    return release


def relist(release, relative):
    others = [line for line in (release / CHECKSUMS_FILE).read_text("utf-8").splitlines() if relative not in line]
    line = f"{file_sha256(release / relative)}  {relative}\n"
    (release / CHECKSUMS_FILE).write_text("\n".join([*others, line]), "utf-8")


class Oracle:
    """Recognises each frame by its pixels, since a model is told nothing else about it."""

    def __init__(self, clips):
        self.camera, self._depths, self._sensed = clips[0].info.intrinsics, {}, {}
        for clip in clips:
            for index, frame in enumerate(clip):
                self._depths[frame.color[0].tobytes()] = clip.exact_depth(index)
                self._sensed[frame.color[0].tobytes()] = frame.depth

    def of_the_sensor(self):
        """One that knows only the sensor's depth, with its noise and holes."""
        other = copy.copy(self)
        other._depths = {key: units * np.float32(0.001) for key, units in self._sensed.items()}
        return other

    def model(self, scale=1.0, shrink=1, crop=0, pad=0, focal=1.0, spoil=lambda depth: depth):
        """Its maps are shrunk first, then cropped or padded by that many of their own pixels at the left and top."""
        frame = (self.camera.width, self.camera.height)
        size, shift = (frame[0] // shrink, frame[1] // shrink), pad - crop
        matrix = k_resized(self.camera.matrix, frame, size) + np.array([[0, 0, shift], [0, 0, shift], [0, 0, 0]])
        matrix[(0, 1), (0, 1)] *= focal

        def one(rgb):
            depth = cv2.resize(spoil(self._depths[rgb[0].tobytes()]), size, interpolation=cv2.INTER_AREA) * scale
            return np.pad(depth, (pad, 0))[crop:, crop:]

        def exact(rgb, depth=None, K=None):
            maps = one(rgb) if rgb.ndim == 3 else np.stack([one(view) for view in rgb])
            return {"depth": maps, "K": matrix, "box": (-shift * shrink, -shift * shrink, *frame) if shift else None}

        return exact


def exact_release(folder):
    """One scene with exact landmarks and two video groups, and its oracle."""
    clip = small_clip("plain", seed=11)
    release = true_release(folder, {"desk": clip})
    edit_json(release / "scenes/desk/scene.json", lambda scene: scene.update(groups=scene["groups"][:2]))
    relist(release, "scenes/desk/scene.json")
    release_landmarks(release, "desk", exact_landmarks(clip))
    return release, Oracle([clip])
