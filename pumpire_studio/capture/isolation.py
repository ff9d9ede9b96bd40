"""A job in a process of its own, so that a crash or a hang in the RealSense SDK takes nothing else down.

The child is a fresh interpreter that runs this module. Unlike `multiprocessing`, that neither forks a process with
threads nor runs the user's script a second time.
"""

import logging
import os
import pickle
import pkgutil
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, Any, Self

from pumpire_studio.core.errors import PumpireError, explain

_MESSAGES_IN_FLIGHT = 4
_DYING_PATIENCE_S = 3
CLEANUP_PATIENCE_S = 2.5
_DONE, _DIED = "done", "died"


class IsolatedJob:
    """Runs `job(link, *arguments)`. The job is named as `module:function`, so that only the child imports it."""

    def __init__(self, job: str, *arguments: object) -> None:
        self.done = False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the child)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.pid = self._process.pid
        self._inbox: queue.Queue[Any] = queue.Queue(_MESSAGES_IN_FLIGHT)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self.send((job, arguments))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # the child is dead, which `receive` reports, or was closed
            _write(message, self._process.stdin)

    def receive(self, timeout: float) -> Any:
        """The next message; None if none came in time, or the job is `done`. Raises what stopped the job."""
        try:
            message = self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None
        if not isinstance(message, PumpireError | str):
            return message
        self.done = True
        if message == _DIED:
            raise PumpireError(f"The process that reads the frames stopped unexpectedly ({self._last_words()}).")
        if isinstance(message, PumpireError):
            raise message
        return None

    def close(self, patience_s: float = 0) -> None:
        """The child is killed unless it has run its `Link.cleanups` and left within `patience_s`."""
        self.done = True
        if patience_s:
            assert self._process.stdin
            with suppress(OSError):
                self._process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(patience_s)
        self._process.kill()
        try:
            self._process.wait(_DYING_PATIENCE_S)
        except subprocess.TimeoutExpired:
            return  # stuck in a USB driver, which must not hold us up as well
        while self._listener.is_alive():  # it may be waiting for room
            with suppress(queue.Empty):
                self._inbox.get(timeout=0.002)
        for stream in (self._process.stdin, self._process.stdout, self._log):
            assert stream
            with suppress(OSError):
                stream.close()

    def _listen(self) -> None:
        assert self._process.stdout
        _read_all(self._process.stdout, self._inbox)
        self._inbox.put(_DIED)

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_DYING_PATIENCE_S)
        self._log.seek(0)
        log = self._log.read().decode(errors="replace").strip()
        logging.getLogger(__name__).info("The child process wrote: %s", log)
        return log.splitlines()[-1] if log else f"exit status {self._process.returncode}"


class Link:
    """The child's end. The child exits as soon as its parent has gone."""

    def __init__(self) -> None:
        self.orders: queue.Queue[Any] = queue.Queue()
        self.cleanups = ExitStack()
        """Run before the process ends, from whichever thread ends it, and only for so long."""
        self._leaving = threading.RLock()
        self._outbox: queue.Queue[object] = queue.Queue(_MESSAGES_IN_FLIGHT)
        self._from_parent, self._to_parent = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        # On Windows, a DLL such as NumPy's looks at standard input as it loads, and would hang behind `_listen`.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # the SDK prints
        for work in (self._listen, self._speak):
            threading.Thread(target=work, daemon=True).start()

    @property
    def idle(self) -> bool:
        """Whether the parent has kept up, so that `send` will not wait."""
        return self._outbox.empty()

    def send(self, message: object) -> None:
        self._outbox.put(message)

    def end(self, last_message: object) -> None:
        self.send(last_message)
        self._outbox.join()
        self.leave()

    def leave(self) -> None:
        with self._leaving:
            attempt_within(CLEANUP_PATIENCE_S, self.cleanups.close)
            os._exit(0)  # the SDK's destructors can hang

    def _listen(self) -> None:
        _read_all(self._from_parent, self.orders)
        self.leave()

    def _speak(self) -> None:
        with suppress(OSError):
            while True:
                _write(self._outbox.get(), self._to_parent)
                self._outbox.task_done()
        self.leave()


def attempt_within(patience_s: float, action: Callable[[], object]) -> None:
    """For a call into the SDK that may never return."""
    attempt = threading.Thread(target=action, daemon=True)
    attempt.start()
    attempt.join(patience_s)


def _write(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _read_all(pipe: IO[bytes], messages: queue.Queue[Any]) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to answer
    link = Link()
    for name in {"SIGTERM", "SIGHUP"} & set(signal.Signals.__members__):  # a logout, or a closed terminal
        signal.signal(signal.Signals[name], lambda *_: link.leave())
    job, arguments = link.orders.get()
    try:
        pkgutil.resolve_name(job)(link, *arguments)
    except (PumpireError, OSError) as error:
        link.end(PumpireError(explain(error)))
    except Exception:
        traceback.print_exc()  # its last line is the parent's message
        link.leave()
    link.end(_DONE)


if __name__ == "__main__":
    _serve()
