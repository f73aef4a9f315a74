"""Some writers turn a dashed line into one filled shape or stroke for each dash. Make it a line again."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import cv2
import numpy as np

from capcli.documents.sheet import Mark
from capcli.panels.shapes import Floats, box_of

THICKEST, LONGEST = 0.45, 3.0  # ems, of a dash
LONGEST_STROKE = 1.3  # ems; a longer one may lead from one marker to the next
WIDEST_GAP = 5.0  # times the line's width
MOST_DASHES = 3_000


def with_dashes_joined(marks: Sequence[Mark], em: float) -> Iterator[Mark]:
    for path, group in groupby(_strokes_joined(marks, em), lambda mark: mark.path):
        pieces = list(group)
        is_plain = path >= 0 and pieces[0].fill and not pieces[0].stroke and 1 < len(pieces) < MOST_DASHES
        line = _line(pieces, em) if is_plain and all(mark.box.width < LONGEST * em for mark in pieces) else None
        yield from [line] if line else pieces


def _strokes_joined(marks: Sequence[Mark], em: float) -> Iterator[Mark]:
    runs: list[list[Mark]] = []
    for mark in marks:
        if runs and _is_next_dash(runs[-1][-1], mark, em):
            runs[-1].append(mark)
        else:
            runs.append([mark])
    for run in runs:
        if len(run) < 3:
            yield from run
            continue
        lengths = np.array([np.hypot(*np.diff(mark.points, axis=0).T).sum() for mark in run[:-1]])
        gap = float(np.median([math.dist(one.points[-1], other.points[0]) for one, other in pairwise(run)]))
        long, short = np.percentile(lengths, (80, 20)).tolist()
        # The pieces of a line between its markers differ in length.
        if (np.minimum(abs(lengths / long - 1), abs(lengths - short) / long) < 0.1).mean() < 0.8:
            yield from run
            continue
        points = np.vstack([mark.points for mark in run])
        yield replace(run[0], points=points, box=box_of(points), dashes=_pattern(long, short, gap))


def _is_next_dash(last: Mark, mark: Mark, em: float) -> bool:
    if mark.closed or last.closed or mark.dashes or mark.traced or not mark.stroke or mark.stroke != last.stroke:
        return False
    if max(mark.box.width, mark.box.height, last.box.width, last.box.height) > LONGEST_STROKE * em:
        return False
    (x0, y0), (x1, y1) = last.points[-2:].tolist()
    x2, y2 = mark.points[0].tolist()
    are_level, are_upright = not (last.box.height or mark.box.height), not (last.box.width or mark.box.width)
    if are_level * abs(y2 - y1) + are_upright * abs(x2 - x1) > 0.01 * em:
        return False  # the medians or caps of neighbouring boxes
    gap, step = math.hypot(x2 - x1, y2 - y1), math.hypot(x1 - x0, y1 - y0)
    return bool(0.05 * em < gap < em and (x1 - x0) * (x2 - x1) + (y1 - y0) * (y2 - y1) > 0.5 * gap * step > 0)


def _pattern(long: float, short: float, gap: float) -> tuple[float, ...]:
    return (long, gap, short, gap) if long > 2 * short else (long, gap)


def _line(pieces: Sequence[Mark], em: float) -> Mark | None:
    spines, widths = zip(*map(_spine, pieces), strict=True)
    width = float(np.median(widths))
    ends = np.array(spines)
    lengths, middles = np.hypot(*(ends[:, 1] - ends[:, 0]).T), ends.mean(axis=1)
    if not 0 < width < THICKEST * em or np.mean(abs(np.array(widths) / width - 1) < 0.25) < 0.7:
        return None
    steps = np.diff(middles, axis=0)
    gaps = np.hypot(*steps.T) - (lengths[1:] + lengths[:-1]) / 2
    gap = float(np.median(gaps))
    is_even = np.mean(abs(gaps - gap) < 0.4 * width) > 0.7 and gaps.max() < 2 * WIDEST_GAP * width
    is_dotted = lengths.max() < 1.5 * width
    if not (is_even and 0.3 * width < gap < WIDEST_GAP * width) or np.ptp(middles[:, 0]) < 0.7 * em:
        return None
    if is_dotted and len(pieces) < 5:
        return None
    along = ((ends[:, 1] - ends[:, 0]) * np.vstack([steps, steps[-1:]])).sum(axis=1)
    ends[along < 0] = ends[along < 0, ::-1]
    whole = lengths[:-1]  # the last dash is cut short
    long, short = np.percentile(whole, (80, 20)).tolist()
    points = middles if is_dotted else ends.reshape(-1, 2)
    return replace(
        pieces[0],
        points=points,
        box=box_of(points),
        closed=False,
        curved=False,
        stroke=pieces[0].fill,
        fill=None,
        width=width,
        dashes=_pattern(long, short, gap),
    )


def _spine(dash: Mark) -> tuple[Floats, float]:
    """Its two ends, and its width."""
    (x, y), (length, width), degrees = cv2.minAreaRect(dash.points.astype(np.float32))
    turn = np.radians(degrees + 90 * (width > length))
    reach = max(length, width) / 2 * np.array((np.cos(turn), np.sin(turn)))
    return np.array((x, y)) + np.outer((-1, 1), reach), min(length, width)
