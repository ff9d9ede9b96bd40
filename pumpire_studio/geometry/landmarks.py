"""A scene's landmarks in metres, by the first taped pair, and the chords between them that a release may take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pumpire_studio.core.annotation import Annotation, Pair
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.geometry.bundle import Bundle
from pumpire_studio.geometry.flow import take_in_turn
from pumpire_studio.geometry.reconstruction import reconstruct
from pumpire_studio.geometry.survey import chord_of, place_stickers
from pumpire_studio.release.landmarks import Landmarks
from pumpire_studio.scenes.recording import Recording

SHORTEST_CHORD_M = 0.2
_AMBIGUOUS_SURFACES = ("transparent", "reflective")
_LOOSEST_SCALE = 0.006
_LOOSEST_POINT = 0.003  # of its range
_LOOSEST_CHORD = 0.003
_FEWEST_FRAMES = 8
_CLEAR_OF_STICKERS_M = 0.02
_SPACING = 0.02  # of the range
_MOST_POINTS, _MOST_CHORDS, _FEWEST_CHORDS = 1500, 3000, 50
_CANDIDATES, _LENGTH_CLASSES = 60_000, 8

Masked = Callable[[int, np.ndarray], np.ndarray]
"""Marks which of a recorded frame's pixels (n, 2) a mask covers."""


@dataclass(frozen=True)
class Derived:
    landmarks: Landmarks | None = None
    why_none: str | None = None
    stickers: dict[str, np.ndarray] = field(default_factory=dict)
    """In the landmarks' world."""
    held_out: list[tuple[Pair, float]] = field(default_factory=list)
    """Each further taped pair, with its length as predicted from the first."""


def scene_landmarks(
    recording: Recording,
    annotation: Annotation,
    frames: Sequence[int],
    progress: Progress = silent,
    masked: Masked | None = None,
    despite_surfaces: bool = False,
) -> Derived:
    """For the recorded `frames`. Once the scene is reconstructed this is quick, whatever the tape or the labels."""
    if not despite_surfaces and (tags := [tag for tag in _AMBIGUOUS_SURFACES if tag in annotation.surfaces]):
        return Derived(why_none=f"It is tagged {tags[0]}: what shows in or through a surface has no one true depth.")
    if not (taped := [(pair, length) for pair in annotation.pairs if (length := pair.length_m)]):
        return Derived(why_none="It has no tape length to set the scale.")
    scene = reconstruct(recording, progress)
    if not scene.is_sound or len(posed := [frame for frame in frames if frame in scene.posed]) < _FEWEST_FRAMES:
        return Derived(why_none="Its images could not be reconstructed: too little texture, or too little movement.")
    stickers, (pair, tape_m) = place_stickers(recording, scene, annotation, posed), taped[0]
    if moved := [name for name in pair.stickers if name in stickers and not stickers[name].stays_put]:
        return Derived(why_none=f"{moved[0]} did not stay put, so the tape cannot set the scale.")
    stickers = {name: sticker for name, sticker in stickers.items() if sticker.stays_put}
    length, looseness = chord_of(stickers, pair, float(scene.strain))
    if looseness > _LOOSEST_SCALE:
        return Derived(why_none=f"The views of {pair.name} are too few or too alike to carry the tape's scale.")

    scale, bundle = tape_m / length, scene.bundle(recording.intrinsics, posed)
    others = ((other, *chord_of(stickers, other, 0)) for other, _ in taped[1:])
    held_out = [(other, scale * length) for other, length, _ in others if length]
    places = {name: scale * sticker.place for name, sticker in stickers.items()}
    rows = np.array([list(frames).index(frame) for frame in posed])
    pixels, depths = _views(bundle, rows, frames, masked)
    views = np.isfinite(depths).sum(axis=0)
    for place in places.values():  # it may float on glass or a thin post, and its own chord is the tape's
        views[np.linalg.norm(scale * scene.points - place, axis=1) < _CLEAR_OF_STICKERS_M] = 0
    kept = _spread_points(bundle, scene.sigmas, views)
    points, sigmas = scale * scene.points[kept], scale * scene.sigmas[kept]
    if len(chords := _draw_chords(points, sigmas, np.isfinite(depths[:, kept]))) < _FEWEST_CHORDS:
        return Derived(None, "Too few of its points are precise enough; move further around it.", places, held_out)
    # With the scale's share, a chord's own deviation is at most the root of the sum of its two ends' squares.
    sigmas = np.hypot(sigmas, looseness * np.sqrt(2) * np.linalg.norm(points - np.median(points, axis=0), axis=1))
    poses = np.full((len(frames), 4, 4), np.nan)
    poses[rows] = np.linalg.inv(bundle.poses.matrices)
    poses[rows, :3, 3] *= scale
    landmarks = Landmarks(
        points.round(6), sigmas.round(7), pixels[:, kept], (scale * depths[:, kept]).round(5), chords, poses.round(8)
    )
    return Derived(landmarks, None, places, held_out)


