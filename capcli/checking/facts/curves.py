"""A series as places and values, whichever way its chart is turned. A difference within the noise is none."""

import math
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from statistics import correlation, median

import numpy as np
from numpy.typing import NDArray

from capcli.panel import Axis, Coordinate, Panel, Series

PERCENT = Axis(title="%", scale="linear", range=(0, 100))
# All of these are shares of an axis.
USUAL_TOLERANCE = 0.01
LEAST_GAP = 0.01  # a reader does not see less
LEAST_CHANGE = 0.05
NEARBY = 0.05
# Shares of a curve's own rise or fall.
WOBBLE = 0.25
TAIL_CHANGE = 0.1
# Shares of a histogram's highest bin.
VALLEY, SUMMIT = 0.25, 0.55
SAMPLES = 41
DENSE = 30  # points; with more, the jitter between neighbours is noise
# Fewer dots than enough must lie nearly in order.
LEAST_DOTS, ENOUGH_DOTS = 5, 8
CLEAR_CORRELATION, CLOSE_CORRELATION = 0.6, 0.9


class Shape(Enum):
    FLAT = auto()
    RISE = auto()
    FALL = auto()
    PEAK = auto()
    DIP = auto()
    MIXED = auto()


def share(axis: Axis, value: float) -> float:
    """From 0 at the axis's least value to 1 at its greatest."""
    low, high = sorted(axis.range or (0, 1))
    if axis.scale == "log" and low > 0:
        low, high, value = math.log(low), math.log(high), math.log(value) if value > 0 else -math.inf
    return (value - low) / ((high - low) or 1)


