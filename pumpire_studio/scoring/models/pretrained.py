"""The metric depth models of `transformers`, as functions for `predict`."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

import numpy as np

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.torch_device import choose_device, explaining_gpu_failure, first_line
from pumpire_studio.scoring.cameras import k_from_focal
from pumpire_studio.scoring.models import fingerprint
from pumpire_studio.scoring.models.model import Model


def load_pretrained(name: str, device: str | None) -> Model:
    """ZoeDepth, Depth Pro, a metric Depth Anything or PromptDA, by its Hugging Face id or its folder."""
    try:
        import torch
        import transformers

        importlib.import_module("torchvision")  # without it, transformers fails only after predicting a frame
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        refuse_unless_metric(name, config)
        processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        network = transformers.AutoModelForDepthEstimation.from_pretrained(name, config=config, dtype=torch.float32)
    except ImportError as error:
        raise PumpireError(
            f"{name} needs torch, torchvision and transformers; install them, or give a --python that has them "
            f"({first_line(error)})"
        ) from None
    except (OSError, ValueError) as error:
        raise PumpireError(f"{name} cannot be loaded with transformers: {first_line(error)}") from None
    digest, device = fingerprint.of_network(network, __name__), choose_device(device)
    with explaining_gpu_failure(name, device):
        network.to(device).eval()
    kind, name = config.model_type, Path(name).resolve().name if Path(name).is_dir() else name

    def run(rgb: np.ndarray, **options: Any) -> dict[str, Any]:
        height, width = rgb.shape[:2]
        # ZoeDepth's processor removes its padding again. The others would leave theirs in, and shift the map.
        padding = {} if kind == "zoedepth" else {"do_pad": False}
        inputs = processor(images=rgb, input_data_format="channels_last", return_tensors="pt", **padding, **options)
        sizes = {"source_sizes" if kind == "zoedepth" else "target_sizes": [(height, width)]}
        with torch.inference_mode(), explaining_gpu_failure(name, device):
            (result,) = processor.post_process_depth_estimation(network(**inputs.to(device)), **sizes)
        focal = result.get("focal_length")
        matrix = None if focal is None else k_from_focal(float(focal), width, height)
        return {"depth": result["predicted_depth"], "K": matrix}

    def complete(rgb: np.ndarray, depth: np.ndarray, K: np.ndarray) -> dict[str, Any]:
        return run(rgb, prompt_depth=depth, prompt_scale_to_meter=1.0)  # it expects millimetres unless told

    if kind == "prompt_depth_anything":
        return Model(name, complete, digest, ("completion",), ("image",), predicts_k=False)
    return Model(name, run, digest, ("estimation",), ("image",), predicts_k=kind == "depth_pro")


def refuse_unless_metric(name: str, config: Any) -> None:
    is_metric = {
        "zoedepth": True,
        "depth_pro": getattr(config, "use_fov_model", False),  # its scale comes from its field of view
        "depth_anything": getattr(config, "depth_estimation_type", None) == "metric",
        "prompt_depth_anything": True,  # it takes its scale from the sensor's depth
        "dpt": False,
    }.get(config.model_type)
    if is_metric is None:
        raise PumpireError(
            f"{name} is a {config.model_type} model, which is not known to give depth in metres; if it does, wrap it "
            "in a function and give that as module:name."
        )
    if not is_metric:
        raise PumpireError(f"{name} predicts relative depth, which has no metres and is outside the protocol.")
