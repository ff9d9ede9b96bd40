"""LingBot-Depth completes the sensor's depth, in metres, for the whole frame."""

from __future__ import annotations

import os

import numpy as np
import torch

from pumpire_studio.scoring.models.model import ModelFunction


def load(weights: str, device: str) -> tuple[torch.nn.Module, ModelFunction]:
    # xFormers, which needs CUDA, serves only to batch token lists of unequal lengths. A list of one is a plain tensor.
    os.environ["XFORMERS_DISABLED"] = "1"
    from mdm.model.v2 import MDMModel  # type: ignore[import-not-found]

    network = MDMModel.from_pretrained(weights)
    network.encoder.backbone.blocks[0].register_forward_pre_hook(lambda _, arguments: tuple(arguments[0]))

    def complete(rgb: np.ndarray, depth: np.ndarray, K: np.ndarray) -> torch.Tensor:
        image, prior = torch.from_numpy(rgb).to(device).permute(2, 0, 1) / 255, torch.from_numpy(depth).to(device)
        return network.infer(image, depth_in=prior, apply_mask=False, use_fp16=device.startswith("cuda"))["depth"]

    return network, complete
