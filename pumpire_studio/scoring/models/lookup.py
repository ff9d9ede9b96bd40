"""Finding the model that a name stands for."""

from __future__ import annotations

import importlib
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.models import fingerprint
from pumpire_studio.scoring.models.catalogue import CATALOGUE, FILL_HOLES, load_adapter
from pumpire_studio.scoring.models.model import Model, ModelFunction

if TYPE_CHECKING:
    from pumpire_studio.scoring.runs.format import Task


def find_model(model: str | ModelFunction, device: str | None = None, weights: str | None = None) -> Model:
    """From a function, `module:name`, `file.py:name`, a name in the catalogue, or a transformers id or folder."""
    entry = CATALOGUE.get(model.lower()) if isinstance(model, str) else None
    if entry and entry.weights:
        return load_adapter(entry, os.path.expanduser(weights or entry.weights), device)  # noqa: PTH111  (or an id)
    if weights:
        adapters = ", ".join(name for name, entry in CATALOGUE.items() if entry.weights)
        raise PumpireError(f"Weights can be chosen only for {adapters}.")
    if not isinstance(model, str):
        return _from_function(getattr(model, "__name__", type(model).__name__), model, fingerprint.of_function(model))
    if model == FILL_HOLES:
        from pumpire_studio.scoring.models import fill_holes

        source = fingerprint.of_modules([fill_holes.__name__])
        return Model(model, fill_holes.fill_holes, source, ("completion",), pinned=True)
    module, _, attribute = model.rpartition(":")
    if module and all(part.isidentifier() for part in attribute.split(".")):
        return _from_module(module, attribute)
    if "/" not in model and not Path(model).is_dir():
        raise PumpireError(
            f"There is no model {model!r}; give module:function, a transformers id, or one of {', '.join(CATALOGUE)}."
        )
    from pumpire_studio.scoring.models.pretrained import load_pretrained

    return load_pretrained(model, device)


def _from_module(module: str, attribute: str) -> Model:
    is_file = module.endswith(".py") or not all(part.isidentifier() for part in module.split("."))
    before = set(sys.modules)
    found = _import_file(Path(module).expanduser()) if is_file else _import(Path(), module)
    source = fingerprint.of_modules({found.__name__, *filter(fingerprint.is_users_own, set(sys.modules) - before)})
    return _from_function(f"{found.__name__}:{attribute}", _function(found, attribute), source)


def _import_file(path: Path) -> ModuleType:
    found = _import(path.parent, path.stem)
    # Python keeps one module for each name, so a file called json.py would stand for its own.
    origin = Path(getattr(found, "__file__", None) or "Python itself")
    if path.with_suffix("").resolve() not in (origin.resolve().with_suffix(""), origin.resolve().parent):
        raise PumpireError(f"{path} cannot be loaded, since the name {path.stem} is taken by {origin}; rename it.")
    return found


def _import(folder: Path, module: str) -> ModuleType:
    # As with `python -m`, the user's own modules are found in the folder that they work in.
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


def _from_function(name: str, function: ModelFunction, digest: str) -> Model:
    def accepts(count: int) -> bool:
        try:
            inspect.signature(function).bind(*range(count))
        except (TypeError, ValueError):
            return False
        return True

    arities: dict[Task, int] = {"estimation": 1, "completion": 3}
    if not (tasks := tuple(task for task, count in arities.items() if accepts(count))):
        raise PumpireError(f"{name} must take (rgb) for estimation, or (rgb, depth, K) for completion.")
    return Model(name, function, digest, tasks)
