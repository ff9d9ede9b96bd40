"""Metric3D v2 predicts no camera: its depth is that of a canonical one, with a focal length of 1,000 px on its grid.

We keep that depth and that camera, so that the model learns nothing of the true focal length.
"""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mono.model import monodepth_model  # type: ignore[import-not-found]

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.cameras import k_from_focal
from pumpire_studio.scoring.models.model import ModelFunction

_VARIANTS = {384: "vit_small", 1024: "vit_large", 1536: "vit_giant2"}  # by the width of a token
_WIDTH, _HEIGHT, _CANONICAL_FOCAL = 1064, 616, 1000
_MEAN, _DEVIATION = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])


def load(weights: str, device: str) -> tuple[torch.nn.Module, ModelFunction]:
    network = _build(weights, pretrained=True) if weights in _VARIANTS.values() else _from_file(Path(weights))
    # The decoder would make its depth bins on "cuda", wherever the rest of it is.
    decoder = network.depth_model.decoder
    bins = torch.linspace(math.log(decoder.min_val), math.log(decoder.max_val), decoder.num_depth_regressor_anchor)
    decoder.register_buffer("depth_expectation_anchor", bins.exp()[None], persistent=False)

    def estimate(rgb: np.ndarray) -> dict[str, Any]:
        scale = min(_HEIGHT / rgb.shape[0], _WIDTH / rgb.shape[1])
        height, width = int(rgb.shape[0] * scale), int(rgb.shape[1] * scale)
        top, left = (_HEIGHT - height) // 2, (_WIDTH - width) // 2
        inside = np.s_[top : top + height, left : left + width]
        padded = np.full((_HEIGHT, _WIDTH, 3), _MEAN.round())
        padded[inside] = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_LINEAR)
        image = torch.from_numpy((padded - _MEAN) / _DEVIATION).float().permute(2, 0, 1)[None].to(device)
        depth, _, _ = network.inference({"input": image})
        return {"depth": depth[0, 0][inside], "K": k_from_focal(_CANONICAL_FOCAL, width, height)}

    return network, estimate


def _build(variant: str, pretrained: bool) -> torch.nn.Module:
    clone = Path(monodepth_model.__file__).parents[2]
    return torch.hub.load(str(clone), f"metric3d_{variant}", source="local", pretrain=pretrained)


def _from_file(path: Path) -> torch.nn.Module:
    if not path.is_file():
        raise PumpireError(f"The weights {path} are neither a file nor one of {', '.join(_VARIANTS.values())}.")
    state = torch.load(path, map_location="cpu", weights_only=True).get("model_state_dict", {})
    token = state.get("depth_model.encoder.cls_token")
    if token is None or token.shape[-1] not in _VARIANTS:
        raise PumpireError(f"{path} does not hold the weights of a Metric3D v2 ViT.")
    network = _build(_VARIANTS[token.shape[-1]], pretrained=False)
    missing = network.load_state_dict(state, strict=False).missing_keys
    if missing := [key for key in missing if not key.endswith("mask_token")]:  # which only training uses
        raise PumpireError(f"{path} lacks {len(missing)} of the network's weights, such as {missing[0]}.")
    return network
