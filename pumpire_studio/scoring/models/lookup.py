"""Finding the model that a name stands for."""

import importlib
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.models.fill_holes import fill_holes
from pumpire_studio.scoring.models.model import Model, ModelFunction
from pumpire_studio.scoring.runs.format import Task

FILL_HOLES = "fill-holes"


"""`f(rgb)` for estimation and `f(rgb, depth, K)` for completion; see `predict`."""


def find_model(model: str | ModelFunction, device: str | None = None) -> Model:
    """From a function, `module:name`, `file.py:name`, `fill-holes`, or a transformers model's id or folder."""
    if not isinstance(model, str):
        return _from_function(getattr(model, "__name__", type(model).__name__), model)
    if model == FILL_HOLES:
        return _from_function(model, fill_holes)
    module, _, attribute = model.rpartition(":")
    if module and all(part.isidentifier() for part in attribute.split(".")):
        is_file = module.endswith(".py") or not all(part.isidentifier() for part in module.split("."))
        found = _import_file(Path(module)) if is_file else _import(Path(), module)
        return _from_function(f"{found.__name__}:{attribute}", _function(found, attribute))
    if "/" not in model and not Path(model).is_dir():
        raise PumpireError(
            f"There is no model {model!r}; give {FILL_HOLES}, module:function, or a transformers model such as "
            "Intel/zoedepth-nyu-kitti."
        )
    from pumpire_studio.scoring.models.pretrained import load_pretrained

    return load_pretrained(model, device)


def _import_file(path: Path) -> ModuleType:
    found = _import(path.parent, path.stem)
    # Python keeps one module for each name, so a second model.py would run the first one's model.
    origin = Path(getattr(found, "__file__", None) or "Python itself")
    if path.with_suffix("").resolve() not in (origin.resolve().with_suffix(""), origin.resolve().parent):
        raise PumpireError(
            f"{path} cannot be loaded, since the name {path.stem} is taken by {origin}; "
            "rename the file, or run each model in a process of its own."
        )
    return found


def _import(folder: Path, module: str) -> ModuleType:
    # As with `python -m`, the user's own modules are found in the folder that they work in.
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise PumpireError(
            f"The model's module {module} cannot be imported from {folder.resolve()}: {error}."
        ) from None


def _function(module: ModuleType, attribute: str) -> ModelFunction:
    found: Any = module
    for part in attribute.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        raise PumpireError(f"The module {module.__name__} has no function {attribute}.")
    return found


def _from_function(name: str, function: ModelFunction) -> Model:
    def accepts(count: int) -> bool:
        try:
            inspect.signature(function).bind(*range(count))
        except (TypeError, ValueError):
            return False
        return True

    arities: dict[Task, int] = {"estimation": 1, "completion": 3}
    if not (tasks := tuple(task for task, count in arities.items() if accepts(count))):
        raise PumpireError(f"{name} must take (rgb) for estimation, or (rgb, depth, K) for completion.")
    return Model(name, function, tasks)
