"""MapAnything resizes the frames, crops them to its own grid, and gives z-depth and K on that grid."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from mapanything.models import MapAnything  # type: ignore[import-not-found]
from mapanything.utils.cropping import rescale_image_and_other_optional_info  # type: ignore[import-not-found]
from mapanything.utils.image import preprocess_inputs  # type: ignore[import-not-found]

from pumpire_studio.scoring.cameras import Box, box_after
from pumpire_studio.scoring.models.model import ModelFunction


def load(weights: str, device: str) -> tuple[torch.nn.Module, ModelFunction]:
    network = MapAnything.from_pretrained(weights)

    def reconstruct(rgb: np.ndarray, depth: np.ndarray | None = None, K: np.ndarray | None = None) -> dict[str, Any]:
        views: list[dict[str, Any]] = [{"img": image} for image in rgb]
        if depth is not None and K is not None:
            for view, prior in zip(views, depth, strict=True):
                view["intrinsics"] = K.astype(np.float32)
                if prior.any():  # a view of zeros would tell it that the scene has no size
                    view |= {"depth_z": prior, "is_metric_scale": torch.tensor([True])}
        prepared = preprocess_inputs(views)
        box = _box(views[0], prepared[0])
        outputs = network.infer(prepared, apply_mask=False, use_amp=device.startswith("cuda"))
        depths, matrices = (torch.cat([output[key] for output in outputs]) for key in ("depth_z", "intrinsics"))
        return {"depth": depths[..., 0], "K": matrices, "box": box}

    return network, reconstruct


def _box(view: dict[str, Any], prepared: dict[str, Any]) -> Box:
    frame, grid = view["img"].shape[1::-1], prepared["img"].shape[:1:-1]
    resized, _, matrix, _ = rescale_image_and_other_optional_info(view["img"], grid, None, view.get("intrinsics"))
    margins = np.subtract(resized.size, grid)
    # With a K it rounds an odd margin another way, which shows in the principal point.
    start = margins // 2 if matrix is None else np.rint(matrix[:2, 2] - prepared["intrinsics"][0, :2, 2].numpy())
    return box_after(frame, resized.size, crop=(*start, *(margins - start)))
