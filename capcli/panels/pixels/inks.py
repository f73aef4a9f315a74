"""Sort the thin ink of a plot by colour.

A thin line is never quite its own colour: it is mixed with the paper's. So an ink is a direction away from the paper's
colour, which mixing keeps, and a depth, which counts for less.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour
from capcli.panels.pixels.canvas import as_colour, extremes, morphed, odd

FAINTEST = 38  # levels below the paper
CORE = 0.62  # of the deepest ink nearby; what is fainter is the blurred edge of that
WIDEST = 1.7  # ems; what is wider is a band or an area
HUE, DEPTH = 0.15, 0.5  # the radians, and the logarithm of a ratio of depths, that count as one step between inks
SAME, ALIKE = 0.6, 2.6  # squared steps within which two inks are one, and within which a pixel may be of an ink
SAMPLE = 500  # pixels, in which inks are looked for
MOST_INKS = 14


@dataclass(frozen=True, eq=False)
class Inks:
    colours: list[Colour]
    """Those that were asked for come first."""
    labels: Pixels
    """For each pixel, 1 more than the index of its ink, or 0."""
    strength: Pixels
    """For each pixel, the levels by which it is below the paper."""

    @cached_property
    def any_ink(self) -> Pixels:
        return self.strength > FAINTEST


def _described(depths: Pixels) -> Pixels:
    lengths = np.sqrt((depths**2).sum(axis=1, keepdims=True)) + 1
    return np.hstack([depths / lengths / HUE, np.log(lengths) / DEPTH]).astype(np.float32)


def _steps(one: Pixels, other: Pixels) -> Pixels:
    return np.asarray((one**2).sum(axis=1)[:, None] + (other**2).sum(axis=1) - 2 * one @ other.T)


def steps_between(colours: Sequence[Colour], paper: Colour) -> Pixels:
    described = _described(np.subtract(paper, np.reshape(colours, (-1, 3))).clip(0))
    return _steps(described, described)


def sorted_inks(pixels: Pixels, paper: Colour, known: Sequence[Colour], em: float) -> Inks:
    depths = cv2.subtract(np.array([*paper, 0], np.float64), pixels)
    strength = extremes(depths)[1]
    near, wide = odd(0.3 * em), odd(WIDEST * em)
    deepest = morphed(strength, cv2.MORPH_DILATE, near, near)
    is_thin = morphed(strength, cv2.MORPH_TOPHAT, wide, wide) > FAINTEST
    at = np.flatnonzero(is_thin & (strength >= cv2.convertScaleAbs(deepest, alpha=CORE)))
    own = depths.reshape(-1, 3)[at].astype(np.float32)
    is_crest = strength.ravel()[at] >= 0.88 * deepest.ravel()[at]
    given = np.subtract(paper, np.reshape(known, (-1, 3))).clip(0)
    inks = np.vstack([given, *_other_inks(own[is_crest], given, em)])
    labels = np.zeros(strength.shape, np.uint8)
    if len(inks) and len(at):
        steps = _steps(_described(own), _described(inks))
        labels.ravel()[at] = np.where(steps.min(axis=1) < ALIKE, steps.argmin(axis=1) + 1, 0)
    return Inks([*known, *(as_colour(paper - ink) for ink in inks[len(known) :])], labels, strength)


def _other_inks(depths: Pixels, known: Pixels, em: float) -> list[Pixels]:
    """The densest clusters among the pixels that no known ink explains."""
    stride = len(depths) // SAMPLE + 1
    sample = depths[::stride]
    described = _described(sample)
    is_left = _steps(described, _described(known)).min(axis=1, initial=np.inf) > ALIKE
    are_same = _steps(described, described) < SAME
    found: list[Pixels] = []
    while is_left.any() and len(found) < MOST_INKS:
        members = are_same[(are_same[:, is_left].sum(axis=1) * is_left).argmax()] & is_left
        if members.sum() < max(2 * em / stride, 4):
            break
        found.append(np.median(sample[members], axis=0))
        is_left &= ~members & (_steps(described, _described(found[-1][None]))[:, 0] > 0.7 * ALIKE)
    return found
