"""Read the title beside a column of numbers, which the detector may overlook or join to one of them."""

import re
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from capcli.documents.ocr.engines import SURE_CONFIDENCE, Engine
from capcli.documents.ocr.ink import blots_of, erase, print_mask, within
from capcli.documents.ocr.runs import runs_in
from capcli.documents.ocr.strips import Pixels, Strip
from capcli.documents.ocr.words import Print, numbers_at, read_run
from capcli.geometry import Box, hull

# Lengths are in heights of a digit of the column.
FLUSH = 0.45  # by which the right ends of its numbers differ
STEP = 8.0  # from one number of a column to the next, at most
ROW_GAP = 12.0  # to the next two labels of a horizontal axis; the columns of two plots are further apart
REACH = 4.0  # from the numbers to their title
THINNEST, THICKEST = 0.5, 3.5  # of a title's line, with its scripts
LONGEST_BLOT = 6.0  # of letters that touch; a longer one is the frame of the next plot
SPACE = 1.6  # around a sign in a formula
SWOLLEN = 1.27  # times the room that its characters need, where a number was found with a part of the title
LEAST_CONFIDENCE = 0.8
MOST_NUMBERS, MOST_BLOTS = 400, 300
_NUMBER = re.compile(r"[-−]?\d[\d.,]*(?:[%kKM]|e[-+]?\d+|\^[-−]?\d+)?")
_PANEL_LETTER = re.compile(r"\(?[a-hA-H][.)]?")
_TITLE = re.compile(r"(?=.*[^\W\d])[\x20-\u03ff\u2010-\u22ff⟨⟩]+")


class Label(NamedTuple):
    text: str
    box: Box


def with_axis_titles(
    words: Sequence[Print], typeset: Sequence[Label], pixels: Pixels, engine: Engine, digit_height: float
) -> list[Print]:
    level = [*typeset, *(Label(word.text, word.strip.box) for word in words if not word.strip.angle)]
    numbers = _outside_rows([label for label in level if _NUMBER.fullmatch(label.text)])
    columns = _columns(numbers)
    if not columns:
        return list(words)
    # A typeset number that was found with a part of the title would be there twice.
    exact = [label.box for column in columns for label in column if label in typeset]
    result = [word for word in words if not any(box.share_in(word.strip.box) > 0.6 for box in exact)]
    mask = print_mask(pixels, 2 * digit_height)
    for column in columns:
        result = _with_whole_powers(_with_numbers_freed(result, column, mask, pixels, engine), column, pixels, engine)
    for box in (*(label.box for label in typeset), *(word.strip.box for word in result if not _may_be_piece(word))):
        within(mask, box.padded(1.5))[:] = False
    lines = [(box, _height(column), (1,)) for column in columns for box in _lines_beside(column, mask)]
    for box, size, turns in (*lines, *_lines_on_right(numbers, mask)):
        pieces = [word for word in result if word.strip.box.share_in(box.padded(2)) > 0.6]
        if not any(word.strip.box.height > box.height - 0.5 * box.width for word in pieces):
            others = [word for word in result if word not in pieces]
            title = _title(box, size, turns, _alone(box, others, pixels), engine)
            # Single letters of a formula are no title.
            result = [*others, *([title] if title else (word for word in pieces if len(word.text) > 1))]
    return result


def _outside_rows(numbers: Sequence[Label]) -> list[Label]:
    """The labels of two horizontal axes stand over each other too."""

    def are_in_row(one: Box, other: Box) -> bool:
        return one != other and one.y_overlap(other) > 0.8 * one.height and one.gap(other) < ROW_GAP * one.height

    boxes = [label.box for label in numbers[:MOST_NUMBERS]]
    return [label for label in numbers[:MOST_NUMBERS] if sum(are_in_row(label.box, box) for box in boxes) < 2]


def _lines_on_right(numbers: Sequence[Label], mask: Pixels) -> Iterator[tuple[Box, float, tuple[int, ...]]]:
    """A second axis's title reads up or down. A short one could be a marker beside the first axis."""

    def mirrored(box: Box) -> Box:
        return box._replace(x0=mask.shape[1] - box.x1, x1=mask.shape[1] - box.x0)

    for column in _columns([Label(label.text, mirrored(label.box)) for label in numbers]):
        for box in _lines_beside(column, mask[:, ::-1]):
            if box.height > 2 * box.width and box.width > _height(column):
                yield mirrored(box), _height(column), (1, -1)


