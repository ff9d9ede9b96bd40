"""A workspace at a glance."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES, Annotation
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.metrics import Split
from pumpire_studio.review.propagation import awaiting_click, untracked
from pumpire_studio.review.sensor import summarise_sensor
from pumpire_studio.scenes.choice import FEWEST_FRAMES
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.scenes.scene import Scene, is_unfinished

Status = Literal[
    "unfinished",
    "needs clicks",
    "needs tracking",
    "too few frames",
    "needs length",
    "has doubts",
    "to review",
    "approved",
    "cannot open",
]


@dataclass(frozen=True)
class SceneSummary:
    folder: Path
    status: Status
    split: Split | None = None
    tags: tuple[str, ...] = ()
    """The environment and the surfaces."""
    fault: str | None = None
    """Why it cannot be opened."""

    @property
    def needs_work(self) -> bool:
        return self.status not in ("approved", "cannot open")


def status_of(annotation: Annotation) -> Status:
    states = {state for frame in annotation.chosen for state in annotation.states(frame)}
    if annotation.approved:
        return "approved"
    if untracked(annotation):
        return "needs clicks" if awaiting_click(annotation) else "needs tracking"
    if sum("hidden" not in annotation.states(frame) for frame in annotation.chosen) < FEWEST_FRAMES:
        return "too few frames"
    if any(pair.length_m is None for pair in annotation.pairs):
        return "needs length"
    return "has doubts" if "doubtful" in states else "to review"


def summarise(folder: Path, recording: Recording, annotation: Annotation) -> SceneSummary:
    tags = tuple(filter(None, (annotation.environment, *annotation.surfaces)))
    split = summarise_sensor(recording, annotation).split
    return SceneSummary(folder, status_of(annotation), split, tags)


def read_summary(folder: Path) -> SceneSummary:
    """A scene that cannot be opened is reported, so that the others still list."""
    if is_unfinished(folder):  # opening it would finish it, which takes seconds
        return SceneSummary(folder, "unfinished")
    try:
        with Scene(folder) as scene:
            return summarise(folder, scene.recording, scene.annotation)
    except (PumpireError, OSError) as error:
        return SceneSummary(folder, "cannot open", fault=explain(error))


def tally(total: int, summaries: Iterable[SceneSummary]) -> str:
    counts = Counter(word for scene in summaries for word in (scene.status, scene.split, *scene.tags))
    words = ("approved", "normal", "hard", *ENVIRONMENTS, *SURFACES)
    entries = [(total, "scene" if total == 1 else "scenes"), *((counts[word], word) for word in words if counts[word])]
    return " · ".join(f"{count}\N{NO-BREAK SPACE}{word}" for count, word in entries)
