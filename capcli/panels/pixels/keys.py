"""Trace the sample beside a legend's entry."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from capcli.documents.ocr.ink import Blot, blots_of, contrast, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box, hull
from capcli.panels.pixels.canvas import WHITE, as_colour, odd, rectangle, stretches, stroke
from capcli.panels.pixels.curves import dashes_of
from capcli.panels.pixels.markers import form_of, marker, without_holes

# Lengths are in ems.
LONGEST_KEY, KEY_GAP, DASH_GAP, BAND, LEVEL = 5.5, 1.9, 0.65, 1.15, 0.3
STAMP = 0.75  # holds a marker, and not the caps of its error bar
FAINTEST_KEY = 28  # levels; the grey behind some keys is fainter


class Key(NamedTuple):
    colour: Colour
    marks: tuple[Mark, ...]
    has_line: bool = False
    is_swatch: bool = False
    stamp: Pixels | None = None
    """For a line with a marker, the depth of ink in a square around that."""

    @property
    def is_dashed(self) -> bool:
        return bool(self.marks[0].dashes)

    @property
    def box(self) -> Box:
        return hull(mark.box for mark in self.marks)


def key_beside(word: Box, em: float, pixels: Pixels, *, on_left: bool) -> Key | None:
    """`pixels` hold no words."""
    reach = (LONGEST_KEY + KEY_GAP) * em
    left, right = (word.x0 - reach, word.x0) if on_left else (word.x1, word.x1 + reach)
    window = Box(*(max(round(side), 0) for side in (left, word.centre_y - BAND * em, right, word.centre_y + BAND * em)))
    cut = within(pixels, window)
    if min(cut.shape[:2]) < 3:
        return None
    strength = contrast(cut, _paper_under(word, pixels))
    labels, blots = blots_of(strength > FAINTEST_KEY)
    middle = word.centre_y - window.y0
    band = labels[max(round(middle - LEVEL * em), 0) : round(middle + LEVEL * em) + 1]
    chain = _chain(_outwards(band, blots, on_left=on_left), cut.shape[1] if on_left else 0, len(cut), em)
    if not chain:
        return None
    box = hull(blot.box for blot in chain)
    if box.x0 == 0 if on_left else box.x1 == cut.shape[1]:
        return None
    own = np.isin(within(labels, box), [blot.label for blot in chain])
    place = box.moved(window.x0, window.y0)
    return _key(own, within(cut, box), within(strength, box), place, word.centre_y, em)


def key_like(other: Key, word: Box, em: float, pixels: Pixels) -> Key | None:
    """Under or over the key of the next entry, which it may touch, as it may touch data."""
    box = Box(*map(round, (other.box.x0 - 1, word.centre_y - 0.45 * em, other.box.x1 + 1, word.centre_y + 0.45 * em)))
    cut, strength = within(pixels, box), contrast(within(pixels, box), _paper_under(word, pixels))
    x, y, width, height = cv2.boundingRect((strength > FAINTEST_KEY).view(np.uint8))
    if width < 0.6 * other.box.width:
        return None
    part = Box(x, y, x + width, y + height)
    own = within(strength, part)
    key = _key(own > FAINTEST_KEY, within(cut, part), own, part.moved(box.x0, box.y0), word.centre_y, em)
    return key if key and key.is_swatch == other.is_swatch else None


def _paper_under(word: Box, pixels: Pixels) -> Colour:
    return as_colour(pixels[int(word.centre_y) % len(pixels), int(word.centre_x) % pixels.shape[1]])


def _outwards(band: Pixels, blots: list[Blot], *, on_left: bool) -> list[Blot]:
    """In the order in which they are met level with the word, since a legend's border passes over the word too."""
    met = dict.fromkeys((band[:, ::-1] if on_left else band).T.ravel().tolist())
    return [blots[label - 1] for label in met if label and blots[label - 1].area > 2]


def _chain(blots: list[Blot], start: float, height: int, em: float) -> list[Blot]:
    """From the word outwards, as long as the pieces are near each other and alike."""
    chain: list[Blot] = []
    for blot in blots:
        box = blot.box
        is_crossing = box.y0 == 0 or box.y1 == height or (box.height > 1.2 * em and start in (box.x0, box.x1))
        if is_crossing and (chain or blot.area < 0.5 * box.area or box.width < 0.4 * em):
            break
        if not chain and min(abs(box.x0 - start), abs(box.x1 - start)) > KEY_GAP * em:
            break
        if chain and -box.x_overlap(hull(each.box for each in chain)) > DASH_GAP * em:
            break
        is_after_body = chain and min(chain[0].box.width, chain[0].box.height) > 0.5 * em
        if chain and box.width < 0.5 * em and box.height > (0.5 if is_after_body else 1.0) * em:
            break  # a piece of a border or of a grid line
        chain.append(blot)
    return chain