def _columns(numbers: Sequence[Label]) -> list[list[Label]]:
    """Numbers that end flush, without the swollen ones."""
    groups: list[list[Label]] = []
    for label in sorted(numbers, key=lambda each: each.box.x1):
        if not groups or label.box.x1 - groups[-1][-1].box.x1 > FLUSH * min(
            label.box.height, groups[-1][-1].box.height
        ):
            groups.append([])
        groups[-1].append(label)
    columns = ([label for label in group if not _is_swollen(label, group)] for group in groups)
    return [each for each in columns if hull(label.box for label in each or numbers[:1]).height > 2.2 * _height(each)]


def _height(column: Sequence[Label]) -> float:
    return median(label.box.height for label in column) if column else np.inf


def _is_swollen(label: Label, column: Sequence[Label]) -> bool:
    def pitch(each: Label) -> float:
        return each.box.width / (len(each.text) - 0.5 * each.text.count(".") - each.text.count("^"))

    widest = max(median(map(pitch, column)), 0.7 * _height(column))
    return label.box.height > SWOLLEN * _height(column) or pitch(label) > SWOLLEN * widest


def _with_numbers_freed(
    words: list[Print], column: Sequence[Label], mask: Pixels, pixels: Pixels, engine: Engine
) -> list[Print]:
    """What juts out of the column is read again, as far as it lies in it."""
    size, whole = _height(column), hull(label.box for label in column)
    for word in [word for word in words if not word.strip.angle and word.text[-1].isdigit()]:
        box = word.strip.box
        near = sorted(column, key=lambda label: label.box.gap(box))[:4]
        edge = min(label.box.x0 for label in near) - 0.15 * size
        letter = re.fullmatch(rf"({_PANEL_LETTER.pattern}) {_NUMBER.pattern}", word.text)
        is_swollen = len(word.text) <= 8 and _is_swollen(Label(word.text, box), column)
        is_joined = (letter or is_swollen) and box.x0 < edge - 0.5 * size
        if is_joined and abs(box.x1 - whole.x1) < FLUSH * size and near[1].box.gap(box) < 2 * STEP * size:
            part, alone = Box(*map(round, box.padded(1)._replace(x0=edge))), pixels.copy()
            erase(box.padded(1)._replace(x1=edge - 1.5), alone)
            rows = _pieces(within(mask, part), (1, size))
            strips = [
                Strip.of(row.moved(part.x0, part.y0).padded(0.2 * size)) for row in rows if row.height > 0.7 * size
            ]
            if numbers := numbers_at(strips, alone, engine):
                taken = [each.strip.box for each in numbers]
                kept = (each for each in words if all(other.share_in(each.strip.box) < 0.5 for other in taken))
                words = [*kept, *numbers]
                if letter and (rest := _pieces(within(mask, box._replace(x1=edge - 1)), (1, 1))):
                    words.append(word._replace(text=letter[1], strip=Strip.of(hull(rest).moved(box.x0, box.y0))))
    return words


def _with_whole_powers(words: list[Print], column: Sequence[Label], pixels: Pixels, engine: Engine) -> list[Print]:
    """Among powers of ten, one whose exponent touches the axis is read again without what lies past the column."""
    if not all(label.text.startswith("10^") for label in column):
        return words
    size, whole, result = _height(column), hull(label.box for label in column), list(words)
    for index, word in enumerate(words):
        box = word.strip.box
        is_in_column = (
            box.x_overlap(whole) > 0.5 * whole.width and box.gap(whole) < STEP * size and box.width < 3 * size
        )
        if is_in_column and re.match(r"10(?![\d.]{3}|\^)", word.text):
            part = Box(whole.x0, min(box.y0, box.y1 - size), whole.x1, box.y1).padded(0.1 * size)
            alone = pixels.copy()
            erase(Box(whole.x1 + 0.1 * size + 1.5, part.y0 - size, whole.x1 + 3 * size, part.y1 + size), alone)
            read = [each for run in runs_in(Strip.of(part), alone) for each in read_run(run, engine)]
            if len(read) == 1 and re.fullmatch(r"10\^-?\d+", read[0].text) and read[0].confidence >= LEAST_CONFIDENCE:
                result[index] = read[0]
    return result


