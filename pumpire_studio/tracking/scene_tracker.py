"""Labels for a whole scene, from the few that a person placed or from the printed sheet's stickers."""

from dataclasses import replace
from functools import cache, partial
from itertools import count, permutations

import numpy as np

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.camera import Point
from pumpire_studio.core.labels import Doubt, Label, Labels, Origin, TrackerName
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.geometry.motion import camera_motion
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.association.path import Path
from pumpire_studio.tracking.association.prediction import Predictor
from pumpire_studio.tracking.association.tracklets import Tracklets
from pumpire_studio.tracking.association.verdicts import Verdict, verdicts
from pumpire_studio.tracking.detection.detections import Detection, Detector, Gate
from pumpire_studio.tracking.detection.disc_detector import DiscDetector
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.detection.patch_detector import PatchDetector
from pumpire_studio.tracking.errors import NeedsClick
from pumpire_studio.tracking.parameters import SMEARED_RATIO
from pumpire_studio.tracking.proposals import Anchors, Propagator, Proposals
from pumpire_studio.tracking.sheet_stickers import find_sheet_stickers

_FRAMES_TO_SNAP, _DISCS_TO_CONVINCE = 5, 2


class _Remembering:
    """A detector that answers the very same question only once, so that tracking again changes no result."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self.shows_trace = detector, detector.shows_trace
        self._answers: dict[object, list[Detection]] = {}

    def detect(self, gate: Gate, like: Detection) -> list[Detection]:
        question = gate.frame, gate.position.tobytes(), gate.covariance.tobytes(), gate.axes.tobytes(), gate.slack, like
        if question not in self._answers:
            self._answers[question] = self._detector.detect(gate, like)
        return self._answers[question]


class SceneTracker:
    """Keep one for each open scene: tracking again measures only what a correction leads to."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        discs, patches = DiscDetector(recording), PatchDetector(recording)
        self._discs, self._patches = _Remembering(discs), _Remembering(patches)
        self._disc_at, self._patch_at = cache(discs.at_anchor), cache(patches.at_anchor)
        self._predictor: Predictor | None = None
        self._cotracker: Propagator | None = None
        self._found: list[tuple[int, Point]] = []

    def prepare(self, progress: Progress = silent) -> Predictor:
        """Do the work that needs no anchor, so that it can run while a person is still looking for the stickers."""
        self._predictor = self._predictor or Predictor(
            camera_motion(self._recording, progress), self._recording.intrinsics
        )
        return self._predictor

    def track(self, annotation: Annotation, tracker: TrackerName = "builtin", progress: Progress = silent) -> Labels:
        """A label for each anchored sticker in each recorded frame, except where a person has given one.

        With no anchor at all, it finds the sheet's stickers, or raises `NeedsClick`.
        """
        clicked = {
            sticker: points
            for sticker in annotation.stickers
            if (points := {f: point for f, point in annotation.anchors(sticker).items() if f in self._recording})
        }
        anchors = self._sheet_anchors(annotation, clicked, progress) | clicked
        starts = {sticker: self._starts(points, progress) for sticker, points in anchors.items()}
        proposals = self._propose(annotation, anchors, progress) if tracker == "cotracker3" else {}
        paths = {
            name: Path(self._tracklets(detector, f"Following {name}", progress), seeds)
            for name, (detector, seeds) in starts.items()
        }
        judged = {}
        for sticker, path in paths.items():
            taken = [detection for other in paths.values() if other is not path for detection in other.anchored]
            hidden = {
                frame
                for frame, row in annotation.labels.items()
                if (label := row.get(sticker))
                and label.by_person
                and not label.position
                and frame not in annotation.excluded
            }
            judged[sticker] = verdicts(path, path.solve(proposals.get(sticker, {}), taken), hidden)
        _doubt_shared(list(judged.values()))

        labels: Labels = {}
        for sticker, row in judged.items():
            proposed = set(paths[sticker].proposed.values()) - {None}
            for frame, label in _as_labels(row, "builtin" if sticker in clicked else "found", proposed).items():
                if not ((existing := annotation.label(frame, sticker)) and existing.by_person):
                    labels.setdefault(frame, {})[sticker] = label
        return labels

    def _sheet_anchors(self, annotation: Annotation, clicked: Anchors, progress: Progress) -> Anchors:
        """Stand-ins for clicks, for as long as a sticker that was found has had none."""
        labelled = {
            (name, label.origin)
            for row in annotation.labels.values()
            for name, label in row.items()
            if not label.by_person
        }
        found, tracked = {name for name, origin in labelled if origin == "found"}, {name for name, _ in labelled}
        may_start = not clicked and tracked <= found.union(annotation.stale)
        names = [
            name if name not in clicked and (may_start or name in found) else None for name in annotation.stickers[:2]
        ]
        if not (clicked or any(names)):
            raise NeedsClick("its labels rest on no click")
        try:
            if any(names) and not self._found:
                self._found = find_sheet_stickers(
                    partial(self._tracklets, self._discs, "Finding the stickers", progress), self._disc_at, progress
                )
        except NeedsClick:
            if not clicked:
                raise
        return {name: {frame: point} for name, (frame, point) in zip(names, self._found, strict=False) if name}

    def _tracklets(self, detector: Detector, stage: str, progress: Progress) -> Tracklets:
        done, total = count(), len(self._recording.numbers)
        return Tracklets(
            self._recording, self.prepare(progress), detector, lambda: progress(stage, min(next(done), total), total)
        )

    def _starts(self, anchors: dict[int, Point], progress: Progress) -> tuple[Detector, list[Detection]]:
        """The detector that suits a sticker, and its anchors as detections."""
        discs = {frame: disc for frame, point in anchors.items() if (disc := self._disc_at(frame, point))}
        patches = [self._patch_at(frame, point) for frame, point in anchors.items() if frame not in discs]
        if not (models := list(discs.values()) or self._discs_elsewhere(patches, progress)):
            return self._patches, patches

        def as_disc(patch: Detection) -> Detection:
            model = min(models, key=lambda disc: abs(disc.frame - patch.frame))
            return replace(model, frame=patch.frame, position=patch.position, sigma=1, flaw=Doubt.UNCLEAR)

        return self._discs, [*discs.values(), *map(as_disc, patches)]

    def _discs_elsewhere(self, patches: list[Detection], progress: Progress) -> list[Detection]:
        """A sticker too unclear to snap to where it was clicked is still a disc if it is one in other frames."""
        choices = Path(self._tracklets(self._patches, "Looking at the sticker", progress), patches).solve({}, [])
        sample = [seen for seen, _, _ in choices.values() if seen and seen not in patches]
        sample = sample[len(sample) // (2 * _FRAMES_TO_SNAP) :: len(sample) // _FRAMES_TO_SNAP + 1]
        discs = [disc for seen in sample if (disc := self._disc_at(seen.frame, tuple(seen.position.tolist())))]
        return discs if len(discs) >= _DISCS_TO_CONVINCE else []

    def _propose(self, annotation: Annotation, anchors: Anchors, progress: Progress) -> Proposals:
        if self._cotracker is None:
            from pumpire_studio.tracking.cotracker.propagator import CoTracker3  # it loads torch

            self._cotracker = CoTracker3(self._recording)
        return self._cotracker.propose(sorted(set(annotation.chosen).union(*anchors.values())), anchors, progress)


def _doubt_shared(stickers: list[dict[int, Verdict]]) -> None:
    for own, other in permutations(stickers, 2):
        for frame, (detection, doubt) in own.items():
            rival, rival_doubt = other[frame]
            if detection and rival and not doubt and rival_doubt in (None, Doubt.SHARED) and detection.coincides(rival):
                own[frame] = Verdict(detection, Doubt.SHARED)


def _as_labels(row: dict[int, Verdict], origin: Origin, proposed: set[Detection | None]) -> dict[int, Label]:
    softnesses = [detection.softness for detection, doubt in row.values() if detection and not doubt]
    softest = SMEARED_RATIO * np.percentile(softnesses or [0], 25)

    def as_label(detection: Detection | None, doubt: Doubt | None) -> Label:
        if detection is None:
            return Label(position=None, origin=origin)
        u, v = detection.position.tolist()
        return Label(
            position=(round(u, 3), round(v, 3)),
            origin="cotracker3" if detection in proposed else origin,
            doubt=doubt and doubt.value,
            smeared=bool(detection.softness > softest),
            radius_px=max(round(radii(detection.axes)[0], 1), 0.1),
        )

    return {frame: as_label(*verdict) for frame, verdict in row.items()}
