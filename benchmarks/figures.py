"""What every benchmark reports, and how it is timed and printed."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# A child's peak counts its parent's, so the command is started by a process that holds nothing.
_TIMER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - began, peak / 1e6)
"""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    baseline: float | None = None
    baseline_name: str = ""

    def __str__(self) -> str:
        line = f"{self.name:66} {self.value:10.4g} {self.unit:3}"
        if self.baseline is None:
            return line
        ratio = f" ({self.baseline / self.value:.1f}×)" if self.unit in ("s", "ms") else ""
        return f"{line} | {self.baseline_name}: {self.baseline:.4g} {self.unit}{ratio}"


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def timed_command(scratch: Path, *arguments: object) -> tuple[float, float]:
    """The whole command's seconds, and its peak memory in MB."""
    command = [sys.executable, "-c", _TIMER, sys.executable, "-m", "pumpire_studio", *map(str, arguments)]
    environment = os.environ | {"XDG_CACHE_HOME": str(scratch / "cache")}
    os.sync()  # or it would wait for what the command before it wrote
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise RuntimeError(done.stderr)
    took, peak = map(float, done.stdout.split())
    return took, peak


def report(measure: Callable[[Path], Iterator[Figure]]) -> None:
    with tempfile.TemporaryDirectory(prefix="pumpire-benchmark-") as scratch:
        for figure in measure(Path(scratch)):
            print(figure, flush=True)
