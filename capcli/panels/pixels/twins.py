"""Tell lines of one colour apart by their markers, as in black-and-white print."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from capcli.documents.ocr.ink import blots_of
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Mark
from capcli.panels.pixels.canvas import morphed, stroke
from capcli.panels.pixels.keys import Key

UNLIKE = 0.45  # the squared difference from a key's marker, as a share of its ink, past which a place has none
CLEARER = 1.25  # times as unlike as its own key's, the next likeliest marker must be
JOINED, JOINED_BY_DASHES = 0.9, 0.5  # the share of the way between two markers that has ink, at least
FEWEST_MARKERS = 3


def lines_by_marker(keys: Sequence[Key], strength: Pixels, is_ink: Pixels) -> Iterator[Mark]:
    """A line is given only if ink leads straight from each of its markers to the next, so none was mistaken."""
    stamps: list[Pixels] = [key.stamp.astype(np.float32) for key in keys if key.stamp is not None]
    if len(stamps) < len(keys) or min(strength.shape) <= len(stamps[0]):
        return
    # OCR may give the entries of one legend different sizes.
    side = min(map(len, stamps))
    stamps = [cv2.getRectSubPix(stamp, (side, side), (len(stamp) // 2,) * 2) for stamp in stamps]
    errors = np.array([cv2.matchTemplate(strength.astype(np.float32), stamp, cv2.TM_SQDIFF) for stamp in stamps])
    shares = errors / np.array([(stamp**2).sum() for stamp in stamps])[:, None, None]
    least = np.where(shares < UNLIKE, errors, np.inf).min(axis=0).astype(np.float32)
    is_best = np.isfinite(least) & (least == cv2.erode(least, np.ones((side, side), np.uint8)))
    found: list[list[tuple[float, float]]] = [[] for _ in keys]
    for _, box, _ in blots_of(is_best)[1]:
        x, y = int(box.centre_x), int(box.centre_y)
        near = errors[:, max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3].min(axis=(1, 2))
        if np.sort(near)[1] > CLEARER * near.min():
            found[int(near.argmin())].append((x + side / 2, y + side / 2))
    covered = morphed(is_ink, cv2.MORPH_DILATE, 5, 5)
    for key, places in zip(keys, map(sorted, found), strict=True):
        least_share = JOINED_BY_DASHES if key.is_dashed else JOINED
        if len(places) >= FEWEST_MARKERS and all(
            _inked(a, b, covered, side) > least_share for a, b in pairwise(places)
        ):
            line, marker = key.marks
            yield stroke(places, key.colour, line.width, line.dashes)
            for place in places:
                move = place[0] - marker.box.centre_x, place[1] - marker.box.centre_y
                yield replace(marker, points=marker.points + move, box=marker.box.moved(*move))


def _inked(start: tuple[float, float], end: tuple[float, float], is_ink: Pixels, side: int) -> float:
    """Between two markers. A hollow one is bare inside, and two in one column are not on one line."""
    length = float(np.hypot(*np.subtract(end, start)))
    if end[0] - start[0] < side / 2:
        return 0.0
    along = np.linspace(min(side / 2 / length, 0.5), max(1 - side / 2 / length, 0.5), 30)
    columns, rows = (start + along[:, None] * np.subtract(end, start)).astype(int).T
    return float(is_ink[rows, columns].mean())
