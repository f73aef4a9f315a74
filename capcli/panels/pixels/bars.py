"""Trace bars from their base line outwards. The pixels are turned so that the base is row 0."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import cv2
import numpy as np

from capcli.documents.ocr.ink import contrast, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour
from capcli.geometry import Box
from capcli.panels.pixels.canvas import NEUTRAL, WHITE, morphed, odd, stretches
from capcli.panels.pixels.patches import Patch
from capcli.panels.shapes import difference, is_grey

PAPER, NO_FILL = 0, 255  # labels; the others are 1 more than the index of a fill
FARTHEST = 48  # levels between a pixel and its fill, since JPEG tints narrow bars
OUTLINE = 70  # grey levels below the paper
# Lengths are in ems.
AXIS, STEM, DOT, SEAM = 0.14, 0.35, 0.8, 0.33  # the thickest axis line, error bar, dot on a bar, and gap in a stack
LEVEL = 1.5  # pixels by which the end of one bar varies


@dataclass(frozen=True, eq=False)
class Field:
    """A plot's pixels on one side of a base line."""

    labels: Pixels
    is_dark: Pixels
    is_edge: Pixels
    """Dark, and no grid line."""
    fills: Sequence[Colour]
    em: float

    @property
    def first_row(self) -> int:
        """The first that is clear of the axis."""
        return round(AXIS * self.em) + 1

    @cached_property
    def feet(self) -> Pixels:
        """What each column starts with, after any line of hatching."""
        rows = self.labels[self.first_row : self.first_row + round(STEM * self.em) + 2]
        is_steady = (rows[:-1] == rows[1:]) & (rows[:-1] != NO_FILL)
        return np.where(is_steady.any(axis=0), rows[is_steady.argmax(axis=0), np.arange(rows.shape[1])], NO_FILL)


def fill_labels(pixels: Pixels, fills: Sequence[Colour], paper: Colour) -> Pixels:
    labels, least = np.full(pixels.shape[:2], NO_FILL, np.uint8), np.full(pixels.shape[:2], FARTHEST, np.uint8)
    for label, colour in enumerate((paper, *fills)):
        off = contrast(pixels, colour)
        np.copyto(labels, label, where=off < least)
        np.minimum(least, off, out=least)
    return labels


def bars_in(field: Field, *, has_white_key: bool) -> list[Patch]:
    """With the segments that are stacked on them."""
    if len(field.labels) < field.first_row + 3:
        return []
    filled = [bar for label in range(1, len(field.fills) + 1) for bar in _mended(_filled(field, label), field)]
    hollow = [bar for bar in _hollow(field, has_white_key) if all(bar.box.x_overlap(box) < 3 for box, _ in filled)]
    bars = [*filled, *hollow]
    if not bars:
        return []
    # Outlines and grid lines are thinner than the bars, and the gaps between groups have another width.
    usual = _usual_width(filled or hollow)
    bars = [bar for bar in filled if bar.box.width > 0.45 * usual]
    bars += [bar for bar in hollow if 0.6 < bar.box.width / usual < 1.4 or not filled]
    return [segment for bar in bars for segment in _stack(bar, field)]


def standing_colour(field: Field, bars: Sequence[Patch]) -> tuple[int, int]:
    """How many pixels of a fill stand on the base in all, and how many of them outside the bars."""
    labels = field.labels[field.first_row :]
    standing = np.logical_and.accumulate((labels != PAPER) & (labels != NO_FILL)).sum(axis=0)
    total = int(standing.sum())
    for box, _ in bars:
        standing[max(round(box.x0) - 1, 0) : round(box.x1) + 1] = 0
    return total, int(standing.sum())


def _usual_width(bars: Sequence[Patch]) -> float:
    boxes = sorted((box for box, _ in bars), key=lambda box: box.width)
    areas = np.cumsum([box.area for box in boxes])
    return boxes[int(np.searchsorted(areas, 0.4 * areas[-1]))].width


def _filled(field: Field, label: int) -> Iterator[Patch]:
    colour, em, first = field.fills[label - 1], field.em, field.first_row
    is_line_colour = max(colour) < 90 or is_grey(colour)
    for start, end in stretches(field.feet == label):
        if end - start < (STEM * em if is_line_colour else 3):
            continue
        labels = field.labels[first:, start:end]
        own = labels == label
        own[0] = True
        reached = np.logical_and.accumulate(morphed(own, cv2.MORPH_CLOSE, 1, odd(DOT * em)) & (labels != PAPER))
        reached[0] = True
        ends = first + len(own) - (reached & own)[::-1].argmax(axis=0)
        for a, b, length in _steps(ends, em):
            yield Patch(Box(start + a - 0.5, 0, start + b + 0.5, length), colour)


def _mended(bars: Iterable[Patch], field: Field) -> list[Patch]:
    """An error bar that reaches the base parts its bar in two. Unlike an outline, it runs on past the end."""
    result: list[Patch] = []
    for bar in bars:
        last, box = result[-1].box if result else None, bar.box
        if last and 0 < box.x0 - last.x1 < STEM * field.em and abs(box.y1 - last.y1) <= LEVEL:
            beyond = within(field.is_dark, Box(last.x1 - 1, box.y1 + 1, box.x0 + 1, box.y1 + 0.5 * field.em))
            if beyond.size and beyond.any(axis=1).all():
                bar = bar._replace(box=result.pop().box.joined(box))
        result.append(bar)
    return result


