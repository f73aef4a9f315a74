"""Measure what a region's pixels are made of: writing, straight lines, and the rest, which is drawing.

Pixels say the same of a table whether it is typeset, pasted in as an image or scanned.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capcli.geometry import Box

Mask = NDArray[np.uint8]

SIDE = 700  # pixels along a region: the letters of a page-wide table then stand apart
CONTRAST = 20  # levels between neighbours at an edge; gradients and JPEG's noise have less
STRAIGHT = 25  # pixels; the strokes of letters are shorter
LETTER_GAP = 5  # pixels between the letters of a word, at most
LETTER_HEIGHT = 26  # pixels, at most, for a word that is too short to be known by its strokes
SMALL_PRINT = 14  # pixels; the strokes of lower words run together
CELL = 35  # pixels; shares are counted in such squares, so that a thin curve weighs as much as a photograph
VIVID = 5  # sixteenths between a colour's channels; the shading of a table's cells has fewer
PLAIN_SHARE, PLAIN_EDGES, PLAIN_COLOURS = 0.03, 0.6, 3  # what the rounded corners of a block or two come to
ACROSS = 0.6  # of the region, for a line that is part of a grid


class Texture(NamedTuple):
    drawn: float
    """The share of the region that has curves, slants, markers or shading."""
    dotted: float
    """The share that has markers."""
    longest: float
    """The extent of the largest drawn part, as a share of the region's. A formula's brackets are short."""
    written: float
    """The share that has words."""
    loose: float
    """The length of the straight edges that belong to no grid, as those of bars and boxes, in region sizes."""
    ruled: float
    """The length of those that do."""
    colours: float
    """How many fill areas. Those at the rims of letters fill none."""
    vivid: float
    """The share in strong colours, but for the commonest, which is the ground."""

    @property
    def is_plain(self) -> bool:
        """Whether it has only a ground, a frame or a block of colour."""
        return self.drawn + self.dotted < PLAIN_SHARE and self.loose < PLAIN_EDGES and self.colours <= PLAIN_COLOURS


def texture_of(image: Image.Image, typeset: Sequence[Box]) -> Texture:
    """For an RGB image of about `SIDE` pixels, with the boxes of the text that is known to be in it."""
    import cv2

    pixels = np.pad(np.asarray(image, np.uint8), ((1, 0), (1, 0), (0, 0)), "edge")
    steps = (cv2.absdiff(pixels[1:, 1:], before) for before in (pixels[:-1, 1:], pixels[1:, :-1]))
    level, upright = ((np.maximum.reduce(cv2.split(step)) > CONTRAST).astype(np.uint8) for step in steps)
    words = np.zeros_like(level)
    for box in typeset:
        x0, y0, x1, y1 = (max(0, round(side)) for side in box.padded(2))
        words[y0:y1, x0:x1] = 1
    across = np.asarray(cv2.morphologyEx(level, cv2.MORPH_OPEN, np.ones((1, STRAIGHT), np.uint8)), np.uint8)
    down = np.asarray(cv2.morphologyEx(upright, cv2.MORPH_OPEN, np.ones((STRAIGHT, 1), np.uint8)), np.uint8)
    free = ~(words | np.asarray(cv2.dilate(across | down, np.ones((3, 3), np.uint8)), np.uint8))
    words |= _words(upright & free)
    drawn, dotted, longest = _drawing((level | upright) & free & ~words, words)
    (short, long), (low, high) = (_straight(*each) for each in ((across, words), (down.T, words.T)))
    # Level edges without upright ones are fraction bars and underlines.
    loose, ruled = (low + min(short, 3 * low)) / sum(image.size), (long + high) / sum(image.size)
    return Texture(_share(drawn), _share(dotted), longest, _share(words), loose, ruled, *_paints(pixels))


def _words(upright: Mask) -> Mask:
    """The boxes of words, which are low runs of upright strokes."""
    import cv2

    smeared = cv2.morphologyEx(upright, cv2.MORPH_CLOSE, np.ones((1, LETTER_GAP), np.uint8))
    count, parts, sizes, _ = cv2.connectedComponentsWithStats(smeared)
    _, _, width, height, area = np.asarray(sizes).T
    strokes = np.bincount(parts[:, 1:][upright[:, 1:] > upright[:, :-1]], minlength=count) / height
    is_dot = (width < 1.7 * height) & (strokes < 2.6)
    is_word = (area > 0.35 * width * height) & (height > 2) & (width > height) & ~is_dot
    is_word &= (height <= SMALL_PRINT) | ((strokes > 3) & (height <= LETTER_HEIGHT)) | (width > 4 * height)
    words = np.zeros_like(upright)
    for x, y, wide, high, _ in np.asarray(sizes)[1:][is_word[1:]].tolist():
        words[max(0, y - 1) : y + high + 2, max(0, x - 1) : x + wide + 1] = 1
    return words


def _drawing(edges: Mask, words: Mask) -> tuple[Mask, Mask, float]:
    """The edges that are larger than letters, and the small ones that stand in no row of words, and `longest`."""
    import cv2

    _, parts, sizes, _ = cv2.connectedComponentsWithStats(edges)
    _, top, width, height, _ = np.asarray(sizes).T
    in_row = words.mean(axis=1)[top + height // 2] > 0.08
    is_shape = np.minimum(width, height) > 3
    is_large = np.maximum(width, height) > np.where(in_row, LETTER_HEIGHT, SMALL_PRINT)
    longest = max(0, np.maximum(width, height)[1:][is_shape[1:]].max(initial=0) - 2 * LETTER_HEIGHT) / max(edges.shape)
    return edges & (is_shape & is_large)[parts], edges & (is_shape & ~is_large & ~in_row)[parts], float(longest)


def _straight(edges: Mask, words: Mask) -> tuple[int, int]:
    """The length of the level edges that stop short, and of those that run across."""
    import cv2

    # Crossing lines cut an edge, and in a scan it slants a little.
    joined = cv2.dilate(edges, np.ones((5, 9), np.uint8))
    span = np.ones((1, round(ACROSS * edges.shape[1]) | 1), np.uint8)
    cores = cv2.erode(joined, span, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    is_across = np.asarray(cores).any(axis=1)
    lengths = (edges > (np.roll(edges, 1, axis=0) | np.roll(edges, 2, axis=0) | words)).sum(axis=1)
    return int(lengths[~is_across].sum()), int(lengths[is_across].sum())


def _share(mask: Mask) -> float:
    import cv2

    cells = [max(1, round(side / CELL)) for side in mask.shape[::-1]]
    return float((cv2.resize(mask * 255, cells, interpolation=cv2.INTER_AREA) > 2).mean())


def _paints(pixels: Mask) -> tuple[int, float]:
    coarse = (pixels[::3, ::3] >> 4).astype(np.int32) @ (256, 16, 1)
    flat = coarse[1:, 1:][(coarse[1:, 1:] == coarse[:-1, 1:]) & (coarse[1:, 1:] == coarse[1:, :-1])]
    shares, everywhere = (np.bincount(each.ravel(), minlength=16**3) / coarse.size for each in (flat, coarse))
    is_vivid = np.ptp(np.indices((16, 16, 16)).reshape(3, -1), axis=0) >= VIVID
    is_vivid[shares.argmax()] = False
    # A smooth picture has no areas of one colour, and takes many to cover it.
    covering = np.searchsorted(np.sort(everywhere)[::-1].cumsum(), 0.8)
    return int(max((shares > 0.002).sum(), covering)), float(everywhere[is_vivid].sum())
