"""Prints every performance figure beside its baseline: `python -m benchmarks`. Keep the machine idle meanwhile."""

import subprocess
import sys

# Each in a process of its own, so that one's memory and threads cannot slow the next.
for name in ("tracking", "coverings", "cotracker", "capture", "window", "release", "scoring", "scale", "kills"):
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
