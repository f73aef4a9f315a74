"""Trace markers that share their ink with the line fitted to them, or with markers of another fill."""

from dataclasses import replace

import cv2
import numpy as np

from capcli.documents.ocr.ink import blots_of, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box
from capcli.panels.pixels.canvas import WHITE, as_colour, morphed, odd
from capcli.panels.pixels.markers import LARGEST, markers_at, scattered, without_holes

# Lengths are in ems.
THICKEST_FIT, LARGEST_HOLE, SHORTEST_FIT = 0.22, 0.7, 5.0
SOLID = 0.55  # of a marker's ink is thicker than a line, and less of a letter's or an asterisk's
FEWEST_FREE, FREE = 3, 0.2  # markers, and their share of all, that stand off a line if it is only a fit
THIN = 0.3  # of the ink, at most, is neither marker nor fit; else it is a line with gaps
HOLLOW, FULL = 0.35, 0.7  # the depth of a marker's middle, as a share of the deepest ink


def scatter_in(mask: Pixels, pixels: Pixels, strength: Pixels, colour: Colour, em: float) -> list[Mark] | None:
    """None unless markers stand free in the ink. Empty if they do, and cannot be told apart."""
    filled = without_holes(mask, (LARGEST_HOLE * em) ** 2)
    bodies = thicker_than_lines(filled, em)
    labels, blots = blots_of(filled)
    thick = np.bincount(labels[bodies], minlength=len(blots) + 1)
    free = [
        blot
        for blot in blots
        if blot.box.width < LARGEST * em
        and 0.6 < blot.box.width / blot.box.height < 1.65
        and thick[blot.label] > SOLID * blot.area
    ]
    rest = sum(blot.area - thick[blot.label] for blot in blots if blot.box.width < SHORTEST_FIT * em)
    if len(free) < FEWEST_FREE or len(free) < FREE * len(blots_of(bodies)[1]) or rest > THIN * filled.sum():
        return None
    found = scattered(bodies, em)
    return _by_fill(*found, filled, pixels, strength * mask, colour) if found else []


def thicker_than_lines(mask: Pixels, em: float) -> Pixels:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (odd(THICKEST_FIT * em, 5),) * 2)
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, disc).view(bool)


def has_long_stroke(mask: Pixels, em: float) -> bool:
    return any(blot.box.width >= SHORTEST_FIT * em for blot in blots_of(mask)[1])


def _by_fill(places: Pixels, size: float, mask: Pixels, pixels: Pixels, strength: Pixels, colour: Colour) -> list[Mark]:
    """Open, pale and full markers are different series."""
    middles = [Box(x, y, x, y).padded(max(0.22 * size, 1)) for x, y in places.tolist()]
    # The fit may pass through an open marker.
    inner = np.where(morphed(mask, cv2.MORPH_ERODE, 3, 3), strength, strength.max())
    depths = np.array([np.percentile(within(inner, box), 30) for box in middles])
    fills = np.digitize(depths / np.percentile(strength[strength > 0], 90), (HOLLOW, FULL))
    marks = []
    for fill in np.flatnonzero(np.bincount(fills) >= FEWEST_FREE).tolist():
        own = places[fills == fill]
        columns, rows = own.astype(int).T
        ink = as_colour(np.median(pixels[rows, columns], axis=0)) if fill == 1 else colour
        markers = markers_at(own, size, mask, ink)
        marks += markers if fill else [replace(each, fill=WHITE, stroke=ink) for each in markers]
    return marks
