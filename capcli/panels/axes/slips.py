"""Restore what the labels of an axis lost: signs and points to OCR, and digits to rounding."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from capcli.panels.axes.numbers import values_in
from capcli.panels.axes.rulers import MOST_TRIED, fit_scale

FEWEST_LABELS = 4  # any three may fit by chance
ROUND_STEPS = 0.1, 0.2, 0.25, 0.5, 1, 2, 2.5, 5  # of a power of ten, as plotting programs choose them


def restored(labels: Sequence[str], places: Sequence[float], slack: float) -> list[float]:
    """Only if that puts every label on one scale, on which at least half lie as they were read."""
    if any("." in text for text in labels):
        labels = [re.sub(r"^(-?0)(?=\d+$)", r"\1.", text) for text in labels]
    values = values_in(labels)
    fit = fit_scale(places, values, slack) if len(values) >= FEWEST_LABELS else None
    if len(values) < FEWEST_LABELS or (fit and len(fit.kept) == len(values)):
        return values
    are_powers, has_point = all(text.startswith("10^") for text in labels), any("." in text for text in labels)
    read = np.log10(values) if are_powers else np.array(values)
    options = [
        np.array([*_meant(text, value, has_point=has_point)]) for text, value in zip(labels, read.tolist(), strict=True)
    ]
    found = set()
    for a, b in combinations(range(0, len(read), len(read) // MOST_TRIED + 1), 2):
        if read[a] != read[b] and places[a] != places[b]:
            slope = (read[b] - read[a]) / (places[b] - places[a])
            expected = read[a] + slope * np.subtract(places, places[a])
            nearest = np.array([own[abs(own - value).argmin()] for own, value in zip(options, expected, strict=True)])
            if abs(nearest - expected).max() < 2 * slack * abs(slope) and np.mean(nearest == read) >= 0.5:
                found.add(tuple((10**nearest if are_powers else nearest).tolist()))
    return list(found.pop()) if len(found) == 1 else values


def _meant(text: str, value: float, *, has_point: bool) -> Iterator[float]:
    for size in (value, value / 10, value / 100) if has_point and re.fullmatch(r"-?\d+", text) else (value,):
        yield from (size, -size)


def unrounded(labels: Sequence[str], values: list[float], places: Sequence[float]) -> list[float]:
    """Where even ticks repeat a label, the only round steps that print so: 1.5, 2 and 2.5 for "2", "2" and "2"."""
    steps, span = np.diff(places), values[-1] - values[0]
    is_repeated = any(a == b for a, b in pairwise(values)) and values in (sorted(values), sorted(values)[::-1])
    if len(values) <= FEWEST_LABELS or not (span and is_repeated) or np.ptp(steps) > 0.1 * steps.mean():
        return values
    forms = [re.fullmatch(r"[-−]?\d+(?:\.(\d+))?(?:e([-+]?\d\d?))?", text) for text in labels]
    halves = np.array([0.5001 * 10.0 ** (int(form[2] or 0) - len(form[1] or "")) for form in forms if form])
    if len(halves) < len(values):
        return values
    unit = math.copysign(10.0 ** math.ceil(math.log10(abs(span) / len(steps))), span)
    found = []
    for step in (unit * share for share in ROUND_STEPS):
        first = round(values[0] / step)
        trials = (step * (start + np.arange(len(values))) for start in range(first - 5, first + 6))
        found += [trial for trial in trials if (abs(trial - values) <= halves).all()]
    return list(map(float, found[0])) if len(found) == 1 else values
