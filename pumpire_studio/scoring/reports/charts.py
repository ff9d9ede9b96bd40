"""The geometry of the report's charts. resources/templates/chart.html draws it as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

_SMALLEST_LOGGED = 1e-3  # the tables print three decimals


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: dict[float, str]
    """By value. The first and last are the axis's ends."""
    log: bool = False

    def place(self, value: float) -> float:
        """From 0 to 1 along the axis. Values beyond an end are drawn at it."""
        low, high = min(self.ticks), max(self.ticks)
        value = min(max(value, low), high)
        return math.log(value / low) / math.log(high / low) if self.log else (value - low) / (high - low)


def linear_axis(title: str, values: Iterable[float]) -> Axis:
    numbers = list(values)
    low, high = min(numbers), max(numbers)
    span = high - low or abs(high) or 1
    unit = 10 ** math.floor(math.log10(span / 5))
    step = next(unit * multiple for multiple in (1, 2, 5, 10, 20) if span / (unit * multiple) <= 7)
    first = math.floor(low / step + 1e-9)
    steps = range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)
    return Axis(title, {index * step: f"{index * step:.6g}" for index in steps})


def log_axis(title: str, values: Iterable[float]) -> Axis:
    numbers = [max(round(value, 6), _SMALLEST_LOGGED) for value in values]
    low, high = min(numbers), max(numbers)
    multiples = (1, 2, 5) if high / low < 100 else (1,)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    steps = [multiple * 10.0**power for power in powers for multiple in multiples]
    first = max(index for index, step in enumerate(steps) if step <= low)
    last = max(first + 1, min(index for index, step in enumerate(steps) if step >= high))
    return Axis(title, {step: f"{step:g}" for step in steps[first : last + 1]}, log=True)


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    tip: str = ""
    span: tuple[float, float] | None = None
    """A horizontal line through the mark: an interval, or a bar."""


@dataclass(frozen=True)
class Series:
    name: str
    style: int | None
    """Picks a colour and a shape. None is the sensor's grey."""
    marks: list[Mark]
    line: bool = False
    dots: bool = True


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    series: list[Series]
    y: Axis | None = None
    rows: list[str] = field(default_factory=list)
    """In place of a y axis; a mark's y is then a row's index."""
    band: tuple[float, float] | None = None
    """A shaded range of y."""
    caption: str = ""
