"""What `predict` needs to know of a model, and what a model may return."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pumpire_studio.core.errors import PumpireError

if TYPE_CHECKING:
    from pumpire_studio.scoring.runs.format import Input, Task

ModelFunction = Callable[..., Any]
"""`f(rgb)` for estimation and `f(rgb, depth, K)` for completion; see `predict`."""

_TUPLE_KEYS = ("depth", "K", "box")


@dataclass(frozen=True)
class Model:
    name: str
    function: ModelFunction
    fingerprint: str
    tasks: tuple[Task, ...]
    """Those that the function can be called for, the likelier first."""
    inputs: tuple[Input, ...] = ("image", "video")
    """Likewise."""
    predicts_k: bool = True
    """False if it is known to predict none."""
    pinned: bool = False
    """The fingerprint covers all that it is made of, its weights included."""


def as_arrays(output: object, source: str) -> dict[str, np.ndarray]:
    if isinstance(output, tuple) and 1 <= len(output) <= len(_TUPLE_KEYS):
        output = {_TUPLE_KEYS[index]: value for index, value in enumerate(output)}
    named = output if isinstance(output, Mapping) else {"depth": output}
    arrays = {}
    for key in ("depth", "points", "K", "box"):
        if (value := named.get(key)) is None or (key == "points" and "depth" in arrays):
            continue
        # A torch tensor may be on a GPU, carry gradients, or have a type that numpy lacks.
        values = value.detach().float().cpu() if hasattr(value, "detach") else value
        try:
            arrays[key] = np.asarray(values, np.float32 if key in ("depth", "points") else np.float64)
        except (TypeError, ValueError, RuntimeError):
            raise PumpireError(f"{source} has a {key} that is not one array of numbers.") from None
    return arrays
