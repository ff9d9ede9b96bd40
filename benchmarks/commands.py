"""Timing a whole command, start-up included."""

import os
import subprocess
import sys
from pathlib import Path

# A child's peak counts its parent's, so the command is started by a process that holds nothing.
_TIMER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - began, peak / 1e6)
"""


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