def _steps(ends: Pixels, em: float) -> list[tuple[float, float, float]]:
    """The bars that a stretch of one fill consists of: where each starts and ends, and its length."""
    width, edge = len(ends), max(len(ends) // 6, 2)
    usual = float(np.median(np.r_[ends[:edge], ends[-edge:]]))
    is_level = abs(ends - usual) <= LEVEL
    if is_level.mean() > 0.75 or (
        is_level.mean() > 0.4 and is_level[: 2 * edge].any() and is_level[-2 * edge :].any() and width < 6 * em
    ):
        return [(0, width, float(np.median(ends[is_level])))]
    breaks = np.flatnonzero(abs(np.diff(ends)) >= 2) + 1
    steps = [(a, b) for a, b in pairwise([0, *breaks.tolist(), width]) if b - a >= 3]
    if sum(b - a for a, b in steps if np.ptp(ends[a:b]) <= 2 * LEVEL) < 0.65 * width:
        return []  # an area under a curve
    edges = [0, *((before[1] + after[0]) / 2 for before, after in pairwise(steps)), width]
    return [
        (a, b, float(np.median(ends[round(a + 0.2 * (b - a)) : round(b - 0.2 * (b - a))])))
        for a, b in pairwise(_evenly(np.array(edges)))
    ]


def _evenly(edges: Pixels) -> list[float]:
    """Neighbouring bins of one height show no step between them."""
    widths = np.diff(edges)
    guess = edges[-1] / float(np.median(widths[widths <= np.median(widths)]))
    reach = 2 + round(0.15 * guess)
    for count in sorted(range(max(round(guess) - reach, 1), round(guess) + reach + 1), key=lambda n: abs(n - guess)):
        step = edges[-1] / count
        if step > 2.5 and np.percentile(abs(edges - (edges / step).round() * step), 85) < max(0.15 * step, 1.2):
            return [index * step for index in range(count + 1)]
    return [float(edge) for edge in edges]


def _hollow(field: Field, has_white_key: bool) -> Iterator[Patch]:
    """Paper between two lines that leave the base, with a line across their ends."""
    first, em, is_dark = field.first_row, field.em, field.is_dark
    lengths = first + np.logical_and.accumulate(is_dark[first:]).sum(axis=0)
    for (_, start), (end, _) in pairwise(stretches(lengths > first + 1)):
        if end - start < 4 or (field.labels[first + 1, start:end] == PAPER).mean() < 0.4:
            continue
        reach = int(min(lengths[max(start - 3, 0) : start].max(), lengths[end : end + 3].max()))
        across = stretches(field.is_edge[first : min(reach + 2, len(is_dark) - first), start:end].mean(axis=1) > 0.92)
        if len(across) == 1:  # a box has its median too
            a, b = (first + row for row in across[0])
            # Between two longer bars, only a legend tells a white bar from a gap with a grid line.
            if b - a < STEM * em and (has_white_key or reach - b < 0.2 * em):
                yield Patch(Box(start - 1, 0, end + 1, a), WHITE)


def _stack(bar: Patch, field: Field) -> list[Patch]:
    """Each segment ends in the middle of its outline."""
    box, seam = bar.box, SEAM * field.em
    inner = field.labels[round(box.y1) :, round(box.x0 + 0.15 * box.width) : round(box.x1 - 0.15 * box.width)]
    ordered = np.sort(inner, axis=1)
    rows = ordered[:, inner.shape[1] // 2]
    rows = np.where((inner == rows[:, None]).mean(axis=1) > 0.6, rows, NO_FILL)
    segments, place = [bar], box.y1
    for label, same in groupby(rows.tolist()):
        start, place, last = place, place + len(list(same)), segments[-1]
        colour = field.fills[label - 1] if label not in (PAPER, NO_FILL) else None
        if start - last.box.y1 > seam:
            break
        if label == PAPER and place - start > 2:
            segments[-1] = last._replace(box=last.box._replace(y1=(last.box.y1 + start) / 2))
            break
        if colour and place - start >= (seam if max(colour) < 90 else 2 if np.ptp(colour) > NEUTRAL else 4):
            if colour == last.colour:  # parted by a grid line
                segments[-1] = last._replace(box=last.box._replace(y1=place))
            else:
                middle = (last.box.y1 + start) / 2
                segments[-1] = last._replace(box=last.box._replace(y1=middle))
                segments.append(Patch(box._replace(y0=middle, y1=place), colour))
    return segments


def unblended(bars: list[Patch], named: Sequence[Colour]) -> list[Patch]:
    """Where two translucent histograms overlap, a third colour stands for both."""
    blends = {bar.colour for bar in bars if all(difference(bar.colour, each) > 30 for each in named)}
    own = sorted({bar.colour for bar in bars} - blends)
    if len(named) != 2 or len(blends) != 1 or len(own) != 2:
        return bars
    result = [Patch(box._replace(y0=0), colour) for box, colour in bars if colour in own]
    for box, _ in (bar for bar in bars if bar.colour in blends):
        taller = [bar.colour for bar in bars if bar.colour in own and bar.box.x0 < box.centre_x < bar.box.x1]
        result += [Patch(box, colour) for colour in own if colour not in taller]
    return result
