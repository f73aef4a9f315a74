"""Find photographs, scans and other continuous-tone images, also where many share one bitmap."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from capcli.documents.sheet import Sheet
from capcli.geometry import Box, clusters

Pixels = NDArray[np.uint8]

SIDE = 560  # pixels along the part of the figure that is looked at
PAPER = 244  # channels from here up are blank, with room for JPEG's noise
THINNEST = 5  # pixels; lines and letters are thinner
SMALLEST = 18  # pixels along a photograph
SAME_SIZE = 6  # pixels by which the sides of two pictures of a grid differ, in all
SOLID = 0.8  # the share of its box that a photograph covers
GRAIN = (2, 40)  # the steps between neighbouring pixels that shading makes: flat ink has none, an edge has larger ones
LEAST_GRAINY = 0.45  # the share of a photograph's pixels, apart from a black ground
LEAST_TONES = 3.6  # bits in the histogram of its greys
PALE_GRAINY = 0.7  # maps and screenshots are pale, and their fine print passes for some grain
SLENDER = 4  # lengths to a breadth
BLACK, PALE = 12, 215


def photographs(sheet: Sheet, boxes: Sequence[Box]) -> tuple[list[Box], list[Box]]:
    """Within these bitmaps: the photographs, and the boxes of all other ink."""
    view = Box(*np.min(boxes, axis=0)[:2].tolist(), *np.max(boxes, axis=0)[2:].tolist())
    scale = SIDE / max(view.width, view.height)
    pixels = np.asarray(sheet.render(view, scale))
    inside = np.zeros(pixels.shape[:2], np.uint8)
    bitmaps = [Box(*map(round, box.moved(-view.x0, -view.y0).scaled(scale))) for box in boxes]
    for box in bitmaps:
        _cut(inside, box)[:] = 1
    red, green, blue = cv2.split(pixels)
    ink = inside & (np.minimum(np.minimum(red, green), blue) < PAPER)
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    solid = np.asarray(cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((THINNEST, THINNEST), np.uint8)), np.uint8)
    patches = [box for box in _patches(solid) if min(box.width, box.height) >= SMALLEST]
    tiles = [box for box, _ in clusters(patches, lambda box: box, -2) if _cut(solid, box).mean() > SOLID]
    sure = [box for box in tiles if _is_shaded(_cut(grey, box)) and not _is_colour_bar(_cut(grey, box))]
    # A mask, a drawing or a pale scan in a grid of photographs is one of its pictures.
    sizes, found = {(box.width, box.height) for box in sure}, list[Box]()
    for box in (*tiles, *bitmaps, *_patches(ink)):
        is_alike = any(abs(box.width - width) + abs(box.height - height) < SAME_SIZE for width, height in sizes)
        if is_alike and _cut(ink, box).any() and not any(each.share_in(box) > 0.2 for each in found):
            found.append(box)
    for box in found:
        _cut(ink, box.padded(2))[:] = 0
    rest = _patches(np.asarray(cv2.dilate(ink, np.ones((3, 3), np.uint8)), np.uint8))
    photos, others = ([box.scaled(1 / scale).moved(view.x0, view.y0) for box in each] for each in (found, rest))
    return photos, others


def _patches(mask: Pixels) -> list[Box]:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [Box(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, outlines)]


def _cut(pixels: Pixels, box: Box) -> Pixels:
    return pixels[max(int(box.y0), 0) : int(box.y1), max(int(box.x0), 0) : int(box.x1)]


def _is_colour_bar(grey: Pixels) -> bool:
    """It is slender, and changes only along its length."""
    inner = (grey if grey.shape[0] > grey.shape[1] else grey.T)[3:-3, 3:-3]
    return len(inner) > SLENDER * inner.shape[1] and bool(np.median(inner.std(axis=1)) < GRAIN[0])


def _is_shaded(grey: Pixels) -> bool:
    grey = grey[2:-2, 2:-2]
    spread = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    lit = grey > BLACK
    if lit.mean() < 0.03:
        return False
    is_dark = lit.mean() < 0.7
    grainy = ((spread >= GRAIN[0]) & ((spread <= GRAIN[1]) | is_dark))[lit].mean()
    shares = np.bincount(grey[lit] // 4) / lit.sum()
    tones = -(shares * np.log2(shares + 1e-9)).sum()
    is_pale = np.median(grey) > PALE
    return bool(grainy > (PALE_GRAINY if is_pale else LEAST_GRAINY) and tones > LEAST_TONES - is_dark / 2)
