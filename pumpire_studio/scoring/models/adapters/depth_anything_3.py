"""Depth Anything 3 stretches the frames to its own grid, and gives z-depth and K on that grid."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import torch

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.models.model import ModelFunction


def load(weights: str, device: str) -> tuple[torch.nn.Module, ModelFunction]:
    os.environ.setdefault("DA3_LOG_LEVEL", "WARN")  # or it times each step of each call
    from depth_anything_3.api import DepthAnything3  # type: ignore[import-not-found]

    network = DepthAnything3.from_pretrained(weights)

    def estimate(rgb: np.ndarray) -> dict[str, Any]:
        prediction = network.inference(list(rgb))
        if not prediction.is_metric:
            raise PumpireError(f"{weights} does not give metres and a camera together; only the DA3NESTED weights do.")
        return {"depth": prediction.depth, "K": prediction.intrinsics}

    return network, estimate
