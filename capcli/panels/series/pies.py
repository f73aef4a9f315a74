"""Pies and rings: slices about one centre whose angles make a full turn."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from capcli.documents.sheet import Mark, Word
from capcli.geometry import Box, clusters, hull
from capcli.panels.legends import Legend
from capcli.panels.series.drawn import Drawn
from capcli.panels.series.naming import matched
from capcli.panels.shapes import Floats, is_rectangle, is_white
from capcli.panels.styles import Style

SMALLEST = 4  # ems across
ROUND = 0.05  # of the radius, by which a point may be off the rim
MOST_SLICES = 40
_PERCENT = re.compile(r"[,;:]?\s*\(?(\d+(?:[.,]\d+)?)\s?%\)?")


class Slice(NamedTuple):
    mark: Mark
    middle: float
    """The direction of its middle, in radians."""
    angle: float


@dataclass(frozen=True)
class Pie:
    box: Box
    shares: tuple[tuple[str, float], ...]
    """Empty unless every slice has a name, and agrees with the percentage printed on it."""
    words: tuple[Word, ...]
    legend: Legend | None


def find_pies(marks: Sequence[Mark], words: Sequence[Word], legends: Sequence[Legend], em: float) -> Iterator[Pie]:
    large = (mark for mark in marks if mark.fill and max(mark.box.width, mark.box.height) > SMALLEST * em / 4)
    filled = [mark for mark in large if len(mark.points) > 3 and not is_rectangle(mark)]
    for box, members in clusters(filled, lambda mark: mark.box, 0.8 * em) if len(filled) < 2_000 else ():
        is_round = box.width >= SMALLEST * em and 0.8 < box.width / (box.height or 1) < 1.25
        if is_round and 2 <= len(members) <= MOST_SLICES:
            slices = [each for mark in members if (each := _slice(mark, box))]
            is_whole = abs(sum(each.angle for each in slices) - math.tau) < 0.12
            if is_whole and len({each.mark.fill for each in slices if not is_white(each.mark.fill)}) > 1:
                yield _pie(box, sorted(slices, key=lambda each: (each.middle + math.pi / 2) % math.tau), words, legends)


def _slice(mark: Mark, box: Box) -> Slice | None:
    """About the pie's centre or, if it is pulled out, about the corner of its own that is nearest to that."""
    middle = np.array((box.centre_x, box.centre_y))
    # Its straight sides may be drawn in many steps.
    corners = cv2.approxPolyDP(mark.points.astype(np.float32), 0.001 * box.width, closed=True).reshape(-1, 2)
    if np.hypot(*(corners - middle).T).min() > 0.2 * box.width > np.hypot(*(mark.points - middle).T).min() * 20:
        corners = mark.points  # a half, whose apex lies on a straight side
    apex = corners[np.hypot(*(corners - middle).T).argmin()]
    for centre, is_ring in ((apex, False), (middle, True)):
        offsets = corners.astype(np.float64) - centre
        radii = np.hypot(*offsets.T)
        on_rim, inner = radii > (1 - ROUND) * radii.max(), radii < radii.min() + ROUND * radii.max()
        is_sector = (on_rim | inner).all() and 1 < on_rim.sum() < len(on_rim) and radii.max() > 0.38 * box.width
        if is_sector and (is_ring or np.hypot(*(apex - middle)) < 0.2 * box.width):
            return _swept(mark, offsets, on_rim)
    return None


def _swept(mark: Mark, offsets: Floats, on_rim: np.ndarray) -> Slice:
    first = int(np.flatnonzero(on_rim & ~np.roll(on_rim, 1))[0])
    rim = np.roll(offsets, -first, axis=0)[np.roll(on_rim, -first)]
    turns = np.unwrap(np.arctan2(rim[:, 1], rim[:, 0]))
    return Slice(mark, float(turns[0] + turns[-1]) / 2, abs(float(turns[-1] - turns[0])))


def _pie(box: Box, slices: Sequence[Slice], words: Sequence[Word], legends: Sequence[Legend]) -> Pie:
    total = sum(each.angle for each in slices)
    drawn = [Drawn(Style(patch=each.mark), np.empty((0, 2)), np.empty((0, 2))) for each in slices]
    nearest = sorted(legends, key=lambda legend: legend.box.gap(box))
    legend = next((each for each in nearest if len(set(matched(drawn, each.entries).values())) == len(slices)), None)
    entries = matched(drawn, legend.entries) if legend else {}
    labels = _labels(box, slices, words, inside_only=bool(legend))
    shares = []
    for each, style, own in zip(slices, drawn, labels, strict=True):
        text, share = " ".join(word.text for word in own), 100 * each.angle / total
        printed = [float(number.replace(",", ".")) for number in _PERCENT.findall(text)]
        name = _PERCENT.sub("", entries[style].name if legend else text).strip()
        if any(map(str.isalnum, name)) and all(abs(number - share) < 1.6 for number in printed):
            shares.append((name, printed[0] if printed else round(share, 1)))
    used = tuple(word for own in labels for word in own)
    is_read = len(dict(shares)) == len(slices)
    return Pie(hull([box, *(word.box for word in used)]), tuple(shares) if is_read else (), used, legend)


def _labels(box: Box, slices: Sequence[Slice], words: Sequence[Word], *, inside_only: bool) -> list[list[Word]]:
    """A word belongs to the slice to whose middle it is nearest, on the rim or within."""
    labels: list[list[Word]] = [[] for _ in slices]
    radius, centre = box.width / 2, np.array((box.centre_x, box.centre_y))
    rays = np.array([(math.cos(each.middle), math.sin(each.middle)) for each in slices])
    spots = centre + radius * rays * np.array([0.5, 0.75, 1.1, 1.3])[:, None, None]
    for word in sorted(words, key=lambda each: (round(each.box.centre_y / each.size), each.box.x0)):
        gaps = np.hypot(*np.moveaxis(spots - spots.clip(word.box[:2], word.box[2:]), 2, 0)).min(axis=0)
        index = int(gaps.argmin())
        is_heading = (
            word.box.y1 < box.y0
            and abs(word.box.centre_x - box.centre_x) < 0.1 * radius
            and gaps[index] > 0.3 * word.size
        )
        if gaps[index] < 1.3 * word.size and not is_heading and (not inside_only or "%" in word.text):
            labels[index].append(word)
    return labels
