"""Labels for a whole scene, from the few that a person placed."""

from functools import cache, partial

import numpy as np

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.camera import Point
from pumpire_studio.core.labels import Label, Labels, TrackerName
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.geometry.motion import CameraMotion, camera_motion
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.association.claims import Taken, follow_apart
from pumpire_studio.tracking.association.following import follow
from pumpire_studio.tracking.association.sweep import Quarry
from pumpire_studio.tracking.detection.disc_finder import DiscFinder
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.detection.patch_finder import PatchFinder
from pumpire_studio.tracking.detection.sightings import Doubt, Finder, Findings, Sighting
from pumpire_studio.tracking.proposals import Anchors, Propagator, Proposal, Proposals

_FRAMES_TO_SAMPLE = 6
_SMEARED_RATIO = 1.6  # of the edge's width to that in the sticker's sharper frames


class SceneTracker:
    """Keep one for each open scene: tracking again redoes only the stickers whose anchors changed."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._discs, self._patches = DiscFinder(recording), PatchFinder(recording)
        self._disc_at = cache(lambda frame, point: self._discs.at_anchor(frame, np.array(point)))
        self._motion: CameraMotion | None = None
        self._cotracker: Propagator | None = None
        self._followed: dict[tuple[str, bool], tuple[object, Findings]] = {}

    def track(self, annotation: Annotation, tracker: TrackerName = "builtin", progress: Progress = silent) -> Labels:
        """A label for each anchored sticker in each recorded frame, except where a person has given one."""
        anchors = {
            sticker: points
            for sticker in annotation.stickers
            if (points := {f: point for f, point in annotation.anchors(sticker).items() if f in self._recording})
        }
        if not anchors:
            return {}
        proposals = self._propose(annotation, anchors, progress) if tracker == "cotracker3" else {}

        def follow_one(sticker: str, taken: Taken) -> Findings:
            return self._follow(sticker, anchors[sticker], proposals.get(sticker, {}), taken, progress)

        labels: Labels = {}
        for sticker, findings in follow_apart(list(anchors), follow_one).items():
            for frame, label in _as_labels(findings, tracker).items():
                if not ((existing := annotation.label(frame, sticker)) and existing.by_person):
                    labels.setdefault(frame, {})[sticker] = label
        return labels

    def prepare(self, progress: Progress = silent) -> CameraMotion:
        """Do the work that needs no anchor, so that it can run while a person is still looking for the stickers."""
        self._motion = self._motion or camera_motion(self._recording, progress)
        return self._motion

    def _propose(self, annotation: Annotation, anchors: Anchors, progress: Progress) -> Proposals:
        if self._cotracker is None:
            from pumpire_studio.tracking.cotracker.propagator import CoTracker3  # it loads torch

            self._cotracker = CoTracker3(self._recording)
        return self._cotracker.propose(sorted(set(annotation.chosen).union(*anchors.values())), anchors, progress)

    def _follow(
        self, sticker: str, anchors: dict[int, Point], proposals: dict[int, Proposal], taken: Taken, progress: Progress
    ) -> Findings:
        slot, inputs = (sticker, bool(taken)), (anchors, proposals, taken)
        if slot in self._followed and self._followed[slot][0] == inputs:
            return self._followed[slot][1]
        motion = self.prepare(progress)

        def follow_with(finder: Finder, looks: dict[int, Sighting]) -> Findings:
            quarry = Quarry(self._recording, motion, finder, anchors, looks, proposals, taken)
            return follow(quarry, partial(progress, f"Following {sticker}"))

        discs = {frame: disc for frame, point in anchors.items() if (disc := self._disc_at(frame, point))}
        if not discs:
            findings = follow_with(
                self._patches, {f: self._patches.at_anchor(f, np.array(p)) for f, p in anchors.items()}
            )
            discs = self._disc_elsewhere(findings, anchors)
        if discs:
            findings = follow_with(self._discs, discs)
        self._followed[slot] = (inputs, findings)
        return findings

    def _disc_elsewhere(self, findings: Findings, anchors: dict[int, Point]) -> dict[int, Sighting]:
        """A sticker too unclear to snap to where it was clicked is still a disc if it is one in most other frames."""
        sure = [
            sighting
            for frame, (sighting, doubt, _) in findings.items()
            if sighting and not doubt and frame not in anchors
        ]
        sample = sure[:: len(sure) // _FRAMES_TO_SAMPLE + 1]
        discs = [disc for seen in sample if (disc := self._discs.at_anchor(seen.frame, seen.position))]
        if len(discs) <= max(1, len(sample) / 2):
            return {}
        nearest = min(discs, key=lambda disc: min(abs(disc.frame - frame) for frame in anchors))
        return {nearest.frame: nearest}


def _as_labels(findings: Findings, origin: TrackerName) -> dict[int, Label]:
    softnesses = [finding.sighting.softness for finding in findings.values() if finding.sighting]
    softest = _SMEARED_RATIO * np.percentile(softnesses or [0], 25)

    def as_label(sighting: Sighting | None, doubt: Doubt | None) -> Label:
        if sighting is None:
            return Label(position=None, origin=origin)
        u, v = sighting.position.tolist()
        return Label(
            position=(round(u, 3), round(v, 3)),
            origin=origin,
            doubt=doubt.value if doubt else None,
            smeared=bool(sighting.softness > softest),
            radius_px=max(round(radii(sighting.axes)[0], 1), 0.1),
        )

    return {frame: as_label(finding.sighting, finding.doubt) for frame, finding in findings.items()}
