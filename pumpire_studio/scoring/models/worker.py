"""The script that a model's process runs. Its interpreter needs only numpy and the model."""

from __future__ import annotations

import importlib.util
import os
import sys
import traceback
from typing import IO, Any

_HERE = os.path.dirname(os.path.realpath(__file__))  # noqa: PTH120  (Python itself resolves it so, for sys.path)


def _provide_package() -> None:
    """Make ours importable without the packages that lie beside it, whose numpy may clash with the model's."""
    sys.path[:] = [entry for entry in sys.path if entry != _HERE]  # a user's model.py is not the one here
    folder = os.path.normpath(f"{_HERE}/../..")
    spec: Any = importlib.util.spec_from_file_location("pumpire_studio", f"{folder}/__init__.py")
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    if importlib.util.find_spec("lazy_loader"):
        spec.loader.exec_module(package)


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """From here on, all that the model prints goes to standard error, from compiled code too."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    from pumpire_studio.core.errors import PumpireError
    from pumpire_studio.core.torch_device import first_line
    from pumpire_studio.scoring.models import messages
    from pumpire_studio.scoring.models.lookup import find_model
    from pumpire_studio.scoring.models.model import as_arrays

    replies.write(messages.GREETING)
    replies.flush()
    model = None
    while True:
        request, arguments = messages.receive(requests)
        reply: dict[str, Any] = {}
        output: dict[str, Any] = {}
        try:
            if model is None:
                sys.path[:] = request.pop("path") or sys.path
                model = find_model(**request)
                reply = {key: value for key, value in vars(model).items() if key != "function"}
            else:
                output = as_arrays(model.function(*arguments.values()), f"{model.name}'s output")
        except PumpireError as error:
            reply = {"refusal": str(error)}
        except Exception as error:
            traceback.print_exc()
            exhausted = isinstance(error, MemoryError) or any(
                words in str(error).lower() for words in ("out of memory", "can't allocate memory")
            )
            cause = f"{type(error).__name__}: {first_line(error)}" if str(error) else type(error).__name__
            reply = {"failure": f"{'ran out of memory' if exhausted else 'failed'} ({cause})"}
        messages.send(replies, reply, output)


if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit(f"Python {sys.version.split()[0]}")
    try:
        _provide_package()
        _serve(*_take_standard_streams())
    except (EOFError, BrokenPipeError, KeyboardInterrupt):
        pass  # `predict` has ended, and says why itself
