"""Proposals from CoTracker3. Torch is loaded only once there is something to track."""

import itertools
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import Progress, counted
from pumpire_studio.core.torch_device import choose_device, explaining_gpu_failure
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.cotracker.setup import code_path, obstacle, weights_path
from pumpire_studio.tracking.proposals import Anchors, Proposal, Proposals

if TYPE_CHECKING:
    from torch import Tensor

    from pumpire_studio.tracking.cotracker.network import Network

MAX_FRAMES = 256
"""The network sees all of them at once, and each one's features take 8 MB."""
_VISIBLE_ABOVE = 0.9


class CoTracker3:
    """Keeps the features of the frames that it last saw, so a further anchor only costs the refinement."""

    def __init__(self, recording: Recording) -> None:
        if reason := obstacle():
            raise PumpireError(reason)
        self._recording = recording
        self._network: Network | None = None
        self._features: dict[int, Tensor] = {}

    def propose(self, frames: Sequence[int], anchors: Anchors, progress: Progress) -> Proposals:
        """A frame takes the nearer of the anchors on either side of it, unless only the farther one sees the point."""
        if len(frames) > MAX_FRAMES:
            raise PumpireError(f"CoTracker3 takes at most {MAX_FRAMES} frames, anchors included, not {len(frames)}.")
        if not any(anchors.values()):
            return {}
        progress("Loading CoTracker3", 0, 0)
        device = choose_device()
        with explaining_gpu_failure("CoTracker3", device):
            tracks = self._track(self._encode(frames, device, progress), frames, anchors, progress)
        return {sticker: {frame: _best(by_anchor, frame) for frame in frames} for sticker, by_anchor in tracks.items()}

    def _track(
        self, network: Network, frames: Sequence[int], anchors: Anchors, progress: Progress
    ) -> dict[str, dict[int, dict[int, Proposal]]]:
        """By sticker, anchor and frame. All anchors go through the network together."""
        from pumpire_studio.tracking.cotracker.network import REFINEMENTS

        clip = [self._features[frame] for frame in frames]
        queries = [(sticker, frame, point) for sticker in anchors for frame, point in sorted(anchors[sticker].items())]
        starts = [frames.index(frame) for _, frame, _ in queries]
        span = np.array([self._recording.intrinsics.width - 1, self._recording.intrinsics.height - 1])
        points = np.array([point for _, _, point in queries])

        since_anchor = np.arange(len(frames))[:, None] - starts
        positions, visible = np.tile(points.astype(float), (len(frames), 1, 1)), since_anchor == 0
        sides = ((False, since_anchor > 0), (True, since_anchor < 0))
        passes = [(backwards, side) for backwards, side in sides if side.any()]
        steps = itertools.count()

        def report() -> None:
            progress("Tracking with CoTracker3", next(steps), len(passes) * REFINEMENTS)

        report()
        for backwards, side in passes:
            found, visibility = network.follow(clip, starts, points / span, backwards, report)
            positions[side], visible[side] = found[side] * span, visibility[side] > _VISIBLE_ABOVE
        if not np.isfinite(positions).all():
            raise PumpireError("CoTracker3 gave positions that are not numbers; set it up again with whole weights.")

        tracks: dict[str, dict[int, dict[int, Proposal]]] = {}
        for column, (sticker, anchor, _) in enumerate(queries):
            rows = zip(frames, positions[:, column].tolist(), visible[:, column].tolist(), strict=True)
            tracks.setdefault(sticker, {})[anchor] = {frame: Proposal((u, v), seen) for frame, (u, v), seen in rows}
        return tracks

    def _encode(self, frames: Sequence[int], device: str, progress: Progress) -> Network:
        network = _load(weights_path(), weights_path().stat().st_mtime_ns, device)
        # Features that other weights made are of no use.
        kept = frames if network is self._network else ()
        self._network, self._features = network, {f: self._features[f] for f in kept if f in self._features}
        for frame in counted([f for f in frames if f not in self._features], "Encoding frames", progress):
            self._features[frame] = network.encode(self._recording.color(frame))
        return network


@lru_cache(maxsize=1)
def _load(weights: Path, modified: int, device: str) -> Network:
    """One network serves every scene, until its file changes."""
    import torch

    from pumpire_studio.tracking.cotracker.loading import load_network
    from pumpire_studio.tracking.cotracker.network import Network

    return Network(load_network(code_path(), weights, str(weights)), torch.device(device))


def _best(by_anchor: dict[int, dict[int, Proposal]], frame: int) -> Proposal:
    anchors = list(by_anchor)
    following = bisect_left(anchors, frame)
    either_side = anchors[max(following - 1, 0) : following + 1]
    chosen = min(either_side, key=lambda anchor: (not by_anchor[anchor][frame].visible, abs(anchor - frame)))
    return by_anchor[chosen][frame]
