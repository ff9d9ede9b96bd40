"""The stickers as landmarks: where their labels place them, and which labels disagree."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.geometry.bundle import Bundle, intersect, triangulate
from pumpire_studio.geometry.projection import Lens, Observations, Poses

_FEWEST_LABELS = 5
_LABEL_SIGMA_PX = 0.4
_FROM_AFAR = (300, 100, 30, 10, 3, 1, 1)
_MOST_SPLITS = 32
_STRAY_PX, _STRAY_MISSES = 3.0, 6
_MOVED_PX, _MOVED_MISSES = 1.5, 3
_RESTLESS_PX = 2.5
_INDEPENDENT_LABELS = 6  # a label's error changes slowly from frame to frame


@dataclass(frozen=True)
class Move:
    last_before: int
    first_after: int
    """The recorded frames that show the sticker in its old place and in its new one."""
    distance: float
    keeps_before: bool
    """Whether more of the labels lie before the move than after it."""


@dataclass(frozen=True)
class Sticker:
    place: np.ndarray
    """Where most of its labels put it."""
    covariance: np.ndarray
    strays: list[int]
    """Recorded frames whose label clearly misses the place."""
    move: Move | None = None
    is_restless: bool = False
    """No place, and no two places, explain most of its labels."""

    @property
    def stays_put(self) -> bool:
        return not (self.move or self.is_restless)


def trusted_labels(annotation: Annotation, frames: list[int]) -> tuple[dict[str, np.ndarray], list[int]]:
    """Each sticker's pixels (frames, 2), NaN where it has no sure label, and the frames where two were swapped."""
    tracks = {}
    for sticker in annotation.stickers:
        track = np.full((len(frames), 2), np.nan)
        for index, frame in enumerate(frames):
            if annotation.state(frame, sticker) in ("confident", "manual"):
                track[index] = annotation.position(frame, sticker)
        tracks[sticker] = track
    swapped = np.zeros(len(frames), bool)
    for first, second in combinations(tracks.values(), 2):
        exchanged = _exchanged(first, second)
        first[exchanged], second[exchanged] = second[exchanged], first[exchanged]
        swapped |= exchanged
    return tracks, np.array(frames, int)[swapped].tolist()


def _exchanged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Marks the lesser side of each sudden half turn of the line between two stickers. No camera turns so fast."""
    both = np.flatnonzero(np.isfinite(first[:, 0] + second[:, 0]))
    exchanged = np.zeros(len(first), bool)
    if len(both) >= _FEWEST_LABELS:
        lines = (second - first)[both]
        as_labelled, as_reversed = (np.linalg.norm(lines[1:] + sign * lines[:-1], axis=1) for sign in (-1, 1))
        usual_change = np.median(np.minimum(as_labelled, as_reversed))
        turns = (as_reversed < 0.4 * as_labelled) & (as_labelled > 6 * usual_change)
        flipped = np.concatenate([[0], np.cumsum(turns)]) % 2 == 1
        exchanged[both] = flipped if flipped.mean() <= 0.5 else ~flipped
    return exchanged


def place_sticker(lens: Lens, poses: Poses, frames: list[int], track: np.ndarray) -> Sticker | None:
    """From its pixels in the posed `frames`. One place for the whole take is weighed against two in turn."""
    labelled = np.flatnonzero(np.isfinite(track[:, 0]))
    if (count := len(labelled)) < _FEWEST_LABELS:
        return None
    numbers = np.array(frames)[labelled]
    seen = Observations(labelled, np.zeros(count, int), track[labelled], np.full(count, _LABEL_SIGMA_PX))
    single, information = intersect(Bundle(lens, poses, triangulate(lens, poses, seen, 1), seen), _FROM_AFAR)
    misses = single.misses * _LABEL_SIGMA_PX
    scatter = max(np.median(single.misses), 0.25) ** 2 * max(count / _INDEPENDENT_LABELS, 1)
    sticker = Sticker(single.points.places[0], scatter * single.points.covariances(information)[0], [])

    if found := _move(single, numbers):
        move, place = found
        is_sudden = not ((numbers > move.last_before) & (numbers < move.first_after)).any()
        # A label that hopped to a look-alike would look just the same as a sudden move.
        lesser = (numbers > move.last_before) == move.keeps_before
        return replace(sticker, place=place, move=move, strays=numbers[lesser].tolist() if is_sudden else [])
    if np.median(misses) > _RESTLESS_PX:
        return replace(sticker, is_restless=True)
    return replace(sticker, strays=numbers[misses > max(_STRAY_PX, _STRAY_MISSES * np.median(misses))].tolist())


def _move(single: Bundle, numbers: np.ndarray) -> tuple[Move, np.ndarray] | None:
    """Also the place that most of the labels show."""
    seen, count = single.seen, len(numbers)
    splits = np.arange(_FEWEST_LABELS, count - _FEWEST_LABELS + 1)[:: count // _MOST_SPLITS + 1]
    if not len(splits):
        return None
    labels, trials = np.divmod(np.arange(count * len(splits)), len(splits))
    sides = replace(seen[labels], points=2 * trials + (labels >= splits[trials]))
    fits = intersect(replace(single, points=single.points[np.zeros(2 * len(splits), int)], seen=sides), _FROM_AFAR)[0]
    best = int(np.bincount(trials, np.log1p(fits.misses**2)).argmin())
    places, split = fits.points[2 * best : 2 * best + 2], splits[best]

    before, after = (replace(single, points=places[[side]]).misses * _LABEL_SIGMA_PX for side in (0, 1))
    own, keeps_before = np.concatenate([before[:split], after[split:]]), bool(2 * split >= count)
    lesser = slice(split, None) if keeps_before else slice(split)
    unexplained = np.median((before if keeps_before else after)[lesser])
    noise = max(np.median(own), np.median(own[lesser]))
    if unexplained < max(_MOVED_PX, _MOVED_MISSES * noise) or noise > _RESTLESS_PX:
        return None
    # Each place holds up to the last run of labels that it explains.
    tolerance = max(_MOVED_MISSES * noise, _LABEL_SIGMA_PX)
    last = max(np.flatnonzero(before[:split] < tolerance), default=0)
    first = split + min(np.flatnonzero(after[split:] < tolerance), default=0)
    distance = float(np.linalg.norm(np.diff(places.places, axis=0)))
    return Move(int(numbers[last]), int(numbers[first]), distance, keeps_before), places.places[1 - keeps_before]
