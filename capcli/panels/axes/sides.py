"""What lies along one side of a frame: the words outside it, and its ticks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from capcli.documents.sheet import Word
from capcli.geometry import Box
from capcli.panels.axes.rules import Rules
from capcli.panels.shapes import Floats, table

Edge = Literal["left", "right", "top", "bottom"]
LABEL_REACH = 2.4  # ems from a frame to its labels, at most
SNAP = 0.45  # ems from a label's middle to its tick, at most


class Words:
    """A figure's words, with their boxes in a table for quick searches."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.all = tuple(words)
        self.boxes = table(word.box for word in words)
        self.sizes = np.array([word.size for word in words])
        self.slanted = np.array([5 < abs(word.angle) < 85 for word in words], bool)

    def chosen(self, mask: object) -> list[Word]:
        return [self.all[index] for index in np.flatnonzero(np.asarray(mask)).tolist()]


@dataclass(frozen=True)
class Side:
    frame: Box
    edge: Edge
    rules: Rules

    @property
    def is_vertical(self) -> bool:
        return self.edge in ("left", "right")

    def along(self, box: Box) -> tuple[float, float]:
        return (box.y0, box.y1) if self.is_vertical else (box.x0, box.x1)

    def middle(self, box: Box) -> float:
        return box.centre_y if self.is_vertical else box.centre_x

    def out(self, box: Box) -> tuple[float, float]:
        """How far the box's near and far ends are outside the frame."""
        near, far, sign, at = self._columns
        return sign * (box[near] - at), sign * (box[far] - at)

    @cached_property
    def _columns(self) -> tuple[int, int, int, float]:
        index = ("left", "top", "right", "bottom").index(self.edge)
        return (index + 2) % 4, index, (1 if index > 1 else -1), self.frame[index]

    def beside(self, words: Words, reach: float = LABEL_REACH) -> list[Word]:
        """The words outside this side and level with it, nearest first."""
        near, _, sign, at = self._columns
        gaps, first = sign * (words.boxes[:, near] - at) / words.sizes, int(self.is_vertical)
        low, high = self.along(self.frame)
        starts, ends = words.boxes[:, first], words.boxes[:, first + 2]
        level = abs((starts + ends) / 2 - (low + high) / 2) <= (high - low) / 2 + 0.55 * words.sizes
        level |= words.slanted & (ends > low) & (starts < high)
        found = words.chosen((gaps > -0.25) & (gaps <= reach) & level)
        return sorted(found, key=lambda word: self.out(word.box)[0])

    def ticks(self, em: float) -> Floats:
        """The places and lengths of the ticks and grid lines that meet this side."""
        rules, at = self.rules.crossing(vertical_axis=self.is_vertical), self._columns[3]
        low, high = self.along(self.frame)
        meets = (rules[:, 1] <= at + 0.7 * em) & (rules[:, 2] >= at - 0.7 * em)
        found = rules[meets & (rules[:, 0] >= low - 0.3 * em) & (rules[:, 0] <= high + 0.3 * em)]
        return np.column_stack([found[:, 0], found[:, 2] - found[:, 1]])


def snapped(places: Sequence[float], ticks: Floats, em: float) -> list[float | None]:
    """The tick of each label. A labelled tick is longer than the small ones near it, and a frame is no tick."""
    result: list[float | None] = []
    rows = ticks.tolist()
    for place in places:
        near = [(at, length) for at, length in rows if abs(at - place) <= SNAP * em]
        short = [(at, length) for at, length in near if length < 1.5 * em]
        longest = max((length for _, length in short), default=0)
        near = [(at, length) for at, length in short if length > 0.85 * longest] or near
        result.append(min((at for at, _ in near), key=lambda at: abs(at - place), default=None))
    return result