@dataclass(frozen=True, eq=False)
class Curve:
    panel: Panel
    series: Series
    along: Axis
    measure: Axis
    places: tuple[Coordinate, ...]
    values: tuple[float, ...]
    is_function: bool
    """Whether it has one value at each place, unlike a loop or a cloud of dots."""

    @property
    def is_categorical(self) -> bool:
        return isinstance(self.places[0], str)

    @property
    def runs_backwards(self) -> bool:
        """Then its "end" could be either one."""
        return not self.is_categorical and self.along.range is not None and self.along.range[0] > self.along.range[1]

    @property
    def tolerance(self) -> float:
        return self.panel.tolerance or USUAL_TOLERANCE

    @property
    def gap(self) -> float:
        """The least difference in height that counts."""
        return max(2 * self.tolerance, LEAST_GAP)

    def height(self, value: float) -> float:
        return share(self.measure, value)

    def at(self, place: Coordinate) -> float | None:
        if self.is_categorical or isinstance(place, str):
            return dict(zip(self.places, self.values, strict=True)).get(place)
        wanted = share(self.along, place)
        nearest = int(np.abs(self.steps - wanted).argmin())
        if abs(self.steps[nearest] - wanted) <= self.gap:
            return self.values[nearest] if self.is_function else None
        if self.panel.kind != "line" or not (self.is_function and self.steps[0] < wanted < self.steps[-1]):
            return None
        if self.measure.scale == "log" and min(self.values) > 0:
            return float(np.exp(np.interp(wanted, self.steps, np.log(self.values))))
        return float(np.interp(wanted, self.steps, self.values))

    def around(self, place: Coordinate) -> list[float]:
        """Its value there, or those of a cloud's dots nearby."""
        if self.is_function or isinstance(place, str):
            return [] if (found := self.at(place)) is None else [found]
        distances = np.abs(self.steps - share(self.along, place))
        return [each for each, distance in zip(self.values, distances, strict=True) if distance <= NEARBY]

    @cached_property
    def steps(self) -> NDArray[np.float64]:
        """How far along its axis each place is."""
        if self.is_categorical:
            return np.linspace(0, 1, len(self.places))
        return np.array([share(self.along, float(each)) for each in self.places])

    @cached_property
    def profile(self) -> NDArray[np.float64]:
        """The heights from its first place to its last, at even steps and without jitter."""
        heights = np.clip([self.height(each) for each in self.values], -1, 2)
        if len(heights) <= DENSE:
            return np.asarray(np.interp(np.linspace(self.steps[0], self.steps[-1], SAMPLES), self.steps, heights))
        fine = np.interp(np.linspace(self.steps[0], self.steps[-1], 5 * SAMPLES), self.steps, heights)
        return np.array([fine[0], *np.median(fine.reshape(SAMPLES, 5), axis=1)[1:-1], fine[-1]])

    @cached_property
    def shape(self) -> Shape:
        if not self.is_function:
            return self._drift() if self.panel.kind == "scatter" else Shape.MIXED
        if len(self.values) < 2:
            return Shape.MIXED
        if self.height(max(self.values)) - self.height(min(self.values)) < max(LEAST_CHANGE, 2 * self.gap):
            return Shape.FLAT
        slack = WOBBLE * float(np.ptp(self.profile))
        if np.ptp(self.profile) < LEAST_CHANGE:
            return Shape.MIXED
        for heights, steady, turning in (
            (self.profile, Shape.RISE, Shape.PEAK),
            (-self.profile, Shape.FALL, Shape.DIP),
        ):
            if setback(heights) <= slack:
                return steady
            top = int(heights.argmax())
            is_one_turn = max(setback(heights[: top + 1]), setback(-heights[top:])) <= slack
            if is_one_turn and heights[top] - max(heights[0], heights[-1]) > slack:
                return turning
        return Shape.MIXED

    @property
    def modes(self) -> list[Coordinate]:
        """Where a histogram peaks: the top of each hill that a deep valley parts from the others."""
        top, hills = max(self.values), [list[tuple[float, Coordinate]]()]
        for place, each in zip(self.places, self.values, strict=True):
            hills[-1].append((each, place))
            if each < VALLEY * top:
                hills.append([])
        summits = (max(hill, key=lambda pair: pair[0]) for hill in hills if hill)
        return [place for each, place in summits if each >= SUMMIT * top]

    @property
    def levels_off(self) -> bool:
        """Whether the last two fifths hold next to nothing of its change."""
        tail = self.profile[3 * SAMPLES // 5 :]
        is_steady = self.is_function and not self.is_categorical and self.shape in (Shape.RISE, Shape.FALL)
        return is_steady and len(self.values) > 3 and bool(np.ptp(tail) < TAIL_CHANGE * np.ptp(self.profile))

    def _drift(self) -> Shape:
        ranks = [np.argsort(np.argsort(each, kind="stable")) for each in (self.steps, self.values)]
        if len(self.values) < LEAST_DOTS or min(np.ptp(self.steps), np.ptp(self.profile)) < LEAST_CHANGE:
            return Shape.MIXED
        order = correlation(*(each.tolist() for each in ranks))
        needed = CLEAR_CORRELATION if len(self.values) >= ENOUGH_DOTS else CLOSE_CORRELATION
        return Shape.MIXED if abs(order) < needed else Shape.RISE if order > 0 else Shape.FALL


def setback(heights: NDArray[np.float64]) -> float:
    """The deepest fall from any earlier height."""
    return float((np.maximum.accumulate(heights) - heights).max())


def curves_of(panel: Panel) -> list[Curve]:
    """The series that have values."""
    return [curve for series in panel.series if series.points and (curve := _curve(panel, series))]


def axes_of(panel: Panel) -> tuple[Axis, Axis]:
    """What the values run along, and what measures them. Bars that lie down have the two the other way round."""
    x, y = panel.x or Axis(), panel.y or Axis()
    if panel.kind == "pie":
        return Axis(scale="category"), PERCENT
    return (y, x) if y.scale == "category" and x.scale != "category" else (x, y)


def _curve(panel: Panel, series: Series) -> Curve | None:
    along, measure = axes_of(panel)
    pairs = [(b, a) if measure is panel.x else (a, b) for a, b in series.points]
    measure = panel.y2 if series.axis == "y2" and panel.y2 else measure
    if not measure.range or any(isinstance(value, str) for _, value in pairs):
        return None
    if all(isinstance(place, str) for place, _ in pairs):
        groups = defaultdict(list)
        for place, value in pairs:
            groups[place].append(float(value))
        # The dots of one category stand for their median.
        return Curve(panel, series, along, measure, tuple(groups), tuple(map(median, groups.values())), True)
    if not along.range or any(isinstance(place, str) for place, _ in pairs):
        return None
    steps = np.array([share(along, float(place)) for place, _ in pairs])
    runs_one_way = min(setback(steps), setback(-steps)) <= LEAST_GAP
    is_function = {"scatter": False, "line": runs_one_way}.get(panel.kind, True)
    pairs = sorted(pairs if steps[0] <= steps[-1] else pairs[::-1], key=lambda pair: float(pair[0]))
    places, values = zip(*((float(place), float(value)) for place, value in pairs), strict=True)
    return Curve(panel, series, along, measure, places, values, is_function)