def _views(
    bundle: Bundle, rows: np.ndarray, frames: Sequence[int], masked: Masked | None
) -> tuple[np.ndarray, np.ndarray]:
    """Pixels (F, n, 2) and depths (F, n), NaN where a point is unseen. `rows` places the bundle in `frames`."""
    seen, is_open = bundle.seen.of_frames(rows), np.ones(len(bundle.seen), bool)
    if masked:
        is_open = ~np.concatenate([masked(frames[row], seen.pixels[seen.frames == row]) for row in rows])
    table = np.full((len(frames), len(bundle.points), 3), np.nan)
    table[seen.frames[is_open], seen.points[is_open]] = np.column_stack([seen.pixels, bundle.projection.depths])[
        is_open
    ]
    return table[..., :2], table[..., 2]


def _spread_points(bundle: Bundle, sigmas: np.ndarray, views: np.ndarray) -> np.ndarray:
    """The indices of the most precise point in each small cube, the cubes growing with the range."""
    places = bundle.points.places
    ranges = np.linalg.norm(places - np.median(bundle.poses.centres, axis=0), axis=1)
    looseness = np.where(views >= _FEWEST_FRAMES, sigmas / ranges, np.inf)
    best_first = np.argsort(looseness, kind="stable")[: np.count_nonzero(looseness < _LOOSEST_POINT)]
    sides = _SPACING * 2 ** np.floor(np.log2(ranges[best_first, None]))
    cubes = np.column_stack([np.floor(places[best_first] / sides), sides])
    firsts = np.sort(np.unique(cubes, axis=0, return_index=True)[1])
    return np.sort(best_first[firsts[np.linspace(0, len(firsts) - 1, min(len(firsts), _MOST_POINTS)).astype(int)]])


def _draw_chords(points: np.ndarray, sigmas: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """At random, with an equal share for each class of length as far as it has chords."""
    if len(points) < 2:
        return np.empty((0, 2), int)
    rng = np.random.default_rng(0)
    drawn = np.sort(rng.integers(len(points), size=(_CANDIDATES, 2)), axis=1)
    chords = np.column_stack(np.divmod(rng.permutation(np.unique(drawn @ (len(points), 1))), len(points)))
    first, second = chords.T
    lengths, views = np.linalg.norm(points[first] - points[second], axis=1), np.packbits(seen, axis=0).T
    good = (lengths >= SHORTEST_CHORD_M) & (np.hypot(sigmas[first], sigmas[second]) < _LOOSEST_CHORD * lengths)
    good &= np.bitwise_count(views[first] & views[second]).sum(axis=1) >= _FEWEST_FRAMES
    if not good.any():
        return np.empty((0, 2), int)
    chords, spans = chords[good], np.log(lengths[good] / SHORTEST_CHORD_M)
    classes = (spans / (spans.max() + 1e-6) * _LENGTH_CLASSES).astype(int)
    return chords[take_in_turn(classes, _MOST_CHORDS)]
