"""Releases of simulated scenes with their true labels, and models that know the simulator's exact depth."""

import cv2
import numpy as np

from pumpire_studio.core.annotation import Approval, Pair
from pumpire_studio.core.labels import Label
from pumpire_studio.scenes.scene import create_scene
from pumpire_studio.scoring.cameras import k_resized
from pumpire_studio.simulation.simulator import SimulatedClip


def true_scene(folder, clip, **tags):
    def annotate(blank):
        labels = {
            frame: {name: Label(position=true.position, origin="builtin") for name, true in clip.truth(frame).items()}
            for frame in blank.chosen
        }
        labelled = blank.but(labels=labels, pairs=(Pair(stickers=("A", "B"), readings_m=(clip.length_m,)),), **tags)
        return labelled.but(approval=Approval(digest=labelled.digest()))

    create_scene(folder, clip.info, clip, annotate)


def small_clip(kind, seed):
    return SimulatedClip(kind, seed, frames=10, width=640, height=360)


class Oracle:
    """Recognises each frame by its pixels, since a model is told nothing else about it."""

    def __init__(self, clips):
        self.camera = clips[0].info.intrinsics
        self._depths = {
            clip.frame(index).color[0].tobytes(): clip.exact_depth(index)
            for clip in clips
            for index in range(len(clip))
        }

    def model(self, scale=1.0, shrink=1, crop=0, pad=0):
        """Its maps are shrunk first, then cropped or padded by that many of their own pixels at the left and top."""
        frame = (self.camera.width, self.camera.height)
        size, shift = (frame[0] // shrink, frame[1] // shrink), pad - crop
        matrix = k_resized(self.camera.matrix, frame, size) + np.array([[0, 0, shift], [0, 0, shift], [0, 0, 0]])

        def one(rgb):
            depth = cv2.resize(self._depths[rgb[0].tobytes()], size, interpolation=cv2.INTER_AREA) * scale
            return np.pad(depth, (pad, 0))[crop:, crop:]

        def exact(rgb, depth=None, K=None):
            maps = one(rgb) if rgb.ndim == 3 else np.stack([one(view) for view in rgb])
            return {"depth": maps, "K": matrix, "box": (-shift * shrink, -shift * shrink, *frame) if shift else None}

        return exact
