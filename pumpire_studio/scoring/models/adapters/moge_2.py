"""MoGe-2 gives z-depth for the whole frame, and a normalised K."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from moge.model.v2 import MoGeModel  # type: ignore[import-not-found]

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.cameras import k_from_normalised
from pumpire_studio.scoring.models.model import ModelFunction


def load(weights: str, device: str) -> tuple[torch.nn.Module, ModelFunction]:
    network = MoGeModel.from_pretrained(weights)
    if not hasattr(network, "scale_head"):
        raise PumpireError(f"{weights} has no scale head, so its depth has no metres.")

    def estimate(rgb: np.ndarray) -> dict[str, Any]:
        image = torch.from_numpy(rgb).to(device).permute(2, 0, 1) / 255
        output = network.infer(image, apply_mask=False, use_fp16=device.startswith("cuda"))
        matrix = k_from_normalised(output["intrinsics"].cpu().numpy(), rgb.shape[1], rgb.shape[0])
        return {"depth": output["depth"], "K": matrix}

    return network, estimate
