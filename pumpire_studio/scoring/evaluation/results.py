"""What scoring measures, scene by scene. Everything on a leaderboard follows from these records."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from pumpire_studio.core.documents import Record
from pumpire_studio.core.metrics import Distances, Metrics, Split
from pumpire_studio.core.text.figures import METRIC_TITLES
from pumpire_studio.scoring.diagnosis.records import Column, SceneDiagnosis
from pumpire_studio.scoring.runs.format import RunInfo

RESULTS_VERSION = 2
SENSOR = "sensor"


class ReleaseFacts(Record):
    name: str
    version: str | None = None
    draft: bool = False
    simulated: bool = False
    checksum: str
    """Of everything in the release that can move a score against the tape."""
    landmarks_checksum: str | None = None

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name


class PairFacts(Record):
    stickers: tuple[str, str]
    length_m: float

    @property
    def name(self) -> str:
        return "–".join(self.stickers)


class SceneFacts(Record):
    split: Split
    environment: str | None
    surfaces: tuple[str, ...]
    pairs: tuple[PairFacts, ...]
    source_frames: tuple[int | None, ...]
    groups: tuple[tuple[int, ...], ...]
    derived_chords: int = 0
    """Those that some frame sees."""
    sticker_depths_m: dict[str, Column] = Field(default_factory=dict)
    """Each sticker's true depth in each frame, where landmarks give it."""

    @property
    def stickers(self) -> list[str]:
        return list(dict.fromkeys(name for pair in self.pairs for name in pair.stickers))

    @property
    def lengths_m(self) -> np.ndarray:
        """(pairs, 1)."""
        return np.array([[pair.length_m] for pair in self.pairs])

    def recorded_frame(self, frame: int) -> int:
        """The number that the frame goes by in its workspace, or else its position."""
        return frame if (source := self.source_frames[frame]) is None else source


def _has_every_metric(metrics: Metrics) -> Metrics:
    if metrics.keys() != {*METRIC_TITLES, "coverage"} or any(
        metrics[name] is None for name in metrics.keys() - {"rsd"}
    ):
        raise ValueError("it does not hold exactly the protocol's metrics")
    return metrics


AllMetrics = Annotated[Metrics, AfterValidator(_has_every_metric)]


class SceneResult(Record):
    metrics: AllMetrics
    with_dataset_k: AllMetrics | None = None
    """The intrinsics swap, for a run that predicts its own K."""
    aligned: AllMetrics | None = None
    """With each frame counted as often as it occurs in the video groups, as a video run's already is."""
    distances_m: tuple[tuple[float, ...], ...]
    """By pair, then by prediction: one for each frame, or for video one for each place in each group."""
    missing: tuple[tuple[int, ...], ...]
    """By pair, the predictions that lack a depth."""
    derived: AllMetrics | None = None
    """Over derived chords."""
    diagnosis: SceneDiagnosis | None = None

    @model_validator(mode="after")
    def _speaks_of_the_same_predictions(self) -> Self:
        for distances, missing in zip(self.distances_m, self.missing, strict=True):
            if not set(missing) <= set(range(len(distances))):
                raise ValueError("missing names a prediction that distances_m does not have")
        if self.diagnosis and not self.diagnosis.fits([len(distances) for distances in self.distances_m]):
            raise ValueError("its diagnosis is not for the predictions of distances_m")
        return self

    def distances(self) -> Distances:
        """(pairs, predictions)."""
        metres = np.array(self.distances_m)
        covered = np.ones(metres.shape, bool)
        for pair_covered, missing in zip(covered, self.missing, strict=True):
            pair_covered[list(missing)] = False
        return Distances(metres, covered)


class RunResult(RunInfo):
    verified: bool
    """Whether the run carries digests, which show that it was made from this release's frames."""
    scenes: dict[str, SceneResult]

    @property
    def is_sensor(self) -> bool:
        return self.name == SENSOR

    def without_landmarks(self) -> Self:
        scenes = {
            name: scene.but(derived=None, diagnosis=scene.diagnosis and scene.diagnosis.without_landmarks())
            for name, scene in self.scenes.items()
        }
        return self.but(scenes=scenes)


class Results(Record):
    """The part of a results file that is read back."""

    format: Literal["pumpire-results"] = "pumpire-results"
    format_version: Literal[1, 2] = 2
    release: ReleaseFacts
    scenes: dict[str, SceneFacts]
    runs: tuple[RunResult, ...]
