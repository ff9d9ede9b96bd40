"""Small real scenes, and the real command."""

import os
import subprocess
import sys

import h5py
import numpy as np

from pumpire_studio.core.annotation import Approval, Pair
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.labels import Label
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import SimulatedClip

CAMERA = Intrinsics(width=64, height=48, fx=80, fy=80, cx=31.5, cy=23.5)
A, B = (11.5, 20.25), (51.5, 20.25)  # 0.5 m apart at a depth of 1 m


def studio(*arguments, **options):
    command = [sys.executable, "-m", "pumpire_studio", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def wall_scene(folder, depths_mm=(1000,) * 12, simulated=False, camera=CAMERA, **info):
    """An unlabelled scene of a flat wall, with one frame for each depth.

    Its images are noise. Those of a long one are of one colour each, which geometry gives up on at once.
    """
    rng, size = np.random.default_rng(0), (camera.height, camera.width)
    grain = size if len(depths_mm) <= 20 else (1, 1)
    colours = (np.full((*size, 3), rng.integers(0, 256, (*grain, 3), np.uint8)) for _ in depths_mm)
    frames = (Frame(next(colours), np.full(size, depth, np.uint16), n / 30) for n, depth in enumerate(depths_mm))
    device = Device(name="Test camera", serial="SERIAL-0042", simulated=simulated)
    create_scene(folder, RecordingInfo(intrinsics=camera, depth_scale=0.001, device=device, **info), frames)
    return folder


def labelled_scene(folder, depths_mm=(1000,) * 12, length_m=0.5, approved=True, **options):
    """A wall scene with A and B labelled in every frame."""
    labels = {name: Label(position=point, origin="builtin") for name, point in (("A", A), ("B", B))}
    pair = Pair(stickers=("A", "B"), readings_m=(length_m,) if length_m else ())
    with Scene(wall_scene(folder, depths_mm, **options)) as scene:
        scene.update(lambda old: old.but(labels=dict.fromkeys(scene.recording.numbers, labels), pairs=(pair,)))
        if approved:
            scene.update(lambda old: old.but(approval=Approval(digest=old.digest())))
    return folder


def simulated_scene(folder, kind="plain", seed=0, frames=64, size=(480, 270)):
    """An unlabelled scene from the simulator; returns the clip, which knows the truth."""
    clip = SimulatedClip(kind, seed, frames, *size)
    create_scene(folder, clip.info, clip)
    return clip


def stored(folder):
    with Scene(folder) as scene:
        return scene.annotation


def edit(folder, change):
    with Scene(folder) as scene:
        return scene.update(change)


def damage(folder, frame, image="color"):
    """Flips one bit of a stored image, as a failing disk does: the file's size and time stay."""
    path = folder / "frames.h5"
    with h5py.File(path, locking=False) as file:
        dataset, slot = file[image], file["number"][:].tolist().index(frame)
        start = dataset.id.get_chunk_info(slot).byte_offset if dataset.chunks else dataset.id.get_offset()
        offset = start + (0 if dataset.chunks else slot * dataset[slot].nbytes) + 101
    before, content = path.stat(), bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
