"""Runs CoTracker3's layers so that a frame is encoded once, whatever the clicks and the direction.

Upstream's `forward` encodes the whole clip in one batch on every call, which costs most of its time and memory.
The tests hold this module to the stock predictor's results.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.nn import functional

from pumpire_studio.tracking.cotracker.cpu import tune_for_cpu

REFINEMENTS = 6
_SUPPORT_GRID = 6
_MOTION_OCTAVES = 10


class Network:
    """Inside, positions are (x, y) in cells of the finest feature map."""

    def __init__(self, layers: torch.nn.Module, device: torch.device) -> None:
        self._layers, self._device = layers.to(device), device
        if device.type == "cpu":
            tune_for_cpu(layers)
        height, width = layers.model_resolution
        self._pixels = torch.tensor([width, height], device=device)
        self._cells = self._pixels // layers.stride
        self._shrinks = 2 ** torch.arange(layers.corr_levels, device=device)[:, None]
        self._level_sizes = self._cells // self._shrinks
        areas = self._level_sizes[:, 0] * self._level_sizes[:, 1]
        self._level_starts = areas.cumsum(0) - areas
        self._offsets = torch.arange(-layers.corr_radius, layers.corr_radius + 2, device=device)
        margin = width / 64
        rows, columns = (torch.linspace(margin, side - margin, _SUPPORT_GRID) for side in (height, width))
        self._support = torch.cartesian_prod(rows, columns).flip(1).to(device) / layers.stride

    @torch.inference_mode()
    def encode(self, color: np.ndarray) -> torch.Tensor:
        """(cells, channels) from an RGB frame: every level of its feature pyramid, row by row, finest first."""
        image = torch.from_numpy(color).to(self._device).permute(2, 0, 1)[None].float()
        image = functional.interpolate(image, self._layers.model_resolution, mode="bilinear", align_corners=True)
        levels = [functional.normalize(self._layers.fnet(image / 127.5 - 1), dim=1, eps=1e-6)]
        while len(levels) < len(self._shrinks):
            levels.append(functional.avg_pool2d(levels[-1], 2))
        return torch.cat([level[0].flatten(1).T for level in levels])

    @torch.inference_mode()
    def follow(
        self,
        clip: Sequence[torch.Tensor],
        starts: Sequence[int],
        points: np.ndarray,
        backwards: bool,
        refined: Callable[[], None],
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions (frames, points, 2) and visibility (frames, points), from each point's frame in `starts`.

        In and out, a position runs from 0 to 1 between the centres of the image's outermost pixels.
        """
        to_cells = (self._pixels - 1) / self._layers.stride
        asked = torch.tensor(points, dtype=torch.float32, device=self._device) * to_cells
        # A grid of points in the first frame is tracked too, as context.
        queries = torch.cat([asked, self._support])
        looks = [self._patches(clip[start], point[None]) for start, point in zip(starts, asked, strict=True)]
        templates = torch.cat([*looks, self._patches(clip[0], self._support)]).transpose(-1, -2).contiguous()

        order = slice(None, None, -1 if backwards else 1)
        positions = queries.expand(len(clip), -1, -1)
        logits = torch.zeros_like(positions)  # visibility and confidence
        for _ in range(REFINEMENTS):
            step = self._refine(clip[order], templates, positions, logits)
            positions, logits = positions + step[..., :2], logits + step[..., 2:]
            refined()
        found, visibility = positions[:, : len(asked)] / to_cells, logits[:, : len(asked), 0].sigmoid()
        return found.cpu().numpy()[order], visibility.cpu().numpy()[order]

    def _refine(
        self, clip: Sequence[torch.Tensor], templates: torch.Tensor, positions: torch.Tensor, logits: torch.Tensor
    ) -> torch.Tensor:
        """(frames, points, 4): what to add to the positions and to the logits."""
        # A frame at a time, which keeps the large intermediates in the processor's cache.
        likeness = [
            self._layers.corr_mlp((self._patches(frame, at) @ templates).flatten(2)).flatten(1)
            for frame, at in zip(clip, positions, strict=True)
        ]
        moves, still = positions.diff(dim=0) / self._cells, torch.zeros_like(positions[:1])
        motion = torch.cat([torch.cat([-moves, still]), torch.cat([still, moves])], dim=-1)
        angles = torch.cat([motion * 2**octave for octave in range(_MOTION_OCTAVES)], dim=-1)
        tokens = torch.cat([logits, torch.stack(likeness), motion, angles.sin(), angles.cos()], dim=-1).transpose(0, 1)
        tokens = tokens + self._layers.interpolate_time_embed(tokens, len(clip))
        return self._layers.updateformer(tokens[None].contiguous())[0].transpose(0, 1)

    def _patches(self, frame: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        """(points, levels, 49, channels): the 7×7 features around each position, column by column.

        All 49 share one fraction of a cell, so they are blends of one 8×8 block. Past the edge, the edge repeats.
        """
        on_levels = positions[:, None] / self._shrinks
        corners = on_levels.floor()
        cells = (corners.long()[..., None] + self._offsets).clamp(min=0).minimum(self._level_sizes[..., None] - 1)
        row_starts = self._level_starts[:, None] + cells[:, :, 1] * self._level_sizes[:, :1]
        block = functional.embedding(cells[:, :, 0, :, None] + row_starts[:, :, None], frame)
        across, down = (on_levels - corners)[..., None, None, None].unbind(2)
        block = torch.lerp(block[:, :, :-1], block[:, :, 1:], across)
        return torch.lerp(block[:, :, :, :-1], block[:, :, :, 1:], down).flatten(2, 3)