def _pieces(mask: Pixels, gap: tuple[float, float]) -> list[Box]:
    """The boxes of its ink, joined over gaps of so many rows and columns."""
    if not mask.size:
        return []
    down, across = (round(each) | 1 for each in gap)
    padded = np.pad(mask, ((down, down), (across, across))).view(np.uint8)
    joined = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((down, across), np.uint8))
    return [blot.box.moved(-across, -down) for blot in blots_of(joined)[1]]


def _may_be_piece(word: Print) -> bool:
    """Of a title that was found in part, or read on its side."""
    is_letter = not word.strip.angle and _PANEL_LETTER.fullmatch(word.text)
    return word.strip.angle == 90 or (len(word.text) == 1 and not is_letter)


def _lines_beside(column: Sequence[Label], mask: Pixels) -> Iterator[Box]:
    """The upright lines of ink that have nothing between them and the numbers."""
    size, whole = _height(column), hull(label.box for label in column)
    left, top = max(round(whole.x0 - (REACH + THICKEST) * size), 0), max(round(whole.y0 - 6 * size), 0)
    zone = Box(left, top, round(whole.x1 - 0.9 * size), round(whole.y1 + 6 * size))
    if not within(mask, zone).size:
        return
    lines: list[Box] = []
    blots = (blot.box.moved(left, top) for blot in blots_of(np.ascontiguousarray(within(mask, zone)))[1])
    letters = [box for box in blots if box.width < THICKEST * size and box.height < LONGEST_BLOT * size]
    for box in sorted(letters, key=lambda each: -each.area)[:MOST_BLOTS]:
        while other := next((each for each in lines if _goes_on(each, box, size)), None):
            lines.remove(other)
            box = box.joined(other)
        lines.append(box)
    for box in lines:
        near = hull(label.box for label in sorted(column, key=lambda label: label.box.gap(box))[:3])
        between = within(mask, Box(box.x1 + 1, box.y0, zone.x1, box.y1))
        is_line = THINNEST < box.width / size < THICKEST and box.height > THINNEST * size
        is_whole = box.share_in(zone.padded(-1)) == 1
        is_beside = near.y0 < box.centre_y < near.y1 and near.x0 - box.x1 < REACH * size
        if is_line and is_whole and is_beside and not between.any() and not _are_keys(box, column, mask):
            yield box


def _goes_on(line: Box, other: Box, size: float) -> bool:
    return line.x_overlap(other) > -0.15 * size and -line.y_overlap(other) < SPACE * size


def _are_keys(line: Box, column: Sequence[Label], mask: Pixels) -> bool:
    """A legend of numbers has a marker level with each."""
    size = _height(column)
    near = sorted(column, key=lambda label: label.box.gap(line))[:2]
    windows = (Box(line.x0, each.box.centre_y - 0.8 * size, line.x1, each.box.centre_y + 0.8 * size) for each in near)
    patches = [within(mask, window) for window in windows]
    return all(patch.any() and not patch[[0, -1]].any() for patch in patches)


def _alone(box: Box, others: Sequence[Print], pixels: Pixels) -> Pixels:
    pixels = pixels.copy()
    for word in others:
        if word.strip.box.gap(box) < box.width:
            erase(word.strip.box, pixels)
    return pixels


def _title(box: Box, size: float, turns: Sequence[int], pixels: Pixels, engine: Engine) -> Print | None:
    """A lone letter may stand either way, and on its side looks like another. It is read if only one way is sure."""

    def read(way: Strip) -> Print:
        text, confidence = engine.read(way.padded(0.3 * way.height, 0.2 * way.height).cut(pixels))
        return Print(text, way, max(size, 0.7 * way.height), confidence * bool(_TITLE.fullmatch(text)), (0, 0, 0))

    title = max((read(Strip.of(box).turned(turn)) for turn in turns), key=lambda each: each.confidence)
    if box.height < (1 if len(title.text) > 1 else 1.6) * box.width:
        sure = [each for each in (title, read(Strip.of(box))) if each.confidence >= SURE_CONFIDENCE]
        if len(sure) != 1:
            return None
        title = sure[0]
    runs = runs_in(title.strip.padded(0.15 * title.strip.height, 0.15 * title.strip.height), pixels)
    return title._replace(colour=runs[0].colour()) if runs and title.confidence >= LEAST_CONFIDENCE else None
