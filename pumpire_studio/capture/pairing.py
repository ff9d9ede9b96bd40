"""Pairing colour with depth by time, and counting what is missing."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

import numpy as np

from pumpire_studio.core.errors import PumpireError

Stream = Literal["color", "depth"]
STREAMS: tuple[Stream, Stream] = ("color", "depth")

# A little over half a period: two free-running streams can stay half a period apart, and they jitter.
_TOLERANCE_IN_PERIODS = 0.55
_LONGEST_TOLERANCE_S = 0.1
_NOTEWORTHY_OFFSET_S = 0.02
_UNKNOWN_PERIOD_S = 1 / 15


class Pairer[Item]:
    """Takes each stream in its own order, however the two interleave. No image is used twice."""

    def __init__(self, period_s: float, most_waiting: int | None = 90) -> None:
        """`period_s` is the faster stream's. `most_waiting` bounds the memory held while one stream is silent."""
        self._tolerance_s = min(_TOLERANCE_IN_PERIODS * period_s, _LONGEST_TOLERANCE_S)
        self._waiting: dict[Stream, deque[tuple[float, Item]]] = {name: deque(maxlen=most_waiting) for name in STREAMS}
        self._latest: dict[Stream, float] = {}
        self._seen = dict.fromkeys(STREAMS, 0)
        self._paired = 0
        self._widest_offset_s = 0.0

    def add(self, stream: Stream, time_s: float, item: Item) -> tuple[float, Item, Item] | None:
        """The colour's time, the colour and the depth, if this image completes a pair."""
        if time_s == self._latest.get(stream):
            return None  # the SDK repeats an image to fill a gap
        if time_s < self._latest.get(stream, time_s):  # the clock was set back, and nothing earlier will be matched
            self._waiting[stream].clear()
        self._latest[stream] = time_s
        self._seen[stream] += 1
        self._waiting[stream].append((time_s, item))
        colors, depths = self._waiting.values()
        while colors and depths:
            offset = colors[0][0] - depths[0][0]
            if abs(offset) <= self._tolerance_s:
                self._paired += 1
                self._widest_offset_s = max(self._widest_offset_s, abs(offset))
                return *colors.popleft(), depths.popleft()[1]
            (depths if offset > 0 else colors).popleft()
        return None

    def conclude(self, source: object) -> list[str]:
        """Notes for the user, or a refusal if nothing was paired."""
        colors, depths = self._seen.values()
        if not self._paired:
            raise PumpireError(
                f"The {colors} colour and {depths} depth frames of {source} never overlap in time, "
                "so none can be paired."
            )
        notes = unpaired_notes(colors - self._paired, depths - self._paired)
        if self._widest_offset_s > _NOTEWORTHY_OFFSET_S:
            notes.append(f"Colour and depth were taken up to {self._widest_offset_s * 1000:.0f} ms apart.")
        return notes


def unpaired_notes(colors: int, depths: int) -> list[str]:
    return [f"Left out for want of a partner: {colors} colour and {depths} depth images."] if colors or depths else []


def usual_period(*streams: Sequence[float]) -> float:
    """The usual step between the times of the fastest stream."""
    steps = [np.diff(np.unique(times)) for times in streams]
    return min(
        (float(np.quantile(step, 0.5, method="lower")) for step in steps if len(step)), default=_UNKNOWN_PERIOD_S
    )


def frames_missed(step_s: float, period_s: float) -> int:
    return max(round(step_s / period_s) - 1, 0)


def gap_notes(times: Sequence[float]) -> list[str]:
    if not np.isfinite(times).all():
        return []
    period, steps = usual_period(times), np.diff(times)
    missed = [count for step in steps if (count := frames_missed(step, period))]
    if not missed:
        return []
    return [
        f"Gaps in the recording: {len(missed)}, with about {sum(missed)} frames missing in all; "
        f"the longest lasts {steps.max():.2f} s and follows frame {steps.argmax()}."
    ]
