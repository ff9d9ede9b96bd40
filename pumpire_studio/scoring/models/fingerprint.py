"""Digests that tell one model from another by content, wherever it is kept and whatever it is called."""

from __future__ import annotations

import dis
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_PLAIN = (bool, int, float, complex, str, bytes, Path)


def of_modules(names: Iterable[str]) -> str:
    """Of their source files, as Git may check them out on any system."""
    files = (Path(getattr(sys.modules[name], "__file__", None) or "") for name in names)
    return _digest(sorted(_digest([file.read_bytes().replace(b"\r\n", b"\n")]) for file in files if file.is_file()))


def of_network(network: Any, adapter: str) -> str:
    """Of a torch module's weights, of the code of its layers, and of the module named `adapter` that calls it."""
    import torch

    layers = {type(layer).__module__ for layer in network.modules()}
    weights = (
        _digest([tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data])
        for tensor in network.state_dict().values()
    )
    return _digest([of_modules({adapter, *(name for name in layers if not name.startswith("torch."))}), *weights])


def of_function(function: object) -> str:
    """Of its code, its bound arguments, and the user's own functions and constants that it refers to."""
    return _digest(_parts(function, {}))


def is_users_own(module: str) -> bool:
    """As opposed to Python's, ours, or an installed package's."""
    file = vars(sys.modules[module]).get("__file__") if isinstance(sys.modules.get(module), ModuleType) else None
    if not file:
        return module not in sys.builtin_module_names
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    ours = module.partition(".")[0] == "pumpire_studio"
    return not (ours or installed or Path(file).is_relative_to(sysconfig.get_path("stdlib")))


def _parts(thing: Any, seen: dict[int, object]) -> Iterator[str | bytes]:
    if thing is None or isinstance(thing, _PLAIN):
        yield repr(thing)
    elif isinstance(thing, frozenset):  # whose order changes from one process to the next
        yield from sorted(map(of_function, thing))
    elif isinstance(thing, tuple) or id(thing) not in seen:
        seen[id(thing)] = thing
        for piece in _pieces(thing):
            yield from _parts(piece, seen)


def _pieces(thing: Any) -> Iterable[object]:
    """Lists, arrays and attributes are left out: a model may change them as it runs."""
    if isinstance(thing, tuple):
        return thing
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, thing.co_consts
    if isinstance(thing, partial):
        return thing.func, thing.args, *sorted(thing.keywords.items())
    if inspect.ismethod(thing):
        return thing.__func__, thing.__self__
    wrapped = inspect.getattr_static(thing, "__wrapped__", None)
    if not isinstance(thing, (type, FunctionType)):
        return type(thing), wrapped
    if not is_users_own(thing.__module__):
        return thing.__qualname__, wrapped
    if isinstance(thing, type):
        return *thing.__bases__, *filter(_is_code, vars(thing).values())
    return thing.__code__, thing.__defaults__, *(thing.__kwdefaults__ or {}).values(), *_referred_to(thing), wrapped


def _referred_to(function: FunctionType) -> list[object]:
    codes = list(_with_inner(function.__code__))
    assigned = {step.argval for code in codes for step in dis.get_instructions(code) if step.opname == "STORE_GLOBAL"}
    names = sorted({name for code in codes for name in code.co_names} - assigned)
    around = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for index, cell in enumerate(function.__closure__ or ()):
        try:
            around[function.__code__.co_freevars[index]] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    found = list(around.items())
    for module in around.values():
        if isinstance(module, ModuleType) and is_users_own(module.__name__):
            found += [(name, vars(module)[name]) for name in names if name in vars(module)]
    return [value for name, value in found if _is_code(value) or (name.isupper() and isinstance(value, _PLAIN))]


def _is_code(value: object) -> bool:
    is_wrapper = inspect.getattr_static(value, "__wrapped__", None) is not None
    return is_wrapper or isinstance(value, (type, FunctionType, partial))


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _digest(parts: Iterable[str | bytes | memoryview]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else part)
        digest.update(b"\0")
    return digest.hexdigest()
