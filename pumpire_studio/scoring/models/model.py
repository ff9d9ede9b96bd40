"""What `predict` needs to know of a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pumpire_studio.scoring.runs.format import Task

ModelFunction = Callable[..., Any]


@dataclass(frozen=True)
class Model:
    name: str
    function: ModelFunction
    tasks: tuple[Task, ...]
    """Those that the function can be called for, the likelier first."""
    predicts_k: bool = True
    """False if it is known to predict none."""
    takes_video: bool = True
