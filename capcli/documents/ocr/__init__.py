"""Read text from pixels. The engines are loaded on first use."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from capcli.documents.options import OcrEngine, ReadOptions
from capcli.geometry import Box

LINE_MARGIN = 0.06  # of its height; cut closer, a line loses wide letters such as m
LONGEST_SIDE = 2_000  # pixels; a whole page of small print reads well at this size


class Reading(NamedTuple):
    """One line of text, with its box in pixels."""

    text: str
    box: Box


def read_text(image: Image.Image, options: ReadOptions) -> list[Reading]:
    """The lines of text in an RGB image, from the top down. Each may lie either way up."""
    if options.ocr == OcrEngine.NONE or not can_hold_text(*image.size):
        return []
    from capcli.documents.ocr.engines import LEAST_CONFIDENCE, SURE_CONFIDENCE, engine_for
    from capcli.documents.ocr.strips import from_the_top

    engine, pixels = engine_for(options), np.asarray(image)
    readings, usual_turn = [], 0
    for strip in engine.find(pixels, min(1.0, LONGEST_SIDE / max(image.size))):
        if strip.height > 1.5 * strip.length:
            strip = strip.turned(1)
        strip = strip.padded(0, LINE_MARGIN * strip.height) if strip.length > 4 * strip.height else strip
        text, confidence = engine.read(strip.turned(usual_turn).cut(pixels))
        if confidence < SURE_CONFIDENCE:
            other_text, other_confidence = engine.read(strip.turned(usual_turn + 2).cut(pixels))
            if other_confidence > confidence:
                text, confidence = other_text, other_confidence
                if confidence >= SURE_CONFIDENCE and strip.length > 4 * strip.height:
                    usual_turn = (usual_turn + 2) % 4
        if confidence >= LEAST_CONFIDENCE and text:
            readings.append(Reading(text, strip.box.clipped(Box(0, 0, *image.size)) or strip.box))
    return from_the_top(readings, lambda reading: reading.box)


def can_hold_text(width: int, height: int) -> bool:
    return min(width, height) >= 8 and max(width, height) <= 60 * min(width, height)
