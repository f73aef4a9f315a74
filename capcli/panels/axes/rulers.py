"""An axis as a map between places on the sheet and values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Literal, NamedTuple

import numpy as np

from capcli.documents.sheet import Word
from capcli.panels.shapes import Floats

Scale = Literal["linear", "log", "category"]
AGREEING = 0.74  # of the labels, at least; the rest were misread, or are not this axis's
MOST_TRIED = 8  # labels whose pairs are tried, where some are off


@dataclass(frozen=True)
class Ruler:
    scale: Scale
    places: tuple[float, ...]
    """Of its labelled ticks, ascending."""
    names: tuple[str, ...]
    words: tuple[Word, ...]
    slope: float = 0.0
    start: float = 0.0
    """With `slope`, the value at each place, or its logarithm."""
    ticked: bool = False
    """Whether the places are those of ticks or grid lines, which are more exact than those of labels."""
    dated: bool = False
    notes: tuple[Word, ...] = ()
    """What is printed once for all labels: a factor, or a year."""

    @property
    def is_numeric(self) -> bool:
        return self.scale != "category"

    @property
    def em(self) -> float:
        return self.words[len(self.words) // 2].size

    @property
    def step(self) -> float:
        return min((b - a for a, b in pairwise(self.places)), default=math.inf)

    def value(self, place: float) -> float:
        measure = self.start + self.slope * place
        return float(10 ** min(measure, 300)) if self.scale == "log" else measure

    def place(self, value: float) -> float:
        return ((math.log10(value) if self.scale == "log" else value) - self.start) / self.slope

    def nearest(self, place: float) -> int:
        return min(range(len(self.places)), key=lambda index: abs(self.places[index] - place))


class Fit(NamedTuple):
    scale: Scale
    slope: float
    start: float
    kept: list[int]
    error: float


def fit_scale(places: Sequence[float], values: Sequence[float], slack: float) -> Fit | None:
    """The linear or log scale on which most of the values lie at their places."""
    at, numbers = np.array(places), np.array(values)
    fits = [_fit("linear", at, numbers, slack)]
    is_linear = fits[0] and len(fits[0].kept) >= len(values) - 1
    # Over a narrow range the two scales look alike, and linear is the likelier.
    is_narrow = numbers.max() < 1.5 * numbers.min()
    if (
        numbers.min() > 0
        and not (is_narrow and (is_linear or len(values) < 5))
        and not (fits[0] and fits[0].error < 0.1 * slack)
    ):
        fits.append(_fit("log", at, np.log10(numbers), slack))
    return max(filter(None, fits), key=lambda fit: (len(fit.kept), -fit.error), default=None)


def fit_pair(places: Sequence[float], values: Sequence[float], *, is_log: bool) -> Fit | None:
    return _fit("log" if is_log else "linear", np.array(places), np.log10(values) if is_log else np.array(values), 1e-6)


def _fit(scale: Scale, places: Floats, measures: Floats, slack: float) -> Fit | None:
    if whole := _line(scale, places, measures, list(range(len(places))), slack):
        return whole
    if len(places) < 4:
        return None
    best: list[int] = []
    for a, b in combinations(range(0, len(places), len(places) // MOST_TRIED + 1), 2):
        if measures[a] != measures[b]:
            expected = places[a] + (measures - measures[a]) * (places[b] - places[a]) / (measures[b] - measures[a])
            best = max(best, np.flatnonzero(abs(expected - places) <= slack).tolist(), key=len)
    return _line(scale, places, measures, best, slack) if len(best) >= AGREEING * len(places) else None


def _line(scale: Scale, places: Floats, measures: Floats, kept: list[int], slack: float) -> Fit | None:
    at, measured = places[kept], measures[kept]
    steps = np.diff(measured)
    if not ((steps > 0).all() or (steps < 0).all()):
        return None
    mean, middle = measured.mean(), at.mean()
    spread = (measured - mean) / (measured[-1] - measured[0])
    per_value = float(spread @ (at - middle) / (spread @ spread) / (measured[-1] - measured[0]))
    error = float(abs(middle + (measured - mean) * per_value - at).max())
    if error > slack or not per_value:
        return None
    return Fit(scale, 1 / per_value, float(mean - middle / per_value), kept, error)
