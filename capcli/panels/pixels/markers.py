"""Find markers in the ink of one colour."""

import math
from collections import Counter
from operator import itemgetter
from typing import Literal

import cv2
import numpy as np

from capcli.documents.ocr.ink import blots_of, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box
from capcli.panels.pixels.canvas import morphed, odd, polygon

Form = Literal["circle", "square", "triangle", "diamond"] | None

SMALLEST, LARGEST = 0.17, 1.6  # ems across a marker
CLUMP = 6  # markers; the members of a larger clump cannot be told apart
FEWEST_PIXELS = 9  # across a marker whose shape can be told
MOST_MARKERS = 2_000
_TURNS = np.arange(16) * math.tau / 16
_OUTLINES: dict[Form, Pixels] = {
    "circle": np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]),
    "square": np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]),
    "triangle": np.array([(0, -1), (1, 1), (-1, 1)]),
    "diamond": np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]),
    None: np.array([(0, -1), (1, -0.2), (1, 0.2), (0, 1), (-1, 0.2), (-1, -0.2)]),  # a shape that has no name
}


def marker(x: float, y: float, size: float, form: Form, colour: Colour) -> Mark:
    return polygon(_OUTLINES[form] * size / 2 + (x, y), colour, curved=form == "circle")


def without_holes(mask: Pixels, largest: float) -> Pixels:
    outlines, family = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [
        each for index, each in enumerate(outlines) if family[0, index, 3] >= 0 and cv2.contourArea(each) < largest
    ]
    return cv2.drawContours(mask.astype(np.uint8), holes, -1, 1, cv2.FILLED).view(bool)


def form_of(mask: Pixels) -> Form:
    """Of a marker, through which a thin line may pass."""
    if min(mask.shape) < FEWEST_PIXELS:
        return None
    body = morphed(np.pad(without_holes(mask, mask.size), 2), cv2.MORPH_OPEN, 3, 3)
    points = cv2.findNonZero(body.view(np.uint8))
    if points is None:
        return None
    x, y, width, height = cv2.boundingRect(points)
    body = body[y : y + height, x : x + width]
    filled, weight = body.mean(), points.reshape(-1, 2).mean(axis=0) + 0.5
    if body.sum() < 0.93 * cv2.contourArea(cv2.convexHull(points)) or not 0.7 < width / height < 1.4:
        return None
    if max(abs(weight[0] - x - width / 2) / width, abs(weight[1] - y - height / 2) / height) > 0.085:
        return "triangle" if filled < 0.72 else None
    return "square" if filled > 0.93 else "circle" if 0.76 < filled < 0.88 else "diamond" if filled < 0.66 else None


