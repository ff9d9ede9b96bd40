"""What every benchmark reports, and how it is timed and printed."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path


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


def report(measure: Callable[[Path], Iterator[Figure]]) -> None:
    with tempfile.TemporaryDirectory(prefix="pumpire-benchmark-") as scratch:
        for figure in measure(Path(scratch)):
            print(figure, flush=True)
