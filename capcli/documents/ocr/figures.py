"""Read what a figure prints as pixels or outlines. One reading serves its `ocr` lines and its panels."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from capcli.documents.ocr import can_hold_text
from capcli.documents.ocr.engines import engine_for
from capcli.documents.ocr.ink import digit_height
from capcli.documents.ocr.margins import Label, with_axis_titles
from capcli.documents.ocr.strips import Pixels, from_the_top
from capcli.documents.ocr.words import read_words
from capcli.documents.options import ReadOptions
from capcli.documents.sheet import Sheet, Word
from capcli.geometry import Box

DIGIT = 0.72  # a digit's height, in ems
SAME_SIZE = 0.1  # the logarithm of a ratio of heights
FIRST_LOOK = 900_000  # pixels in all, at which most print can be measured
# Heights of a digit in pixels, and the most pixels in all that may be spent on reaching them.
READING_HEIGHT, MOST_READ = 14, 4_000_000
FINDING_HEIGHT, MOST_SEARCHED = 7.5, 1_300_000
LEAST_SEARCHED = 250_000  # a few labels on a photograph are too few to measure, and are found at this size


@dataclass(frozen=True, eq=False)
class Scan:
    """A sheet as RGB pixels, with the words that only they hold."""

    pixels: Pixels
    origin: Box
    scale: float
    words: tuple[Word, ...]
    """In the sheet's units, from the top down."""

    def in_pixels(self, box: Box) -> Box:
        return box.moved(-self.origin.x0, -self.origin.y0).scaled(self.scale)

    def on_sheet(self, box: Box) -> Box:
        return box.scaled(1 / self.scale).moved(self.origin.x0, self.origin.y0)


@lru_cache(maxsize=1)
def scan_of(sheet: Sheet, options: ReadOptions) -> Scan:
    """At the size that the print needs."""
    area = max(sheet.box.area, 1.0)
    scale = math.sqrt(FIRST_LOOK / area)
    if not can_hold_text(round(sheet.box.width * scale), round(sheet.box.height * scale)):
        return Scan(np.full((1, 1, 3), 255, np.uint8), sheet.box, 1 / math.sqrt(area), ())
    pixels = np.asarray(sheet.render(sheet.box, scale))
    height = (digit_height(pixels) or 1.2 * READING_HEIGHT) / scale
    if not 0.85 < height * scale / READING_HEIGHT < 1.5:
        scale = min(max(READING_HEIGHT / height, 0.7 * scale), math.sqrt(MOST_READ / area))
        pixels = np.asarray(sheet.render(sheet.box, scale))
    finding = min(max(FINDING_HEIGHT / height, math.sqrt(LEAST_SEARCHED / area)), math.sqrt(MOST_SEARCHED / area))
    # A figure is cut out tightly, and the detector misses what touches the edge.
    margin = READING_HEIGHT
    pixels = cv2.copyMakeBorder(pixels, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    blank = Scan(pixels, sheet.box.padded(margin / scale), scale, ())
    known = [blank.in_pixels(word.box) for word in sheet.words]
    engine = engine_for(options)
    prints = read_words(pixels, engine, finding / scale, height * scale, known)
    typeset = [Label(word.text, box) for word, box in zip(sheet.words, known, strict=True)]
    prints = with_axis_titles(prints, typeset, pixels, engine, height * scale)
    heights = _in_classes([each.digit_height for each in prints])
    words = [
        Word(
            each.text,
            blank.on_sheet(each.strip.box),
            own / DIGIT / scale,
            round(each.strip.angle),
            colour=each.colour,
            recognised=True,
        )
        for each, own in zip(prints, heights, strict=True)
    ]
    return replace(blank, words=tuple(from_the_top(words, lambda word: word.box)))


def _in_classes(heights: list[float]) -> list[float]:
    """A figure uses few sizes of print, and each is measured only to a pixel."""
    result = np.array(heights, float)
    is_left = np.ones(len(result), bool)
    are_alike = abs(np.log(result[:, None] / result)) < SAME_SIZE
    while is_left.any():
        members = are_alike[(are_alike[:, is_left].sum(axis=1) * is_left).argmax()] & is_left
        result[members], is_left = np.median(result[members]), is_left & ~members
    return list(map(float, result))