def markers_at(places: Pixels, size: float, mask: Pixels, colour: Colour) -> list[Mark]:
    """All in the shape that most of them have."""
    sample = [Box(x, y, x, y).padded(size / 2 + 1) for x, y in places[:: len(places) // 8 + 1].tolist()]
    form, count = Counter(form_of(within(mask, box)) for box in sample).most_common(1)[0]
    return [marker(x, y, size, form if count > 0.6 * len(sample) else None, colour) for x, y in places.tolist()]


def depths_of(mask: Pixels, em: float) -> Pixels:
    """How far each pixel is from the edge. Hollow markers count as filled."""
    return cv2.distanceTransform(without_holes(mask, em**2).view(np.uint8), cv2.DIST_L2, 5)


def peaks(depths: Pixels, least: float, apart: float) -> Pixels:
    """The centres of the thickest parts, each with its depth."""
    rows, columns = np.nonzero(depths >= least)
    if not len(rows):
        return np.empty((0, 3))
    left, top = max(columns.min() - 4, 0), max(rows.min() - 4, 0)
    smooth = cv2.GaussianBlur(depths[top : rows.max() + 5, left : columns.max() + 5], (5, 5), 0)
    is_peak = (smooth >= cv2.dilate(smooth, np.ones((3, 3), np.uint8)))[rows - top, columns - left]
    rows, columns = rows[is_peak], columns[is_peak]
    taken, found = np.zeros(depths.shape, np.uint8), []
    for index in np.argsort(-depths[rows, columns], kind="stable")[: 5 * MOST_MARKERS].tolist():
        x, y = int(columns[index]), int(rows[index])
        if not taken[y, x]:
            cv2.circle(taken, (x, y), round(apart), 1, cv2.FILLED)
            found.append((x + 0.5, y + 0.5, depths[y, x]))
    return np.array(found).reshape(-1, 3)


def scattered(mask: Pixels, em: float) -> tuple[Pixels, float] | None:
    """The places and the size of markers that stand free. None if most of the ink is in clumps, or is no markers."""
    depths = depths_of(mask, em)
    labels, blots = blots_of(depths > 0)
    blots = [blot for blot in blots if max(blot.box.width, blot.box.height) >= max(SMALLEST * em, 3)]
    lone = [b for b in blots if 0.6 < b.box.width / b.box.height < 1.65 and b.box.width < LARGEST * em]
    if not blots or len(blots) > MOST_MARKERS:
        return None
    if sum(blot.area for blot in lone) < 0.15 * sum(blot.area for blot in blots):
        return _on_whiskers(depths, len(blots), em)
    # Markers that are partly hidden are many and small, so the usual one is judged by ink.
    areas = np.sort([blot.area for blot in lone])
    usual = float(areas[np.searchsorted(areas.cumsum(), 0.4 * areas.sum())])
    typical = min(lone, key=lambda blot: abs(blot.area - usual))
    radius = float(within(depths, typical.box).max())
    places, lost = [], 0
    for label, box, area in blots:
        if 0.4 * usual < area <= 1.3 * usual and max(box.width, box.height) < 1.5 * typical.box.width + 2:
            places.append((box.centre_x, box.centre_y))
        elif area > CLUMP * usual:
            lost += area
        elif area > usual:
            own = within(labels, box) == label
            places += (_parted(own, within(depths, box), area / usual, radius) + box[:2]).tolist()
    size = max(typical.box.width, typical.box.height)
    if (
        not places
        or lost > 0.5 * len(places) * usual
        or any(_are_dashes(np.array(sorted(places, key=itemgetter(axis))), size) for axis in (0, 1))
    ):
        return None
    return np.array(places), size


def _are_dashes(places: Pixels, size: float) -> bool:
    """They follow each other closely, evenly and in one direction."""
    moves = np.diff(places, axis=0)
    steps, turns = np.hypot(*moves.T), abs(np.diff(np.arctan2(moves[:, 1], moves[:, 0])))
    if len(steps) <= 12 or np.median(steps) > 3.5 * size:
        return False
    return bool(np.mean(abs(steps / np.median(steps) - 1) < 0.25) > 0.5 and np.median(turns) < 0.3)


def _parted(own: Pixels, depths: Pixels, count: float, radius: float) -> Pixels:
    """The centres of markers that overlap."""
    points = np.argwhere(own & (depths > 0.6 * radius))[:, ::-1] + 0.5
    if not len(points):
        return np.empty((0, 2))
    centres = points[[((points - points.mean(axis=0)) ** 2).sum(axis=1).argmax()]]
    for _ in range(math.ceil(count - 0.25) - 1):
        farthest = ((points[:, None] - centres) ** 2).sum(axis=2).min(axis=1).argmax()
        centres = np.vstack([centres, points[farthest]])
    nearest = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    centres = np.array([points[nearest == index].mean(axis=0) for index in np.unique(nearest)])
    # One marker with its error bar has the ink of two.
    return centres if np.ptp(centres, axis=0).max() > 0.8 * radius else points.mean(axis=0, keepdims=True)


def _on_whiskers(depths: Pixels, blots: int, em: float) -> tuple[Pixels, float] | None:
    """Markers on error bars: one thick spot on each blot."""
    radius = float(depths.max())
    found = peaks(depths, 0.75 * radius, 2 * radius)
    bodies = blots_of(morphed(depths > 0, cv2.MORPH_OPEN, odd(radius), odd(radius)))[1]
    are_round = all(max(body.box.width, body.box.height) < 4 * radius for body in bodies)
    is_each = len(found) > 2 and 0.6 * blots <= len(found) <= 1.5 * blots
    return (found[:, :2], 2 * radius) if is_each and are_round and 0.14 * em < radius < LARGEST * em / 2 else None
