"""95% intervals from drawing whole papers again, since one paper's captions are written alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
PERCENTILES = (2.5, 97.5)

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None
    high: float | None
    """One paper gives no interval."""

    @classmethod
    def of(cls, values: Numbers) -> Self:
        """From a statistic of each row of `resampled_sums`."""
        low, high = map(float, np.percentile(values[1:], PERCENTILES)) if len(values) > 1 else (None, None)
        return cls(float(values[0]), low, high)


def resampled_sums(rows: Numbers, papers: Sequence[str]) -> Numbers:
    """The sum of the rows, and under it the sum of each draw. The same papers get the same draws, which pairs them."""
    names, places = np.unique(np.array(papers, dtype=object), return_inverse=True)
    sums = np.zeros((len(names), rows.shape[1]))
    np.add.at(sums, places, rows)
    counts = (np.bincount(draw, minlength=len(names)) for draw in _draws(len(names)))
    return np.array([sums.sum(axis=0), *(each @ sums for each in counts)])


def estimate(statistic: Callable[[NDArray[np.intp]], float], papers: Sequence[str]) -> Estimate:
    """For a statistic that is no sum. It is given the rows to use."""
    names, places = np.unique(np.array(papers, dtype=object), return_inverse=True)
    rows = np.arange(len(papers))
    drawn = (rows.repeat(np.bincount(draw, minlength=len(names))[places]) for draw in _draws(len(names)))
    return Estimate.of(np.nan_to_num([statistic(rows), *map(statistic, drawn)]))


def estimate_mean(values: Sequence[float], papers: Sequence[str]) -> Estimate:
    sums = resampled_sums(np.column_stack([values, np.ones(len(values))]), papers)
    return Estimate.of(sums[:, 0] / sums[:, 1])


def _draws(papers: int) -> Iterator[NDArray[np.int_]]:
    # Unlike NumPy's newer generators, this one gives the same numbers in every version.
    chance = np.random.RandomState(0)
    return (chance.randint(papers, size=papers) for _ in range(RESAMPLES if papers > 1 else 0))
