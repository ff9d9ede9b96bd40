"""The open scene's landmarks, and the two that are being measured between."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.lengths import format_length
from pumpire_studio.core.progress import Progress
from pumpire_studio.geometry.landmarks import Derived, scene_landmarks
from pumpire_studio.geometry.reconstruction import reconstruct
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.privacy.boxes import near_masks
from pumpire_studio.release.landmarks import Landmarks
from pumpire_studio.scenes.recording import Recording


class SceneLandmarks(QObject):
    """The reconstruction starts once for each scene, and no edit restarts it. Landmarks are derived while wanted."""

    changed = Signal()
    ends_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.found: Landmarks | None = None
        self.frames: tuple[int, ...] = ()
        """The recorded frames that the rows of `found` stand for."""
        self.depth_span = (0.0, 1.0)
        """Near and far, in metres, leaving out a few strays."""
        self.stickers: dict[str, np.ndarray] = {}
        self.ends: list[int] = []
        """Indices of the landmarks that were picked: none, one or two."""
        self._why_none, self._wanted, self._is_started = "", False, False
        self._derived_from: object = None
        self.reconstructing, self.deriving = LatestTask(self), LatestTask(self)
        self.deriving.succeeded.connect(self._take)
        self.deriving.failed.connect(self._clear)
        session.opened.connect(self._start)
        session.assessed.connect(self._reconstruct)  # that is after tracking, which the person is waiting for
        session.settled.connect(self._derive)
        session.tracking.busy_changed.connect(self._derive)

    @property
    def row(self) -> int | None:
        """The current frame's, in `found`."""
        return self.frames.index(self._session.frame) if self._session.frame in self.frames else None

    @property
    def summary(self) -> str:
        """How many there are, or why there are none."""
        if not self.found:
            return self._why_none or "Reconstructing the scene from its images…"
        return f"{len(self.found.points):,} landmarks and {len(self.found.chords):,} chords, scaled by the tape."

    @property
    def measurement(self) -> str:
        if not self.found or len(self.ends) < 2:
            return ""
        length_m = float(np.linalg.norm(np.subtract(*self.found.points[self.ends])))
        sigma_mm = 1000 * float(np.hypot(*self.found.sigma_m[self.ends]))
        return f"{format_length(round(length_m, 4), self._session.preferences['unit'])} ± {max(sigma_mm, 0.1):.1f} mm"

    def want(self, wanted: bool) -> None:
        if wanted != self._wanted:
            self._wanted = wanted
            self._derive()

    def pick(self, landmark: int | None) -> None:
        """A third starts the next measurement, and None ends this one."""
        if landmark is None:
            self.ends = []
        else:
            self.ends = [*self.ends, landmark] if len(self.ends) == 1 and landmark not in self.ends else [landmark]
        self.ends_changed.emit()

    def _start(self) -> None:
        self._derived_from, self._is_started = None, False
        self._clear()

    def _reconstruct(self) -> None:
        if not self._is_started:
            self._is_started = True
            self.reconstructing.request(partial(reconstruct, self._session.recording))

    def _derive(self) -> None:
        session = self._session
        if not session.is_open or self._derived_from == (basis := _basis(session.annotation)):
            return
        self._derived_from = None
        self.deriving.cancel()
        self._clear()  # figures from before an edit must not stand beside it
        if any(pair.length_m is None for pair in session.annotation.pairs):
            self._clear("Landmarks are shown once every pair's tape length is typed.")
        elif self._wanted and not session.tracking.busy:
            self._derived_from = basis
            self.deriving.request(partial(_landmarks, session.recording, session.annotation))

    def _take(self, result: tuple[tuple[int, ...], Derived]) -> None:
        self.frames, derived = result
        self.found, self.stickers, self._why_none = derived.landmarks, derived.stickers, derived.why_none or ""
        if self.found:
            self.depth_span = tuple(np.nanpercentile(self.found.depths, (2, 98)).tolist())
        self.changed.emit()

    def _clear(self, why: str = "") -> None:
        self.found, self.frames, self.stickers, self.ends, self._why_none = None, (), {}, [], why
        self.changed.emit()


def _basis(annotation: Annotation) -> object:
    return annotation.digest(), annotation.stickers, annotation.surfaces, annotation.masks


def _landmarks(recording: Recording, annotation: Annotation, progress: Progress) -> tuple[tuple[int, ...], Derived]:
    def masked(frame: int, pixels: np.ndarray) -> np.ndarray:
        return near_masks(pixels, filter(None, (mask.box(frame) for mask in annotation.masks)))

    return annotation.chosen, scene_landmarks(recording, annotation, annotation.chosen, progress, masked)
