"""Prints every performance figure beside its baseline: `python -m benchmarks`. Keep the machine idle meanwhile."""

import subprocess
import sys

PARTS = "tracking coverings cotracker geometry capture window workspace release scoring models scale kills"

# Each in a process of its own, so that one's memory and threads cannot slow the next.
for name in PARTS.split():
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
