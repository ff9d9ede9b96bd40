"""The choice of torch device. Importing this module does not load torch."""

from __future__ import annotations  # it is also loaded in models' own, older interpreters

import os
from collections.abc import Iterator
from contextlib import contextmanager

from pumpire_studio.core.errors import PumpireError

DEVICE_VARIABLE = "PUMPIRE_DEVICE"


def choose_device(wanted: str | None = None) -> str:
    """The one that is asked for, here or in the environment; otherwise a GPU if torch reports one."""
    import torch

    if not (wanted := (wanted or os.environ.get(DEVICE_VARIABLE, "")).strip().lower()):
        return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return str(torch.device(wanted))
    except RuntimeError:
        raise PumpireError(f"{wanted!r} is not a device; give cpu, cuda, cuda:1 or mps.") from None


@contextmanager
def explaining_gpu_failure(model: str, device: str) -> Iterator[None]:
    """Wrap both the loading and the running: a GPU that reports itself available may fail at its first kernel."""
    try:
        yield
    except (RuntimeError, AssertionError) as error:  # torch asserts that it was built for the device
        if device == "cpu":
            raise
        trouble = "ran out of memory" if "out of memory" in str(error).lower() else f"failed ({first_line(error)})"
        raise PumpireError(
            f"{model} {trouble} on the GPU {device}; to use the processor, set {DEVICE_VARIABLE}=cpu."
        ) from None


def first_line(error: BaseException) -> str:
    """Torch and its libraries follow the cause with paragraphs of advice."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
