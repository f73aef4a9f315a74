"""The level and upright strokes of a figure, of which frames, ticks and grids are made."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from capcli.documents.sheet import Sheet
from capcli.panels.shapes import Floats, is_rectangle

STRAIGHT = 0.03  # ems by which the ends of a rule may differ
THICKEST = 0.22  # ems; a filled rectangle this thin is a rule
MOST_CORNERS = 12


@dataclass(frozen=True)
class Rules:
    """Each row has a rule's place, and where it starts and ends."""

    level: Floats
    upright: Floats

    def crossing(self, *, vertical_axis: bool) -> Floats:
        return self.level if vertical_axis else self.upright


def rules_of(sheet: Sheet, em: float) -> Rules:
    level: list[tuple[float, float, float]] = []
    upright: list[tuple[float, float, float]] = []
    slack = STRAIGHT * em
    for mark in sheet.marks:
        if mark.curved or len(mark.points) > MOST_CORNERS:
            continue
        box = mark.box
        if mark.stroke and not mark.closed:
            for (x0, y0), (x1, y1) in pairwise(mark.points.tolist()):
                if abs(y1 - y0) <= slack < abs(x1 - x0):
                    level.append((y0, min(x0, x1), max(x0, x1)))
                elif abs(x1 - x0) <= slack < abs(y1 - y0):
                    upright.append((x0, min(y0, y1), max(y0, y1)))
        elif not mark.stroke and min(box.width, box.height) <= THICKEST * em and is_rectangle(mark):
            if box.width > 2 * box.height:
                level.append((box.centre_y, box.x0, box.x1))
            elif box.height > 2 * box.width:
                upright.append((box.centre_x, box.y0, box.y1))
    return Rules(np.array(level).reshape(-1, 3), np.array(upright).reshape(-1, 3))
