"""The figures of the paper's tables. They come from its own 100 scenes, so they are shown beside ours, never ranked."""

import csv
from importlib.resources import files
from typing import NamedTuple

from pumpire_studio.core.metrics import Metrics
from pumpire_studio.core.text.figures import METRIC_TITLES

CITATION = "Chen et al., Pumpire: Unified Benchmark for Metric Distance Estimation, arXiv 2610.12423"


class PaperRow(NamedTuple):
    setting: str
    """One of the four settings, or `sensor`."""
    model: str
    split: str
    metrics: Metrics
    rank: float | None


def paper_rows() -> list[PaperRow]:
    lines = (files("pumpire_studio.resources") / "paper_tables.csv").read_text("utf-8").splitlines()
    return [
        PaperRow(
            row["setting"],
            row["model"],
            row["split"],
            {metric: float(row[metric]) for metric in METRIC_TITLES},
            float(row["rank"]) if row["rank"] else None,
        )
        for row in csv.DictReader(line for line in lines if not line.startswith("#"))
    ]
