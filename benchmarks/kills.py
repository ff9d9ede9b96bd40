"""Many kills of each kind of writing, at random moments."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, report
from tests.kills import JOBS, kill_at_random


def measure(scratch: Path, kills: int = 240) -> Iterator[Figure]:
    faults = kill_at_random(scratch, kills)
    yield Figure(f"{kills} kills of {len(JOBS)} kinds of writing: states neither old nor new", len(faults), "")
    for fault in faults:
        yield Figure(fault, 1, "")


if __name__ == "__main__":
    report(measure)
