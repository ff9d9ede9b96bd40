"""A model in a process of its own, whose packages cannot clash with ours and whose crash is not our crash."""

import io
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self, cast

import numpy as np

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.models import messages
from pumpire_studio.scoring.models.model import Model

_WORKER = Path(__file__).with_name("worker.py")
_INTERPRETERS = ("bin/python", "Scripts/python.exe", "python.exe")
_PULSE_S = 0.5
_GRACE_S = 2

Log = Callable[[str], object]
"""Called, from another thread, with each line that a model prints."""


class ModelFailure(PumpireError):
    """The model raised an error, or its process ended."""


def find_interpreter(python: Path | str) -> str:
    """From a program's path or name, or an environment's folder. Links stay, since a venv's Python is one."""
    given = Path(python).expanduser()
    candidates = [str(given / inner) for inner in _INTERPRETERS] if given.is_dir() else [str(given), str(python)]
    if not (found := next(filter(None, map(shutil.which, candidates)), None)):
        raise PumpireError(f"{python} is not a Python interpreter, or the folder of an environment that has one.")
    return found


def _widen(pipe: IO[bytes]) -> None:
    """Through Linux's usual 64 kB, the two processes take a hundred turns for each frame."""
    if sys.platform == "linux":
        import fcntl

        with suppress(PermissionError):  # past the user's allowance
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)


class ModelProcess:
    """`waiting` is called now and then while the model works, and stops it by raising."""

    def __init__(self, python: Path | str | None, log: Log, waiting: Callable[[], None]) -> None:
        self._python, self._is_ours = find_interpreter(python or sys.executable), python is None
        self._log, self._waiting = log, waiting
        self._name, self._last_line, self._greeted, self._idle = "", "", False, True
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [self._python, "-u", _WORKER],
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests, self._replies = cast("IO[bytes]", self._process.stdin), cast("IO[bytes]", self._process.stdout)
        for stream in (self._requests, self._replies):
            _widen(stream)
        self._relay = threading.Thread(target=self._relay_output, daemon=True)
        self._relay.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._idle:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._requests.close()
                self._process.wait(_GRACE_S)
            self._replies.close()
        self._process.kill()
        self._process.wait()
        self._relay.join(_GRACE_S)

    def load(self, model: str, device: str | None, weights: str | None) -> Model:
        self._name = model
        path = list(map(str, sys.path)) if self._is_ours else None
        about, _ = self._ask({"model": model, "device": device, "weights": weights, "path": path}, {})
        self._name = about["name"]
        about.update(tasks=tuple(about["tasks"]), inputs=tuple(about["inputs"]))
        return Model(**about, function=self._call)

    def _call(self, *arguments: np.ndarray) -> dict[str, np.ndarray]:
        return self._ask({}, {str(index): argument for index, argument in enumerate(arguments)})[1]

    def _ask(self, request: dict[str, Any], arrays: dict[str, np.ndarray]) -> messages.Message:
        answer: Future[messages.Message] = Future()
        self._idle = False
        # A daemon, since the model's own children may keep the pipe open long after it has died.
        threading.Thread(target=self._exchange, args=(request, arrays, answer), daemon=True).start()
        while not wait([answer], _PULSE_S).done and self._process.poll() is None:
            self._waiting()
        if not answer.done() or answer.exception():
            raise self._ending()
        self._idle = True
        reply, output = answer.result()
        if "refusal" in reply:
            raise ModelFailure(reply["refusal"])
        if "failure" in reply:
            raise ModelFailure(f"{self._name} {reply['failure']}.")
        return reply, output

    def _exchange(self, request: dict[str, Any], arrays: dict[str, np.ndarray], answer: Future) -> None:
        try:
            while not self._greeted:
                if not (line := self._replies.readline()):
                    raise EOFError
                self._greeted = line.endswith(messages.GREETING)
                if not self._greeted:
                    self._log(line.decode(errors="replace"))
            messages.send(self._requests, request, arrays)
            answer.set_result(messages.receive(self._replies))
        except Exception as error:
            self._replies.close()
            with suppress(OSError):
                self._requests.close()
            answer.set_exception(error)

    def _relay_output(self) -> None:
        # With its own line ends, so that a download's progress bar stays on one line.
        with io.TextIOWrapper(cast("IO[bytes]", self._process.stderr), errors="replace", newline="") as lines:
            for line in lines:
                self._last_line = line.strip() or self._last_line
                self._log(line)

    def _ending(self) -> ModelFailure:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_S)
        self._relay.join(_GRACE_S)
        code, said = self._process.returncode, f" ({self._last_line[:300]})" if self._last_line else ""
        if not self._greeted:
            return ModelFailure(f"{self._python} cannot run a model{said}; it needs Python 3.9 or newer, and numpy.")
        if code in (-9, 128 + 9):  # the second through a wrapper script
            return ModelFailure(f"{self._name} was killed, most likely for running out of memory.")
        if code is not None and code < 0:
            return ModelFailure(f"{self._name} crashed ({signal.strsignal(-code)}).")
        return ModelFailure(f"{self._name} ended its process with exit code {code}{said}.")