def _key(own: Pixels, pixels: Pixels, strength: Pixels, box: Box, middle: float, em: float) -> Key | None:
    filled = without_holes(own, (3 * em) ** 2)
    if min(box.width, box.height) > 0.36 * em and filled.mean() > 0.88:
        return _swatch(pixels, box, middle, em)
    is_strong = own & (strength > 0.45 * strength[own].max())
    # JPEG leaves a ragged halo around a swatch of strong colour.
    x, y, width, height = cv2.boundingRect(is_strong.view(np.uint8))
    core = Box(x, y, x + width, y + height)
    if min(width, height) > 0.45 * em and width > 0.8 * box.width and within(is_strong, core).mean() > 0.93:
        return _swatch(within(pixels, core), core.moved(box.x0, box.y0), middle, em)
    if box.height > 1.8 * em or abs(box.centre_y - middle) > 0.45 * em:
        return None
    columns = own & (strength > 0.5 * (strength * own).max(axis=0))
    heights = np.where(columns.any(axis=0), len(own) - columns[::-1].argmax(axis=0) - columns.argmax(axis=0), 0)
    thin = float(np.percentile(heights[heights > 0], 25))
    pieces = stretches(heights > 0)
    are_round = all(b - a < 1.5 * box.height for a, b in pieces) and box.height > 0.36 * em
    are_round &= len(pieces) < 4 or min(heights[a:b].max() for a, b in pieces) > 0.6 * box.height  # else a dotted line
    if are_round or box.width < 0.8 * em:
        a, b = max(reversed(pieces), key=lambda piece: heights[piece[0] : piece[1]].max())
        if max(b - a, box.height) < 0.2 * em or not 0.5 < (b - a) / box.height < 2:
            return None
        colour = _colour(pixels, strength, is_strong)
        form = form_of(is_strong[:, a:b])
        return Key(colour, (marker(box.x0 + (a + b) / 2, box.centre_y, max(b - a, box.height), form, colour),))
    if thin > 0.5 * em:
        return None
    is_thick = heights > max(1.7 * thin, thin + 2.5)
    is_peak = own & (strength == (strength * own).max(axis=0)) & ~is_thick
    colour = _colour(pixels, strength, is_peak)
    is_drawn = (strength * own).max(axis=0) > 0.55 * np.percentile(strength[is_peak], 80)
    marks = [stroke([(box.x0, box.centre_y), (box.x1, box.centre_y)], colour, thin, dashes_of(is_drawn, thin, 1))]
    stamp, bulges = None, stretches(is_thick, 0.3 * em)
    for a, b in bulges[:1]:
        size = float(heights[a:b].max())
        a, b = (max(round((a + b + side * size) / 2), 0) for side in (-1, 1))
        middle = box.x0 + (bulges[0][0] + bulges[-1][1]) / 2  # between them, where it shows its marker twice
        marks.append(marker(middle, box.centre_y, size, form_of(is_strong[:, a:b]), colour))
        side = odd(STAMP * em)
        stamp = cv2.getRectSubPix(
            np.pad(strength * own, side), (side, side), ((a + b - 1) / 2 + side, (len(own) - 1) / 2 + side)
        )
        if stamp[side // 2, side // 2] < 0.3 * stamp.max():
            marks[-1] = replace(marks[-1], fill=WHITE, stroke=colour)
    return Key(colour, tuple(marks), has_line=True, stamp=stamp)


def _colour(pixels: Pixels, strength: Pixels, mask: Pixels) -> Colour:
    return as_colour(np.median(pixels[mask & (strength >= np.median(strength[mask]))], axis=0))


def _swatch(pixels: Pixels, box: Box, middle: float, em: float) -> Key | None:
    if box.height > 1.7 * em:  # the swatches of a legend touch each other
        if (contrast(pixels, as_colour(pixels[len(pixels) // 2, pixels.shape[1] // 2])) < FAINTEST_KEY).any(
            axis=1
        ).sum() > 2.15 * em:
            return None  # a bar
        part = box._replace(y0=middle - 0.45 * em, y1=middle + 0.45 * em)
        pixels, box = within(pixels, part.moved(-box.x0, -box.y0)), part
    if not pixels.size or abs(box.centre_y - middle) > 0.45 * em:
        return None
    height, width, _ = pixels.shape
    colour = as_colour(
        np.median(pixels[height // 4 : height - height // 4, width // 4 : width - width // 4], axis=(0, 1))
    )
    edge = as_colour(pixels[height // 2, : width // 2 + 1].min(axis=0)) if min(colour) > 240 else None
    return Key(colour, (rectangle(box, (255, 255, 255) if edge else colour, edge),), is_swatch=True)
